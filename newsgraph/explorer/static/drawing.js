// What all charts share. Users' text reaches the page only through `textContent` or the canvas.
"use strict";

// Each class has a shape as well as a colour, and the colours are Okabe and Ito's, for colour-blind readers.
const MARKS = {
  share: ["sky", "circle"], support: ["blue", "rect"], deny: ["red", "triangle"], query: ["amber", "diamond"],
  comment: ["grey", "circle"], unknown: ["faint", "circle"],
  "likely fake": ["red", "triangle"], "likely real": ["blue", "circle"], "not enough evidence": ["grey", "diamond"],
  "likely rumour": ["amber", "diamond"], "likely no rumour": ["blue", "circle"],
  fake: ["red", "triangle"], real: ["blue", "circle"], unverified: ["amber", "diamond"],
  low: ["red", "triangle"], mixed: ["amber", "diamond"], high: ["blue", "circle"],
  "higher risk": ["red", "triangle"], "lower risk": ["sky", "circle"],
  Article: ["blue", "rect"], Source: ["amber", "diamond"], User: ["sky", "circle"], Cluster: ["red", "triangle"],
};

/** A colour of the style sheet, as the present theme resolves it. */
function ink(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

function mark(name) {
  const [colour, symbol] = Object.hasOwn(MARKS, name) ? MARKS[name] : ["grey", "circle"];
  return { name, symbol, itemStyle: { color: ink(colour) } };
}

/** The distinct classes among `names`, in the usual order. */
function classes(names) {
  const usual = Object.keys(MARKS);
  const place = (name) => (usual.includes(name) ? usual.indexOf(name) : usual.length);
  return [...new Set(names)].sort((a, b) => place(a) - place(b));
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text ?? "" });
}

function duration(seconds) {
  const [unit, length] = [["d", 86400], ["h", 3600], ["min", 60]].find(([, n]) => seconds >= 1.5 * n) ?? ["s", 1];
  return `${Math.round(seconds / length).toLocaleString("en")} ${unit}`;
}

/** The options under every chart. An item's `tip` is a heading and further lines. */
function frame(names = []) {
  const formatter = ({ data }) => {
    if (!data?.tip) return null;
    const box = element("div");
    box.className = "tip";
    box.append(element("b", data.tip[0]), ...data.tip.slice(1).filter(Boolean).map((line) => element("p", line)));
    return box;
  };
  const data = names.map((name) => ({ name, icon: mark(name).symbol }));
  return {
    animation: false,
    useUTC: true,
    textStyle: { color: ink("muted"), fontFamily: getComputedStyle(document.body).fontFamily },
    tooltip: { formatter, confine: true, backgroundColor: ink("card"), borderColor: ink("line"), textStyle: { color: ink("text") } },
    legend: { show: names.length > 0, data, top: 0, left: 0, itemWidth: 11, itemHeight: 11, textStyle: { color: ink("text") } },
    grid: { left: 4, right: 14, top: names.length ? 38 : 10, bottom: 4, outerBoundsContain: "all" },
  };
}

function axis(type, options = {}) {
  const lineStyle = { color: ink("line") };
  const axisLabel = { color: ink("muted"), hideOverlap: true };
  if (type === "time") axisLabel.formatter = { year: "{yyyy}", month: "{MMM} {yyyy}", day: "{d} {MMM}" };
  return { type, axisLine: { lineStyle }, splitLine: { lineStyle }, axisTick: { show: false }, axisLabel, ...options };
}

/** Stacked bars, from rows of `[x, class, count, caption]`. */
function bars(rows, xAxis) {
  const names = classes(rows.map(([, name]) => name));
  // Bars stack by their place in the series, so every series needs every step.
  const steps = [...Map.groupBy(rows, ([x]) => x)];
  const series = names.map((name) => ({
    ...mark(name), type: "bar", stack: "all", barMaxWidth: 36,
    data: steps.map(([x, found]) => {
      const [, , count = 0, caption] = found.find((row) => row[1] === name) ?? [];
      return { value: [x, count], tip: [`${count.toLocaleString("en")} ${name}`, caption] };
    }),
  }));
  return { ...frame(names), xAxis, yAxis: axis("value", { minInterval: 1 }), series };
}

/** A graph of `nodes` that have an `id` and a `class`. It finds its own layout unless `options` says otherwise. */
function network(nodes, links, options = {}) {
  const names = classes(nodes.map((node) => node.class).filter(Boolean));
  const small = nodes.length <= 30;
  const series = {
    type: "graph", layout: "force", roam: true, symbolSize: 14, top: 44, bottom: 24, left: 24, right: 24,
    force: { repulsion: small ? 260 : 45, edgeLength: small ? 105 : 32, gravity: 0.14, layoutAnimation: false, initLayout: "circular" },
    categories: names.map(mark),
    data: nodes.map((node) => ({ ...node, name: node.id, category: node.class && names.indexOf(node.class) })),
    links,
    label: { show: small, position: "bottom", color: ink("text"), fontSize: 11, width: 130, overflow: "truncate", formatter: ({ data }) => data.tip[0] },
    labelLayout: { hideOverlap: true },
    lineStyle: { color: ink("grey"), opacity: 0.45 },
    ...options,
  };
  return { ...frame(names), series: [series] };
}

/** Draw each chart when it comes into view, and keep it in step with the theme and its size. */
function drawAll(kinds) {
  const draw = (figure) => {
    const canvas = figure.querySelector(".canvas");
    canvas.replaceChildren();
    const chart = echarts.init(canvas);
    const paint = () => chart.setOption(options());
    const options = kinds[figure.dataset.chart](JSON.parse(figure.querySelector("script").textContent), figure, paint);
    paint();
    // Only the server has pages to go to.
    if (document.body.dataset.version) {
      chart.on("click", ({ data }) => data?.page && location.assign(`/${data.page[0]}?id=${encodeURIComponent(data.page[1])}`));
    }
    new ResizeObserver(() => chart.resize()).observe(canvas);
    addEventListener("themechange", paint);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  };
  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      draw(target);
    }
  }, { rootMargin: "2000px" });
  document.querySelectorAll("[data-chart]").forEach((figure) => watcher.observe(figure));
}
