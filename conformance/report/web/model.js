// The run, decoded from the rows that page.cpp writes, and what the reader has picked.

const data = JSON.parse(document.getElementById("data").textContent);

/**
 * @typedef {{cause: string, earlier?: number[], later?: number[]}} Reason Each side is [task, arg].
 * @typedef {{from: Task, to: Task, reasons: Reason[]}} Edge
 * @typedef {{id: number, kind: string, call: ?Task, path: string, title: string, work: string,
 *            site: string, launch: string, fate: string, scalars: string, uses: number[],
 *            producers: Edge[], consumers: Edge[], nodes: Task[], start: number, end: number,
 *            critical: boolean, marked: boolean}} Task
 */

/** @returns {Task[]} By id, with holes where a join was seen through. */
function decodeTasks() {
  const byId = [];
  for (const [id, callId, number, kind, title, work, site, launch, fate, scalars, uses, edges]
       of data.tasks) {
    const call = byId[callId] ?? null;
    const text = data.strings;
    const task = byId[id] = {
      id, call, uses, path: call ? `${call.path}.${number}` : `${number}`,
      kind: text[kind], title: text[title], work: text[work], site: text[site],
      launch: text[launch], fate: text[fate], scalars: text[scalars],
      producers: [], consumers: [], nodes: [], start: Infinity, end: -Infinity,
      critical: false, marked: false,
    };
    call?.nodes.push(task);
    for (const [producer, ...rows] of edges) {
      const reasons = rows.map(([cause, ...sides]) => sides.length === 0
        ? {cause: text[cause]}
        : {cause: text[cause], earlier: sides.slice(0, 2), later: sides.slice(2)});
      const edge = {from: byId[producer], to: task, reasons};
      task.producers.push(edge);
      edge.from.consumers.push(edge);
    }
  }
  return byId;
}

const taskById = decodeTasks();
const tasks = taskById.filter(() => true);

const lanes = data.lanes.map(({group, name, spans}) => ({
  group, name,
  spans: spans.map(([start, length, task, what, detail]) => (
    {start, end: start + length, task: taskById[task], what: data.strings[what], detail})),
}));

let endOfRun = 0;
for (const lane of lanes) {
  for (const {task, start, end} of lane.spans) {
    endOfRun = Math.max(endOfRun, end);
    if (!task) continue;
    task.start = Math.min(task.start, start);
    task.end = Math.max(task.end, end);
  }
}

const criticalPath =
  data.statistics.critical_path.map(step => ({...step, task: taskById[step.id]}));
for (const {task} of criticalPath) task.critical = true;
for (const note of data.notes) for (const id of note.tasks) taskById[id].marked = true;

/** @returns {{access: string, type: string, region: string}} */
function useOf(task, arg) {
  const [access, type, region] = task.uses.slice(3 * arg, 3 * arg + 3).map(i => data.strings[i]);
  return {access, type, region};
}

function labelOf(task) {
  return task.kind === "join" ? `join of ${task.producers.length}` : `${task.path}  ${task.title}`;
}

/** Those with that number, then those that have the words in a name, a site or an argument. */
function findTasks(query) {
  const wanted = query.trim().toLowerCase();
  const hits = data.strings.map(text => text.toLowerCase().includes(wanted));
  const named = task => [task.title, task.work, task.site].some(
    text => text.toLowerCase().includes(wanted));
  const uses = task => task.uses.some((string, at) => at % 3 === 2 && hits[string]);
  const real = tasks.filter(task => task.kind !== "join");
  return [...real.filter(task => task.path === wanted),
          ...real.filter(task => task.path !== wanted && (named(task) || uses(task)))];
}

const picked = {
  /** @type {?Task} */
  task: null,
  /** @type {?Set<Task>} Null when nothing is searched for. */
  matches: null,
  /** @type {((reveal: boolean) => void)[]} */
  listeners: [],

  /** With `reveal`, the views move to show the task. */
  change(changes, reveal = false) {
    Object.assign(this, changes);
    for (const listener of this.listeners) listener(reveal);
  },
};
