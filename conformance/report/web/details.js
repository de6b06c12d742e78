// The side panel: the search, and all that is known of the picked task.

const kCauseTexts = new Map([
  ["explicit", "named with after"],
  ["join", "one of the producers that the join stands for"],
]);

function reasonLine({cause, earlier, later}, edge) {
  if (!later) return element("p", "quiet", kCauseTexts.get(cause));
  const side = ([id, arg], end) => [
    `${id === end.id ? "" : `${taskById[id].path} `}arg ${arg} `,
    element("code", "", useOf(taskById[id], arg).region),
  ];
  return element("p", "quiet", element("b", "", cause), element("br", ""),
                 ...side(earlier, edge.from), element("br", ""), "→ ", ...side(later, edge.to));
}

function listOf(heading, items, render) {
  if (items.length === 0) return [];
  const list = element("div", "");
  return [element("h3", "", `${heading} (${countText(items.length)})`), list,
          paged(list, items, render, 6)];
}

function edgeList(heading, edges, end) {
  return listOf(heading, edges, edge => element("div", "edge", taskLink(edge[end]),
    ...edge.reasons.map(reason => reasonLine(reason, edge))));
}

function showDetails() {
  const {task} = picked;
  if (!task) {
    byId("details").replaceChildren(element("p", "quiet",
      "Pick a task to see its arguments, and why it waits for each of its producers."));
    return;
  }
  const ran = task.start > task.end ? ""
    : `, ${timeText(task.end - task.start)} from ${timeText(task.start, 7)}`;
  const facts = [[task.kind, task.work].join(" ").trim(), task.launch, task.site,
                 task.fate + ran, task.critical ? "on the critical path" : "",
                 task.scalars === "[]" ? "" : `scalars ${task.scalars}`];
  const args = Array.from({length: task.uses.length / 3}, (_, arg) => ({arg, ...useOf(task, arg)}));
  byId("details").replaceChildren(
    element("h2", "", labelOf(task)),
    ...facts.filter(Boolean).map(fact => element("p", "quiet", fact)),
    ...listOf(task.kind === "graph" ? "Tensors passed" : "Arguments", args,
              ({arg, access, type, region}) => element("p", "",
                element("span", "quiet", `${arg} ${access} ${type} `), element("code", "", region))),
    ...listOf("Node of", task.call ? [task.call] : [], taskLink),
    ...edgeList("Waits for", task.producers, "from"),
    ...edgeList("Awaited by", task.consumers, "to"),
    ...listOf("Nodes", task.nodes, taskLink));
}

function startSidePanel() {
  const search = byId("search");
  let found = [];
  let turn = 0;
  search.addEventListener("input", () => {
    const searching = search.value.trim() !== "";
    found = searching ? findTasks(search.value) : [];
    turn = 0;
    byId("matches").replaceChildren(...(searching && found.length === 0
      ? [element("h3", "", "No task matches")] : listOf("Matches", found, taskLink)));
    picked.change({matches: searching ? new Set(found) : null});
  });
  search.addEventListener("keydown", event => {
    if (event.key !== "Enter" || found.length === 0) return;
    picked.change({task: found[turn++ % found.length]}, true);
  });
  let shown;
  picked.listeners.push(() => {
    if (shown !== picked.task) showDetails();
    shown = picked.task;
  });
}
