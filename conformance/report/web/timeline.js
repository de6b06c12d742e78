// The swimlanes. Spans narrower than a pixel share one, so a frame costs about the same at any size.

const kGutter = 118;
const kAxisHeight = 24;
const kMostCallLanes = 12;

/** The first span that ends at or after `time`. */
function firstEndingFrom(spans, time, low = 0) {
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < time) low = middle + 1; else high = middle;
  }
  return low;
}

class TimelineView {
  constructor() {
    const calls = lanes.filter(lane => lane.group === "graphs");
    const leftOut = new Set(calls.slice(kMostCallLanes));
    const cores = lanes.filter(lane => lane.group === "cores").length;
    const coreHeight = Math.max(5, Math.min(20, Math.floor(400 / cores)));
    let top = kAxisHeight;
    this.rows = lanes.filter(lane => !leftOut.has(lane)).map((lane, index, shown) => {
      if (index > 0 && shown[index - 1].group !== lane.group) top += 8;
      const height = lane.group === "cores" ? coreHeight : 20;
      return {...lane, height, top: (top += height) - height};
    });
    byId("timeline").style.height = `${top + 8}px`;
    this.surface = new Surface(byId("timeline"), pen => this.draw(pen));
    this.fit();
    this.surface.steer(this, byId("timeline-tools"));
    picked.listeners.push(reveal => reveal && picked.task && this.reveal(picked.task));

    byId("timeline-title").textContent = `Timeline, in ${data.statistics.clock} time`;
    const phases = new Set();
    for (const lane of lanes) for (const span of lane.spans) phases.add(span.what);
    for (const [phase, colour] of kPhaseColours) {
      if (phases.has(phase)) byId("timeline-legend").append(swatch(colour, phase));
    }
    byId("timeline-hint").textContent = lanes.length === 0 ? "Nothing ran."
      : "Blocks have their kernel's colour, and those of the critical path are underlined." +
        (leftOut.size > 0 ? ` ${plural(leftOut.size, "more row")} of graph calls not shown.` : "");
  }

  get plotWidth() { return this.surface.width - kGutter - 12; }
  xOf(time) { return kGutter + (time - this.start) * this.plotWidth / this.length; }
  timeAt(x) { return this.start + (x - kGutter) * this.length / this.plotWidth; }

  show(start, length) {
    const whole = Math.max(endOfRun, 10);
    this.length = Math.max(10, Math.min(whole, length));
    this.start = Math.max(0, Math.min(whole - this.length, start));
  }

  fit() { this.show(0, Infinity); }
  pan(dx) { this.show(this.timeAt(kGutter - dx), this.length); }

  zoom(factor, x) {
    const time = this.timeAt(x);
    const length = Math.max(10, this.length / factor);
    this.show(time - (time - this.start) * length / this.length, length);
  }

  reveal({start, end}) {
    if (start > end) return;
    const fits = start >= this.start && end <= this.start + this.length;
    if (fits && (tasks.length < 200 || this.xOf(end) - this.xOf(start) >= 3)) return;
    const length = Math.max(12 * (end - start), 1000);
    this.show((start + end - length) / 2, length);
  }

  hit(x, y) {
    const row = this.rows.find(one => y >= one.top && y < one.top + one.height);
    if (!row) return null;
    if (x < kGutter) return {task: null, text: row.name};
    const near = slack => {
      const found = row.spans[firstEndingFrom(row.spans, this.timeAt(x - slack))];
      return found?.start <= this.timeAt(x + slack) ? found : null;
    };
    const span = near(0) ?? near(3);
    if (!span) return null;
    const what = !span.task ? `${span.what}${span.detail > 0 ? ` (${span.detail})` : ""}`
      : `${labelOf(span.task)}, ${row.group === "cores" ? `block ${span.detail}` : span.what || "graph call"}`;
    return {task: span.task,
            text: `${what}\n${row.name}: ${timeText(span.end - span.start)} at ${timeText(span.start, 7)}`};
  }

  draw(pen) {
    this.drawAxis(pen);
    let labelledTo = 0;
    pen.fillStyle = theme.quiet;
    pen.font = kFont.replace("12px", "11px");
    for (const row of this.rows) {
      if (row.top < labelledTo) continue;
      pen.fillText(row.name, 8, row.top + row.height / 2, kGutter - 12);
      labelledTo = row.top + 13;
    }
    pen.beginPath();
    pen.rect(kGutter - 2, 0, this.plotWidth + 6, this.surface.height);
    pen.clip();
    for (const row of this.rows) this.drawRow(pen, row);
    pen.globalAlpha = 1;
    this.drawStandingOut(pen);
  }

  drawAxis(pen) {
    const rough = this.length * 110 / this.plotWidth;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(1, power * [1, 2, 5, 10].find(factor => power * factor >= rough));
    for (let tick = Math.ceil(this.start / step); tick * step <= this.start + this.length; ++tick) {
      const x = Math.round(this.xOf(tick * step));
      pen.fillStyle = theme.line;
      pen.fillRect(x, 6, 1, this.surface.height);
      pen.fillStyle = theme.quiet;
      if (x < this.surface.width - 60) pen.fillText(timeText(tick * step, 12), x + 4, 13);
    }
  }

  boxOf(row, span) {
    const left = Math.max(this.xOf(span.start), kGutter - 4);
    const right = Math.min(this.xOf(span.end), this.surface.width);
    const gap = row.height >= 10 ? 3 : 1;
    const width = right - left > 4 ? right - left - 0.5 : Math.max(right - left, 1.2);
    return [left, row.top + gap / 2, width, row.height - gap];
  }

  drawRow(pen, row) {
    const {spans} = row;
    const end = this.start + this.length;
    for (let at = firstEndingFrom(spans, this.start); spans[at]?.start <= end;) {
      const span = spans[at];
      const {task} = span;
      const [x, y, width, height] = this.boxOf(row, span);
      pen.globalAlpha = picked.matches && isDimmed(task) ? 0.3 : 1;
      pen.fillStyle = task ? colourOf(task) : kPhaseColours.get(span.what);
      pen.fillRect(x, y, width, height);
      if (task?.critical) {
        pen.fillStyle = theme.critical;
        pen.fillRect(x, y + height - 3, width, 3);
      }
      if (height >= 12 && width > 28) {
        pen.fillStyle = "#0c1018";
        fillShortened(pen, task?.title ?? span.what, x + 4, y + height / 2, width - 6, 6);
      }
      at = firstEndingFrom(spans, this.timeAt(x + width + 0.5), at + 1);
    }
  }

  /** Drawn apart, since drawRow may skip them. */
  drawStandingOut(pen) {
    pen.lineWidth = 2;
    const few = picked.matches?.size <= 200;
    for (const row of this.rows) {
      for (const span of row.spans) {
        const {task} = span;
        if (!task || !(task.marked || task === picked.task || (few && !isDimmed(task)))) continue;
        if (span.end < this.start || span.start > this.start + this.length) continue;
        const [x, y, width, height] = this.boxOf(row, span);
        pen.strokeStyle = task.marked ? theme.bad : task === picked.task ? theme.text : theme.accent;
        pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
      }
    }
  }
}
