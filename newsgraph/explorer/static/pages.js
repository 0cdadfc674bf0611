// What pages do beyond links and forms: theme, shortcuts, verdicts, downloads and news of new data.
"use strict";

const POLL_MILLISECONDS = 5000;
const byId = (id) => document.getElementById(id);

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The explorer is not running. Start it again with 'newsgraph serve'.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await response.json()).detail : await response.text());
}

/** Run `work`, and keep the user told in `output`. */
async function reporting(output, busy, work) {
  output.classList.remove("error");
  output.value = busy;
  try {
    output.value = await work();
  } catch (error) {
    output.classList.add("error");
    output.value = error.message;
  }
}

byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
});

addEventListener("beforeunload", () => (byId("loading").hidden = false));
addEventListener("pageshow", () => (byId("loading").hidden = true));

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea")) {
    event.preventDefault();
    search.focus();
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("console")?.requestSubmit();
});

for (const group of document.querySelectorAll(".verdicts")) {
  const buttons = group.querySelectorAll("button");
  for (const button of buttons) {
    button.addEventListener("click", () =>
      reporting(group.querySelector("output"), "Saving…", async () => {
        const response = await post("/api/verdicts", { story: group.dataset.story, verdict: button.value });
        for (const other of buttons) other.ariaPressed = other === button;
        return (await response.json()).status === "saved" ? "Saved" : "Queued until the store is free";
      }),
    );
  }
}

byId("download")?.addEventListener("click", () =>
  reporting(byId("console").querySelector("output"), "Running…", async () => {
    const query = { text: byId("text").value, parameters: JSON.parse(byId("parameters").value.trim() || "{}") };
    const response = await post("/api/cypher?format=csv", query);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = "newsgraph.csv";
    link.click();
    byId("loading").hidden = true;
    const cut = response.headers.get("X-Truncated") === "true";
    return cut ? "The file stops at the console's row limit. 'newsgraph cypher --output' has none." : "Downloaded";
  }),
);

if (document.body.dataset.version) {
  const poll = setInterval(async () => {
    if (document.hidden) return;
    const response = await fetch("/api/version").catch(() => null);
    if (response?.ok && (await response.text()) === document.body.dataset.version) return;
    byId("news").hidden = !response?.ok;
    clearInterval(poll);
  }, POLL_MILLISECONDS);
}
