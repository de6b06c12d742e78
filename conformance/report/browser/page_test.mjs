// Opens the pages of `lockstep report` in headless Chromium. ci/page runs it.
// Usage: node page_test.mjs LOCKSTEP FOLDER, where FOLDER gets the pages and their screenshots.
import assert from "node:assert/strict";
import {spawnSync} from "node:child_process";
import {mkdirSync, writeFileSync} from "node:fs";
import {join, resolve} from "node:path";
import {after, before, describe, it} from "node:test";

import {Chromium} from "./chromium.mjs";
import * as programs from "./programs.mjs";

const [lockstep, folder] = process.argv.slice(2).map(path => resolve(path));

describe("the report page", () => {
  let browser;
  before(async () => {
    mkdirSync(folder, {recursive: true});
    browser = await Chromium.start(join(folder, "profile"));
  });
  after(() => browser.stop());

  async function open(name, program, flags, {status = 0, dark = false} = {}) {
    writeFileSync(join(folder, `${name}.json`), JSON.stringify({version: 1, ...program}));
    const words = ["report", `${name}.json`, "-o", `${name}.html`, ...flags.split(" ")];
    const made = spawnSync(lockstep, words, {cwd: folder, encoding: "utf8"});
    assert.equal(made.status, status, made.stderr);
    await browser.open(join(folder, `${name}.html`), {dark});
    await shoot(name);
  }

  async function shoot(name) {
    await browser.screenshot(join(folder, `${name}.png`));
    assert.deepEqual(browser.complaints, []);
  }

  async function search(text) {
    await browser.evaluate(`byId("search").focus(), byId("search").select()`);
    await browser.send("Input.insertText", {text});
    await browser.send("Input.dispatchKeyEvent", {type: "keyDown", key: "Enter"});
    await browser.nextFrame();
  }

  const marked = () => browser.evaluate("tasks.filter(task => task.marked).map(task => task.title)");

  /** How many pixels of a canvas have one of the theme's colours. */
  const pixelsOf = (canvas, colour) => browser.evaluate(`(() => {
    const {width, height} = byId("${canvas}");
    const {data} = byId("${canvas}").getContext("2d").getImageData(0, 0, width, height);
    const wanted = parseInt(theme.${colour}.slice(1), 16);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      count += (data[at] << 16 | data[at + 1] << 8 | data[at + 2]) === wanted;
    }
    return count;
  })()`);

  it("explains the edges of a task that is clicked, in both themes", async () => {
    await open("small", programs.layers(3, 3), "--seed 4 --runtime tmr --window 8");
    assert.equal(await browser.textOf("#verdict"), "succeeded");
    assert.match(await browser.textOf("#timeline-title"), /simulated/);
    assert.ok(await pixelsOf("timeline", "critical") > 0);
    assert.equal(await pixelsOf("graph", "bad"), 0);
    assert.match(await browser.textOf("#rings"), /Ring 1 slots6/);
    assert.match(await browser.textOf("#timeline-legend"), /submitwaitcompletedispatch/);
    await browser.click(...await browser.evaluate(`(() => {
      const {vertex} = tasks.find(task => task.title === "mix 1.1");
      const {left, top} = byId("graph").getBoundingClientRect();
      return [left + views.graph.xOf(vertex), top + views.graph.yOf(vertex)];
    })()`));
    assert.match(await browser.textOf("#details"), /mix 1\.1.*Waits for.*project 1\.1read-after-write/);
    const background = () => browser.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await browser.evaluate(`byId("theme").click()`);
    await browser.nextFrame();
    assert.notEqual(await background(), light);
    await shoot("small-dark");
  });

  it("finds one task among 50,000", async test => {
    await open("large", programs.layers(250, 100), "--seed 4 --runtime tmr", {dark: true});
    assert.equal(await browser.textOf(".tile b"), "50,000");
    assert.ok(await browser.evaluate(`document.querySelectorAll("*").length`) < 1000);
    const [load, frame] = await browser.evaluate(`(() => {
      const start = performance.now();
      for (const {surface} of Object.values(views)) {
        surface.drawNow();
        surface.canvas.getContext("2d").getImageData(0, 0, 1, 1);
      }
      return [performance.getEntriesByType("navigation")[0].duration, performance.now() - start];
    })()`);
    test.diagnostic(`loaded in ${Math.round(load)} ms; all of both views drawn in ${Math.round(frame)} ms`);
    await search("mix 177.42");
    assert.match(await browser.textOf("#details h2"), /mix 177\.42$/);
    assert.ok(await browser.evaluate("views.graph.isVisible(picked.task.vertex, 0)"));
    assert.ok(await pixelsOf("graph", "accent") > 0);
    await shoot("large-found");
  });

  it("marks the first task that differs between chips", async () => {
    await open("parity", programs.countingClusters, "--seed 1 --against a5", {status: 1});
    assert.match(await browser.textOf(".note"), /a2a3 hbg and a5 hbg.*24 \(0x41c00000\)36 /s);
    assert.deepEqual(await marked(), ["width"]);
    assert.ok(await pixelsOf("graph", "bad") > 0);
    assert.ok(await pixelsOf("timeline", "bad") > 0);
  });

  it("marks both tasks of a race", async () => {
    await open("finding", programs.racing, "--check", {status: 1, dark: true});
    assert.equal(await browser.textOf("#verdict"), "race");
    assert.deepEqual(await marked(), ["produce", "consume"]);
    assert.ok(await pixelsOf("graph", "bad") > 0);
  });

  it("marks the task that holds up a deadlock", async () => {
    await open("deadlock", programs.deadlocked, "--seed 1 --runtime tmr", {status: 1});
    assert.equal(await browser.textOf("#verdict"), "deadlock");
    assert.deepEqual(await marked(), ["wait for it"]);
  });

  it("shows the ring that ran out", async () => {
    await open("exhausted", programs.layers(2, 3), "--seed 1 --runtime tmr --window 4", {status: 1});
    assert.match(await browser.textOf("#rings"), /Ring 1 slots644/);
  });

  it("shows hostile names as text", async () => {
    await open("<b>hostile", programs.named(programs.hostileNames), "--seed 1");
    assert.equal(await browser.textOf("#title"), "<b>hostile.json");
    for (const [number, name] of programs.hostileNames.entries()) {
      await search(`${number}`);
      assert.equal(await browser.textOf("#details h2"), `${number}  ${name}`);
    }
    assert.equal(await browser.evaluate(`document.querySelectorAll("img, svg, script").length`), 2);
    assert.ok(await browser.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    await shoot("hostile-found");
  });

  it("shows a refusal, which has no graph", async () => {
    await open("refused", programs.refused, "--seed 1", {status: 1});
    assert.equal(await browser.textOf("#verdict"), "unwritten-output");
  });
});
