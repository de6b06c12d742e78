const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener(
  "click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
setTheme(prefersDark.matches);

showHeading();
byId("notes").after(paged(byId("notes"), data.notes, noteCard, 5));
const views = {};
showRings();
if (tasks.length === 0) {
  // A refusal leaves no graph, and neither does a streamed run that had to be cut short.
  byId("run").replaceChildren(...(byId("rings").querySelector("table") ? [byId("rings")] : []));
} else {
  showTiles();
  showCriticalPath();
  showKernels();
  views.graph = new GraphView();
  views.timeline = new TimelineView();
  traceCriticalEdges();
  startSidePanel();
  const first = data.notes.find(note => note.tasks.length > 0)?.tasks[0];
  picked.change({task: taskById[first] ?? null}, true);
}
