// The dependency graph. The further out the view, the less it draws: labels go, then edges.

const kMostEdgesDrawn = 5000;
const kMostBoxesDrawn = 6000;
const kSmallestLabelledScale = 0.5;

class GraphView {
  constructor() {
    const canvas = byId("graph");
    this.surface = new Surface(canvas, pen => this.draw(pen));
    this.layout = layOut(this.surface.width / 480);
    const natural = this.layout.height * Math.min(1.1, this.surface.width / this.layout.width);
    canvas.style.height = `${Math.max(200, Math.min(480, natural + 20))}px`;
    this.fit();
    this.surface.steer(this, byId("graph-tools"));
    picked.listeners.push(reveal => reveal && picked.task && this.reveal(picked.task));
    byId("graph-legend").append(swatch("var(--critical)", "critical path"));
    if (tasks.some(task => task.marked)) {
      byId("graph-legend").append(swatch("var(--bad)", "named above"));
    }
    byId("graph-hint").textContent =
      "Drag to move. Ctrl + wheel or a double click zooms. Click a task for the reason of each edge." +
      (this.layout.bands > 1 ? " The graph wraps like lines of text." : "");
  }

  get fittingScale() {
    const {surface, layout} = this;
    return Math.min(1.1, surface.width / layout.width, surface.height / layout.height);
  }

  centre(x, y, scale) {
    this.scale = scale;
    this.left = this.surface.width / 2 - x * scale;
    this.top = this.surface.height / 2 - y * scale;
  }

  fit() { this.centre(this.layout.width / 2, this.layout.height / 2, this.fittingScale); }

  pan(dx, dy) {
    this.left += dx;
    this.top += dy;
  }

  zoom(factor, x, y) {
    const scale = Math.max(this.fittingScale / 2, Math.min(2.5, this.scale * factor));
    this.left = x - (x - this.left) * scale / this.scale;
    this.top = y - (y - this.top) * scale / this.scale;
    this.scale = scale;
  }

  reveal({vertex}) {
    if (this.scale >= kSmallestLabelledScale && this.isVisible(vertex, -kBox.height / 2)) return;
    this.centre(vertex.x, vertex.y, Math.max(this.scale, 0.9));
  }

  xOf(vertex) { return this.left + vertex.x * this.scale; }
  yOf(vertex) { return this.top + vertex.y * this.scale; }

  isVisible(vertex, margin = kBox.width) {
    const [x, y, slack] = [this.xOf(vertex), this.yOf(vertex), margin * this.scale];
    return x > -slack && x < this.surface.width + slack && y > -slack &&
           y < this.surface.height + slack;
  }

  hit(x, y) {
    const vertex = this.layout.vertices.find(one =>
      Math.abs(this.xOf(one) - x) <= Math.max(halfWidthOf(one) * this.scale, 2) &&
      Math.abs(this.yOf(one) - y) <= Math.max(kBox.height / 2 * this.scale, 1));
    if (!vertex) return null;
    const {task} = vertex;
    return {task, text: `${vertex.isExit ? "end of " : ""}${labelOf(task)}\n${task.fate}`};
  }

  draw(pen) {
    const visible = this.layout.vertices.filter(vertex => this.isVisible(vertex));
    const isFarOut = visible.length > kMostBoxesDrawn;
    pen.save();
    pen.translate(this.left, this.top);
    pen.scale(this.scale, this.scale);
    this.drawEdges(pen, visible);
    if (this.scale >= kSmallestLabelledScale) {
      for (const vertex of visible) this.drawBox(pen, vertex);
    } else {
      if (isFarOut) pen.drawImage(this.overview(), 0, 0, this.layout.width, this.layout.height);
      else this.drawPatches(pen, visible);
      this.drawStandingOut(pen, visible);
    }
    pen.restore();
    pen.globalAlpha = 1;
    for (const vertex of visible) {
      if (vertex.isExit) continue;
      if (vertex.task.marked) this.drawRing(pen, vertex, theme.bad, 3);
      if (vertex.task === picked.task) this.drawRing(pen, vertex, theme.accent, 6);
    }
  }

  drawEdges(pen, visible) {
    const edges = [];
    for (const vertex of this.scale < 0.06 ? [] : visible) {
      for (const earlier of vertex.before) edges.push([earlier, vertex]);
      for (const later of vertex.after) if (!this.isVisible(later)) edges.push([vertex, later]);
      if (edges.length > kMostEdgesDrawn) break;
    }
    if (edges.length <= kMostEdgesDrawn) {
      // The more there are, the fainter each.
      pen.globalAlpha = Math.max(0.25, Math.min(1, 200 / edges.length));
      this.strokeEdges(pen, edges, theme.edge, 1.1, false);
      pen.globalAlpha = 1;
      const critical = edges.filter(([from, to]) => from.criticalNext === to);
      this.strokeEdges(pen, critical, theme.critical, 1.8, false);
    }
    if (!picked.task) return;
    const {vertex, exit} = picked.task;
    const own = [...vertex.before.map(from => [from, vertex]), ...exit.after.map(to => [exit, to])];
    this.strokeEdges(pen, own.slice(0, kMostEdgesDrawn / 10), theme.accent, 1.8, true);
  }

  /** Unless `inFull`, an edge between bands is a stub at each end. */
  strokeEdges(pen, edges, colour, pixels, inFull) {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.lineWidth = pixels / Math.max(this.scale, Math.sqrt(this.scale));
    const gap = (kCell.width - kBox.width) / 2;
    for (const [from, to] of edges) {
      const [x0, x1] = [from.x + halfWidthOf(from), to.x - halfWidthOf(to)];
      pen.beginPath();
      pen.moveTo(x0, from.y);
      if (from.band !== to.band && !inFull) {
        pen.lineTo(x0 + gap * 0.8, from.y);
        pen.moveTo(x1 - gap * 0.8, to.y);
        pen.lineTo(x1, to.y);
      } else if (to.x - from.x > 1.5 * kCell.width) {
        // It runs between the rows, or else it would seem to touch the boxes on its way.
        const y = from.y + Math.sign(to.y - from.y || -1) * kCell.height / 2;
        const [xa, xb] = [x0 + 2 * gap, to.x - kBox.width / 2 - 2 * gap];
        pen.bezierCurveTo(x0 + gap, from.y, x0 + gap, y, xa, y);
        pen.lineTo(xb, y);
        pen.bezierCurveTo(xb + gap, y, xb + gap, to.y, x1, to.y);
      } else {
        pen.bezierCurveTo(x0 + gap, from.y, x1 - gap, to.y, x1, to.y);
      }
      pen.stroke();
      if (this.scale < kSmallestLabelledScale) continue;
      pen.beginPath();
      pen.moveTo(x1, to.y);
      pen.lineTo(x1 - 7, to.y - 3.5);
      pen.lineTo(x1 - 7, to.y + 3.5);
      pen.fill();
    }
  }

  drawBox(pen, vertex) {
    const {task, x, y} = vertex;
    const half = halfWidthOf(vertex);
    const colour = task.marked ? theme.bad : colourOf(task);
    const strength = isDimmed(task) ? 0.45 : task.fate === "blocked" ? 0.55 : 1;
    pen.beginPath();
    if (isDot(vertex)) {
      pen.arc(x, y, half, 0, 2 * Math.PI);
    } else {
      pen.roundRect(x - half, y - kBox.height / 2, kBox.width, kBox.height,
                    task.kind === "graph" ? kBox.height / 2 : 5);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = theme.card;
    pen.fill();
    pen.globalAlpha = strength * (isDot(vertex) ? 1 : 0.2);
    pen.fillStyle = colour;
    pen.fill();
    pen.globalAlpha = strength;
    if (isDot(vertex)) return;
    pen.strokeStyle = task.critical && !task.marked ? theme.critical : colour;
    pen.lineWidth = task.critical ? 2 : 1;
    pen.setLineDash(task.fate === "completed" || task.marked ? [] : [4, 3]);
    pen.stroke();
    pen.setLineDash([]);
    pen.fillStyle = theme.text;
    fillShortened(pen, labelOf(task), x - half + 9, y + 0.5, kBox.width - 14);
  }

  drawPatches(pen, vertices) {
    let colour = null;
    for (const vertex of vertices) {
      const {task} = vertex;
      const wanted = picked.matches || task.fate === "blocked" ? theme.line : colourOf(task);
      if (wanted !== colour) pen.fillStyle = colour = wanted;
      fillPatch(pen, vertex, 0);
    }
  }

  /** All the patches as one picture, which is kept until their colours change. */
  overview() {
    const look = `${theme.line} ${picked.matches !== null}`;
    if (this.picture?.look === look) return this.picture.canvas;
    const scale = 2 * this.fittingScale;
    const canvas = new OffscreenCanvas(Math.ceil(this.layout.width * scale),
                                       Math.ceil(this.layout.height * scale));
    const pen = canvas.getContext("2d");
    pen.scale(canvas.width / this.layout.width, canvas.height / this.layout.height);
    this.drawPatches(pen, this.layout.vertices);
    this.picture = {look, canvas};
    return canvas;
  }

  /** The matches of a search, or else the critical path. */
  drawStandingOut(pen, visible) {
    pen.fillStyle = picked.matches ? theme.accent : theme.critical;
    for (const vertex of visible) {
      if (picked.matches?.has(vertex.task) ?? vertex.task.critical) fillPatch(pen, vertex, 2 / this.scale);
    }
  }

  /** In pixels, so that it shows from any distance. */
  drawRing(pen, vertex, colour, margin) {
    const width = 2 * (halfWidthOf(vertex) * this.scale + margin);
    const height = kBox.height * this.scale + 2 * margin;
    pen.beginPath();
    pen.roundRect(this.xOf(vertex) - width / 2, this.yOf(vertex) - height / 2, width, height,
                  5 + margin);
    pen.strokeStyle = colour;
    pen.lineWidth = 2;
    pen.stroke();
  }
}

const isDot = vertex => vertex.isExit || vertex.task.kind === "join";
const halfWidthOf = vertex => isDot(vertex) ? 6 : kBox.width / 2;

function fillPatch(pen, vertex, least) {
  const width = Math.max(2 * halfWidthOf(vertex), least);
  const height = Math.max(isDot(vertex) ? width : kBox.height, least);
  pen.fillRect(vertex.x - width / 2, vertex.y - height / 2, width, height);
}

/** Sets `criticalNext` along the critical path, through what lies between its kernel tasks. */
function traceCriticalEdges() {
  for (let step = 1; step < criticalPath.length; ++step) {
    const [from, to] = [criticalPath[step - 1].task.vertex, criticalPath[step].task.vertex];
    const next = new Map([[to, null]]);
    for (const vertex of next.keys()) {
      if (next.has(from)) break;
      if (vertex !== to && vertex.task.kind === "kernel" && vertex.task.fate !== "skipped") continue;
      for (const earlier of vertex.before) if (!next.has(earlier)) next.set(earlier, vertex);
    }
    for (let vertex = from; next.get(vertex); vertex = next.get(vertex)) {
      vertex.criticalNext = next.get(vertex);
    }
  }
}
