// One function for each kind of chart: it takes the data, and returns a function that gives the present options.
"use strict";

const PAGES = { Article: "story", Source: "source", User: "account", Cluster: "cluster" };
const PLAY_STEPS = 80;
const minute = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;

/** Where each post goes: a post's responses circle it, and each thread keeps to its own disc. */
function placePosts(posts) {
  const responses = Map.groupBy(posts, (post) => post.parent);
  const disc = (post) => {
    const inner = (responses.get(post.node) ?? []).toSorted((a, b) => a.below - b.below).map(disc);
    return inner.length ? { children: [{ post }, ...inner] } : { post };
  };
  // Several threads hang from a mark for the story itself; a single one needs none.
  const roots = responses.get(null);
  const packed = d3.pack().radius(() => 1).padding(0.5)(d3.hierarchy(disc(roots.length > 1 ? { node: null } : roots[0])));
  return new Map(packed.leaves().map(({ data, x, y }) => [data.post.node, { x, y }]));
}

function timeSlider(figure, count, onChange) {
  const [row, play, caption] = [element("div"), element("button", "Play"), element("output")];
  const range = Object.assign(element("input"), { type: "range", min: 1, max: count, value: count, ariaLabel: "Time" });
  let timer = null;
  const stop = () => {
    clearInterval(timer);
    [timer, play.textContent] = [null, "Play"];
  };
  play.addEventListener("click", () => {
    if (timer) return stop();
    if (range.valueAsNumber === count) range.value = 1;
    play.textContent = "Pause";
    timer = setInterval(() => {
      range.valueAsNumber += Math.ceil(count / PLAY_STEPS);
      onChange();
      if (range.valueAsNumber === count) stop();
    }, 90);
  });
  range.addEventListener("input", onChange);
  row.className = "slider";
  row.append(play, range, caption);
  figure.append(row);
  return { range, caption };
}

function cascade(posts, figure, paint) {
  const places = placePosts(posts);
  const { range, caption } = timeSlider(figure, posts.length, paint);
  const unit = Math.min(15, 190 / Math.sqrt(posts.length + 30));
  const story = { id: "null", ...places.get(null), tip: ["The story"], symbolSize: 20, symbol: "roundRect" };
  const nodes = posts.map((post) => ({
    id: `${post.node}`, ...places.get(post.node), class: post.stance,
    symbolSize: unit * (0.8 + Math.log10(post.below) / 2), page: post.account && ["account", post.account],
    tip: [
      post.handle ?? post.account ?? "An account that is not in the graph",
      [post.kind, post.stance, post.delay !== null && `after ${duration(post.delay)}`].filter(Boolean).join(" · "),
      post.text,
      post.below > 1 && `${(post.below - 1).toLocaleString("en")} later posts descend from it`,
    ],
  }));
  return () => {
    // Posts arrive in order of time. Later ones stay as ghosts, so that nothing moves.
    const count = range.valueAsNumber;
    const { delay } = posts.slice(0, count).findLast((post) => post.delay !== null) ?? {};
    caption.value = `${count.toLocaleString("en")} posts${delay === undefined ? "" : ` after ${duration(delay)}`}`;
    range.ariaValueText = caption.value;
    const shown = nodes.map((node, place) => ({ ...node, itemStyle: { opacity: place < count ? 1 : 0.07 } }));
    const links = posts.slice(0, count).map((post) => ({ source: `${post.parent}`, target: `${post.node}` }));
    const lineStyle = { color: ink("grey"), opacity: posts.length > 300 ? 0.2 : 0.45, curveness: 0.15 };
    const options = { layout: "none", preserveAspect: true, label: { show: false }, nodeScaleRatio: 0.4, lineStyle };
    const centre = places.has(null) ? [{ ...story, itemStyle: { color: ink("text") } }] : [];
    return network([...centre, ...shown], links, options);
  };
}

const activity = (rows) => () =>
  bars(rows.map((row) => [row.time, row.verdict, row.engagements, `from ${minute(row.time)}`]), axis("time"));

const stances = ({ windows, rows }) => () => {
  const used = windows.slice(0, Math.max(...rows.map((row) => row.window)) + 1);
  const caption = (place) => `from ${windows[place - 1] ?? "publication"} to ${windows[place]}`;
  const counts = rows.map((row) => [row.window, row.stance, row.engagements, caption(row.window)]);
  return bars(counts, axis("category", { data: used }));
};

const neighbours = ({ source, rows }) => () => {
  const node = (row) => ({
    id: row.source, class: row.factuality ?? row.predicted_factuality ?? "unknown",
    tip: [row.source], page: ["source", row.source], symbolSize: row === source ? 26 : 14,
  });
  const distinct = new Map([source, ...rows].map((row) => [row.source, node(row)]));
  const links = rows.map((row) => {
    const [from, to] = row.relation === "cited by" ? [row, source] : [source, row];
    const style = row.relation === "shares audience" ? { lineStyle: { type: "dashed" } } : { symbol: ["none", "arrow"] };
    return { source: from.source, target: to.source, ...style };
  });
  return network([...distinct.values()], links);
};

const ties = ({ members, ties }) => () => {
  const most = Math.max(1, ...ties.map((tie) => tie.bursts));
  const nodes = members.map((member) => ({
    id: member.account, itemStyle: { color: ink("blue") }, page: ["account", member.account],
    tip: [member.handle ?? member.account, `took part in ${member.bursts} bursts`],
  }));
  const links = ties.map((tie) => ({ source: tie.account, target: tie.other, lineStyle: { width: (3 * tie.bursts) / most } }));
  return network(nodes, links, members.length <= 30 ? { layout: "circular", top: 20, bottom: 36 } : {});
};

const shares = (rows) => () => {
  const names = new Map(rows.map((row) => [row.account, row.handle ?? row.account]));
  const places = new Map([...names.keys()].map((account, place) => [account, place]));
  const data = rows.map((row) => ({
    value: [row.created_at, places.get(row.account)], page: ["account", row.account],
    tip: [names.get(row.account), `${row.created_at.slice(0, 19).replace("T", " ")} UTC`],
  }));
  const yAxis = axis("category", { data: [...names.values()], inverse: true });
  Object.assign(yAxis.axisLabel, { width: 130, overflow: "truncate" });
  const series = [{ type: "scatter", data, symbolSize: 8, itemStyle: { color: ink("blue") } }];
  return { ...frame(), xAxis: axis("time", { boundaryGap: ["3%", "3%"] }), yAxis, series, dataZoom: [{ type: "inside" }] };
};

const map = (points) => () => {
  const kind = Object.keys(points[0])[0];
  const names = classes(points.map((point) => point.class));
  const series = names.map((name) => ({
    ...mark(name), type: "scatter", symbolSize: points.length > 500 ? 7 : 12,
    data: points.filter((point) => point.class === name).map((point) => ({
      value: [point.x, point.y], tip: [point.title ?? point.handle ?? point[kind], name], page: [kind, point[kind]],
    })),
  }));
  const hidden = { type: "value", show: false, scale: true };
  const dataZoom = [{ type: "inside", xAxisIndex: 0, filterMode: "none" }, { type: "inside", yAxisIndex: 0, filterMode: "none" }];
  return { ...frame(names), xAxis: hidden, yAxis: hidden, series, dataZoom };
};

const result = ({ nodes, links }) => () =>
  network(
    nodes.map((node) => ({ ...node, tip: [node.name, node.class], page: PAGES[node.class] && [PAGES[node.class], node.id] })),
    links.map((link) => ({ ...link, tip: [link.name] })),
    { edgeSymbol: ["none", "arrow"], edgeSymbolSize: 6 },
  );

drawAll({ activity, cascade, map, neighbours, result, shares, stances, ties });
