// Places the graph from left to right by depth, in about linear time. A level that is too tall
// folds into several columns, and a graph that is too long wraps into bands, as text does.

const kCell = {width: 184, height: 46};
const kBox = {width: 132, height: 30};

/**
 * @typedef {{task: Task, isExit: boolean, before: Vertex[], after: Vertex[], level: number,
 *            row: number, band: number, x: number, y: number}} Vertex
 * A call has two: one before its nodes, and an exit after them.
 */

/** @returns {Vertex[]} Each after all that lead to it. Sets `vertex` and `exit` on each task. */
function makeVertices() {
  const vertices = [];
  function add(task, before, isExit) {
    const vertex = {task, isExit, before, after: [], level: 0, row: 0, band: 0, x: 0, y: 0};
    for (const earlier of before) {
      earlier.after.push(vertex);
      vertex.level = Math.max(vertex.level, earlier.level + 1);
    }
    vertices.push(vertex);
    return vertex;
  }
  function addAll(siblings, entry) {
    for (const task of siblings) {
      const before = task.producers.map(edge => edge.from.exit);
      task.exit = task.vertex = add(task, before.length === 0 && entry ? [entry] : before, false);
      if (task.nodes.length === 0) continue;
      addAll(task.nodes, task.vertex);
      const last = task.nodes.filter(node => node.consumers.length === 0);
      task.exit = add(task, last.map(node => node.exit), true);
    }
  }
  addAll(tasks.filter(task => !task.call), null);
  // What waits for nothing stands just before its first consumer.
  for (const vertex of vertices) {
    if (vertex.before.length > 0 || vertex.after.length === 0) continue;
    vertex.level = vertex.after.reduce((least, next) => Math.min(least, next.level), Infinity) - 1;
  }
  return vertices;
}

/** Sorts each level by the mean row of its neighbours on one side, so that few edges cross. */
function untangle(levels, side) {
  for (const level of levels) {
    for (const vertex of level) {
      const neighbours = vertex[side];
      if (neighbours.length === 0) continue;
      vertex.row = neighbours.reduce((sum, other) => sum + other.row, 0) / neighbours.length;
    }
    level.sort((left, right) => left.row - right.row);
    level.forEach((vertex, index) => { vertex.row = index - (level.length - 1) / 2; });
  }
}

function chunks(items, size) {
  return Array.from({length: Math.ceil(items.length / size)},
                    (_, index) => items.slice(index * size, (index + 1) * size));
}

const rowsOf = band => band.reduce((most, column) => Math.max(most, column.length), 0);

/** The columns per band with which the whole is largest in a view of this aspect. */
function bestBandLength(columns, aspect) {
  let best = {length: Math.max(1, columns.length), extent: Infinity};
  for (let length = columns.length; length >= 7; length = Math.floor(length / 1.2)) {
    const rows = chunks(columns, length).reduce((sum, band) => sum + rowsOf(band) + 1, 0);
    const extent = Math.max(length * kCell.width / aspect, rows * kCell.height);
    if (extent < 0.8 * best.extent) best = {length, extent};
  }
  return best.length;
}

function layOut(aspect) {
  const vertices = makeVertices();
  const byLevel = [];
  for (const vertex of vertices) (byLevel[vertex.level] ??= []).push(vertex);
  const levels = byLevel.filter(() => true);
  untangle(levels, "before");
  untangle([...levels].reverse(), "after");
  untangle(levels, "before");

  const tallest =
    Math.max(16, Math.ceil(Math.sqrt(vertices.length * kCell.width / kCell.height / aspect)));
  const columns = levels.flatMap(
    level => chunks(level, Math.ceil(level.length / Math.ceil(level.length / tallest))));
  const length = bestBandLength(columns, aspect);
  let top = 0;
  const bands = chunks(columns, length);
  bands.forEach((band, bandIndex) => {
    const rows = rowsOf(band);
    band.forEach((column, columnIndex) => column.forEach((vertex, index) => {
      vertex.band = bandIndex;
      vertex.x = (columnIndex + 0.5) * kCell.width;
      vertex.y = (top + 1 + index + (rows - column.length) / 2) * kCell.height;
    }));
    top += rows + 1;
  });
  return {vertices, bands: bands.length, width: length * kCell.width,
          height: Math.max(1, top) * kCell.height};
}
