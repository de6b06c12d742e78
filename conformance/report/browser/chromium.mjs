// Drives headless Chromium through its DevTools pipe, so that the test needs no package and no port.
import {spawn} from "node:child_process";
import {once} from "node:events";
import {writeFileSync} from "node:fs";
import {pathToFileURL} from "node:url";

export class Chromium {
  /** Uncaught exceptions, console errors, dialogs and network requests since the last open(). */
  complaints = [];
  #process;
  #session;
  #nextId = 0;
  #pending = new Map();
  #onLoad = () => {};

  /** @param {string} profile A folder for the browser's own files. */
  static async start(profile) {
    const browser = new Chromium(profile);
    const {targetId} = await browser.send("Target.createTarget", {url: "about:blank"});
    browser.#session = (await browser.send("Target.attachToTarget", {targetId, flatten: true})).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await browser.send(`${domain}.enable`);
    return browser;
  }

  constructor(profile) {
    this.#process = spawn(process.env.CHROMIUM ?? "chromium", [
      "--headless", "--remote-debugging-pipe", `--user-data-dir=${profile}`, "--disable-gpu",
      "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars",
      // Chromium does not start its sandbox as root.
      ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    ], {stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"]});
    let unread = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", text => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
    this.#process.on("exit", () => {
      for (const {reject} of this.#pending.values()) reject(new Error("Chromium has ended"));
    });
  }

  #receive({id, result, error, method, params}) {
    const caller = this.#pending.get(id);
    this.#pending.delete(id);
    if (error) caller.reject(new Error(error.message));
    else if (caller) caller.resolve(result);
    else if (method === "Page.loadEventFired") this.#onLoad();
    else if (method === "Runtime.exceptionThrown") {
      this.complaints.push(params.exceptionDetails.exception.description);
    } else if (method === "Log.entryAdded" && params.entry.level === "error") {
      this.complaints.push(params.entry.text);
    } else if (method === "Network.requestWillBeSent" && params.type !== "Document") {
      this.complaints.push(`a request for ${params.request.url}`);
    } else if (method === "Page.javascriptDialogOpening") {
      this.complaints.push("a dialog");
      this.send("Page.handleJavaScriptDialog", {accept: false});
    }
  }

  send(method, params = {}) {
    const id = ++this.#nextId;
    this.#process.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.#session})}\0`);
    return new Promise((resolve, reject) => this.#pending.set(id, {resolve, reject}));
  }

  async open(path, {dark = false, width = 1440, height = 1000} = {}) {
    this.complaints = [];
    await this.send("Emulation.setDeviceMetricsOverride",
                    {width, height, deviceScaleFactor: 1, mobile: false});
    await this.send("Emulation.setEmulatedMedia",
                    {features: [{name: "prefers-color-scheme", value: dark ? "dark" : "light"}]});
    const loaded = new Promise(resolve => { this.#onLoad = resolve; });
    await this.send("Page.navigate", {url: pathToFileURL(path).href});
    await loaded;
    await this.nextFrame();
  }

  /** Runs an expression in the page, and gives its value. */
  async evaluate(expression) {
    const {result, exceptionDetails} =
      await this.send("Runtime.evaluate", {expression, returnByValue: true, awaitPromise: true});
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  nextFrame() {
    return this.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))");
  }

  textOf(selector) {
    return this.evaluate(`document.querySelector(${JSON.stringify(selector)}).textContent`);
  }

  async click(x, y) {
    for (const type of ["mouseMoved", "mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", {type, x, y, button: "left", clickCount: 1});
    }
    await this.nextFrame();
  }

  /** Of the whole page, unless `height` is less. */
  async screenshot(path, height = Infinity) {
    const {cssContentSize: size} = await this.send("Page.getLayoutMetrics");
    const {data} = await this.send("Page.captureScreenshot", {
      captureBeyondViewport: true, clip: {...size, height: Math.min(height, size.height), scale: 1},
    });
    writeFileSync(path, data, "base64");
  }

  async stop() {
    const ended = once(this.#process, "exit");
    this.#session = undefined;
    this.send("Browser.close").catch(() => {});
    await ended;
  }
}
