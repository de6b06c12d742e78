// A canvas that redraws when it must, and the gestures that the graph and the timeline share.

const kFont = "12px Inter, system-ui, sans-serif";

class Surface {
  /** @param {(pen: CanvasRenderingContext2D) => void} draw */
  constructor(canvas, draw) {
    this.canvas = canvas;
    this.paint = draw;
    this.queued = false;
    new ResizeObserver(() => this.redraw()).observe(canvas);
    picked.listeners.push(() => this.redraw());
  }

  get width() { return this.canvas.clientWidth; }
  get height() { return this.canvas.clientHeight; }

  redraw() {
    if (this.queued) return;
    this.queued = true;
    requestAnimationFrame(() => this.drawNow());
  }

  drawNow() {
    this.queued = false;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = kFont;
    pen.textBaseline = "middle";
    this.paint(pen);
  }

  /**
   * @param {{pan: (dx: number, dy: number) => void, fit: () => void,
   *          zoom: (factor: number, x: number, y: number) => void,
   *          hit: (x: number, y: number) => ?{task: ?Task, text: string}}} view
   */
  steer(view, tools) {
    const {canvas} = this;
    const moving = action => (...values) => { action(...values); this.redraw(); };
    const zoom = moving((factor, x = this.width / 2, y = this.height / 2) => view.zoom(factor, x, y));
    const pan = moving((dx, dy) => view.pan(dx, dy));
    const fit = moving(() => view.fit());
    tools.append(button("", "−", () => zoom(0.5)), button("", "+", () => zoom(2)),
                 button("", "Fit", fit));

    let drag = null;
    canvas.addEventListener("pointerdown", event => {
      drag = {x: event.clientX, y: event.clientY, distance: 0};
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", event => {
      showTooltip(event, drag ? null : view.hit(event.offsetX, event.offsetY));
      if (!drag) return;
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      drag = {x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(dx, dy)};
      pan(dx, dy);
    });
    canvas.addEventListener("pointerup", event => {
      if (drag?.distance < 4) {
        picked.change({task: view.hit(event.offsetX, event.offsetY)?.task ?? null});
      }
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => { drag = null; });
    canvas.addEventListener("pointerleave", event => showTooltip(event, null));
    canvas.addEventListener("dblclick", event => zoom(3, event.offsetX, event.offsetY));
    // A plain wheel scrolls the page. A pinch arrives as a wheel with Ctrl.
    canvas.addEventListener("wheel", event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), event.offsetX, event.offsetY);
    }, {passive: false});
    const keys = new Map([
      ["+", () => zoom(2)], ["=", () => zoom(2)], ["-", () => zoom(0.5)], ["0", fit],
      ["ArrowLeft", () => pan(80, 0)], ["ArrowRight", () => pan(-80, 0)],
      ["ArrowUp", () => pan(0, 80)], ["ArrowDown", () => pan(0, -80)],
    ]);
    canvas.addEventListener("keydown", event => {
      if (!keys.has(event.key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys.get(event.key)();
    });
  }
}

function showTooltip(event, hit) {
  const tip = byId("tooltip");
  tip.hidden = !hit;
  if (!hit) return;
  tip.textContent = hit.text;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}

/** Draws as much of the text as fits, judging by a typical letter. */
function fillShortened(pen, text, x, y, width, letterWidth = 6.6) {
  const letters = Math.floor(width / letterWidth);
  if (letters < 3) return;
  pen.fillText(text.length > letters ? `${text.slice(0, letters - 1)}…` : text, x, y, width);
}

const isDimmed = task => picked.matches !== null && !picked.matches.has(task);
