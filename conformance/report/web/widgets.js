// Elements, numbers and colours. Users' text reaches the page only as text nodes or on a canvas.

const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(className, text, onClick) {
  const node = element("button", className, text);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

const taskLink = task => button("task", labelOf(task), () => picked.change({task}, true));

/** Fills `parent` a page at a time, and returns the button that adds the next. */
function paged(parent, items, render, firstPage = 10) {
  let shown = 0;
  const more = button("more", "", () => show(100));
  function show(count) {
    parent.append(...items.slice(shown, shown += count).map(render));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${countText(items.length - shown)} left)`;
  }
  show(firstPage);
  return more;
}

function table(className, headings, items, cellsOf, firstPage = 10) {
  const row = (tag, cells) => element("tr", "", ...cells.map(cell => element(tag, "", cell)));
  const body = element("tbody", "");
  const more = paged(body, items, item => row("td", cellsOf(item)), firstPage);
  return element("div", "",
    element("table", className, element("thead", "", row("th", headings)), body), more);
}

/** @param {[number, string][]} parts Each a share of the whole, and its colour. */
function meter(...parts) {
  return element("div", "meter", ...parts.map(([share, colour]) => {
    const part = element("span", "");
    part.style.width = `${100 * Math.min(1, share || 0)}%`;
    part.style.background = colour;
    return part;
  }));
}

function swatch(colour, text) {
  const patch = element("i", "swatch");
  patch.style.background = colour;
  return element("span", "", patch, text);
}

const countText = count => count.toLocaleString("en-US");
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;

function scaledText(value, base, units, digits) {
  let unit = 0;
  for (; value >= base && unit + 1 < units.length; ++unit) value /= base;
  return `${Number(value.toPrecision(digits))} ${units[unit]}`;
}

const timeText = (ns, digits = 4) => scaledText(ns, 1000, ["ns", "µs", "ms", "s"], digits);
const bytesText = bytes => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], 4);

// Red and amber are kept for marked tasks and the critical path.
const kPalette = ["#5b8def", "#35b0a0", "#9b7fe6", "#6fb548", "#d678c0", "#41aedc", "#a89a5b",
                  "#7a86c9", "#4fc48a", "#b98a78"];
const kNeutral = "#8b95a7";
const kPhaseColours = new Map([
  ["submit", "#5b8def"], ["wait", kNeutral], ["complete", "#35b0a0"], ["dispatch", "#9b7fe6"],
  ["early_dispatch", "#d678c0"], ["drain", "#b98a78"], ["graph_prepare", "#6fb548"],
  ["resolve", "#41aedc"], ["async_poll", "#a89a5b"],
]);
const workColours = new Map();
for (const {work} of tasks) {
  if (work && !workColours.has(work)) {
    workColours.set(work, kPalette[workColours.size % kPalette.length]);
  }
}
const colourOf = task => workColours.get(task.work) ?? kNeutral;

/** The style sheet's colours, for the canvases. */
const theme = {};

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  for (const name of ["card", "inset", "line", "text", "quiet", "edge", "accent", "bad",
                      "critical"]) {
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  }
  picked.change({});
}
