// The heading, the notes, the figures and the tables.

const statistics = data.statistics;
const sumOf = (items, valueOf) => items.reduce((sum, item) => sum + valueOf(item), 0);
const coreLanes = lanes.filter(lane => lane.group === "cores");

function showHeading() {
  document.title = `${data.title} · Lockstep`;
  byId("title").textContent = data.title;
  const fault = data.notes.find(note => note.fault);
  byId("verdict").textContent = fault?.code ?? "succeeded";
  byId("verdict").classList.toggle("bad", fault !== undefined);
  byId("setup").textContent = [
    `${statistics.arch} simulator`, statistics.runtime,
    data.seed === null ? "threaded, in host time" : `seed ${data.seed}, in simulated time`,
    "no time here predicts hardware", data.remark,
  ].filter(Boolean).join(" · ");
}

function noteCard(note) {
  const links = element("div", "tasks");
  const card = element("div", note.fault ? "note bad" : "note",
                       element("h2", "", note.heading),
                       element("pre", "", note.message), links,
                       paged(links, note.tasks.map(id => taskById[id]), taskLink));
  if (note.elements?.length > 0) {
    card.append(table("", ["Element", ...note.sides], note.elements,
                      cells => cells.map(cell => element("code", "", cell))));
  }
  return card;
}

function showTiles() {
  const real = tasks.filter(task => task.kind !== "join");
  const nodes = real.filter(task => task.call).length;
  const running = sumOf(criticalPath, step => step.running_ns);
  const waiting = sumOf(criticalPath, step => step.waiting_ns);
  const tiles = [
    [countText(real.length - nodes), nodes > 0 ? `tasks, and ${plural(nodes, "graph node")}` : "tasks"],
    [countText(sumOf(tasks, task => task.producers.length)), "edges"],
    [countText(sumOf(coreLanes, lane => lane.spans.length)),
     `blocks, on ${coreLanes.length} of ${data.cores} cores`],
    [timeText(endOfRun), `of ${statistics.clock} time`],
    [countText(criticalPath.length), "tasks on the critical path"],
    [`${Math.round(100 * running / (running + waiting) || 0)}%`, "of that path is in kernels"],
  ];
  byId("tiles").append(...tiles.map(([figure, caption]) =>
    element("div", "tile", element("b", "", figure), element("span", "", caption))));
}

function showCriticalPath() {
  const lengthOf = step => step.waiting_ns + step.running_ns;
  const steps = [...criticalPath];
  const isLong = steps.length > 10;
  if (isLong) steps.sort((left, right) => lengthOf(right) - lengthOf(left));
  const longest = steps.reduce((most, step) => Math.max(most, lengthOf(step)), 0);
  byId("critical").append(
    element("p", "hint", "The last task to finish, the producer that it waited for longest, and " +
                         `so on back. ${isLong ? "The longest steps come first." : ""}`),
    table("named", ["Task", "Waiting", "Running", ""], steps, step => [
      taskLink(step.task), timeText(step.waiting_ns), timeText(step.running_ns),
      meter([step.waiting_ns / longest, "var(--edge)"], [step.running_ns / longest, "var(--critical)"]),
    ]));
}

function showKernels() {
  const byWork = new Map();
  for (const lane of coreLanes) {
    for (const {task, start, end} of lane.spans) {
      if (!byWork.has(task.work)) byWork.set(task.work, {task, blocks: 0, time: 0});
      byWork.get(task.work).blocks += 1;
      byWork.get(task.work).time += end - start;
    }
  }
  const kernels = [...byWork.values()].sort((left, right) => right.time - left.time);
  byId("kernels").append(
    element("p", "hint", `In ${statistics.clock} time, added over all cores.` +
      (data.seed === null ? "" : " The seed draws these times: they do not measure the kernels.")),
    table("named", ["Kernel", "Blocks", "Total", ""], kernels, ({task, blocks, time}) => [
      swatch(colourOf(task), task.work), countText(blocks), timeText(time),
      meter([time / kernels[0].time, colourOf(task)]),
    ]));
}

const kResources = [["slots", "slots", countText], ["heap_bytes", "heap", bytesText],
                    ["dependencies", "dependency records", countText]];

/** The use of each ring at the openings and closings of its scopes. */
function ringChart(key, name, textOf) {
  const events = statistics.scope_events;
  const most = events.reduce((largest, event) => Math.max(largest, event.in_use[key]), 0);
  const end = Math.max(endOfRun, events.at(-1).time_ns, 1);
  const canvas = element("canvas", "chart");
  const surface = new Surface(canvas, pen => {
    pen.lineWidth = 1.5;
    statistics.rings.forEach((_, ring) => {
      pen.beginPath();
      for (const event of events) {
        if (event.ring !== ring) continue;
        pen.lineTo(6 + (surface.width - 12) * event.time_ns / end,
                   surface.height - 6 - (surface.height - 12) * event.in_use[key] / (most || 1));
      }
      pen.strokeStyle = kPalette[ring];
      pen.stroke();
    });
  });
  return element("div", "",
    element("h3", "", `${name} in use as scopes open and close, from 0 to ${textOf(most)}`), canvas);
}

function showRings() {
  const rings = byId("rings");
  const streams = statistics.rings[0].size !== null;
  const rows = statistics.rings.flatMap((use, ring) => kResources
    .filter(([key]) => use.peak[key] > 0 || use.needed[key] > 0)
    .map(([key, name, textOf]) => {
      const size = use.size?.[key];
      const colour = use.needed[key] > size ? "var(--bad)" : kPalette[ring];
      return [swatch(colour, streams ? `Ring ${ring} ${name}` : name),
              key === "dependencies" ? "any" : textOf(use.needed[key]), textOf(use.peak[key]),
              streams ? textOf(size) : "grows",
              streams ? meter([Math.max(use.peak[key], use.needed[key]) / size, colour]) : ""];
    }));
  rings.append(element("p", "hint", streams
    ? "Needed is the least with which the program runs. The peak depends on the schedule."
    : "A host-built run has one ring, which grows to hold all of it."));
  if (rows.length > 0) {
    rings.append(table("named", ["Resource", "Needed", "Peak", "Size", ""], rows, row => row, 12));
  }
  if (statistics.scopes.length === 0) return;
  rings.append(
    element("div", "pair", ringChart("slots", "Slots", countText),
            ringChart("heap_bytes", "Heap", bytesText)),
    table("named", ["Scope", "Depth", "Ring", "Opened", "Most tasks", "Most slots", "Most heap"],
          statistics.scopes, scope => [
            scope.site.split("/").at(-1) || "(no source line)", scope.depth, scope.ring,
            countText(scope.opened), countText(scope.most_tasks),
            countText(scope.most_in_use.slots), bytesText(scope.most_in_use.heap_bytes)]));
}
