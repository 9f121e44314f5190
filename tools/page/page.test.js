// The HTML report in a real browser. $SQTT2PERFETTO names the program.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { LAPTOP, launch } from "./browser.js";

const GOLDEN = path.join(import.meta.dirname, "../../golden");
const SAMPLE = [path.join(GOLDEN, "sample"), "--source-map", `.=${path.join(GOLDEN, "kernels")}`];
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "page-"));
const browser = await launch();
after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

function report(...options) {
  return execFileSync(process.env.SQTT2PERFETTO, ["report", ...options], { encoding: "utf8", stdio: "pipe" });
}

/** Runs `steps` on the page. That must log nothing, ask for nothing but itself, and fit the window's width. */
async function onPage(options, steps, colorScheme = "light") {
  const file = path.join(scratch, "report.html");
  report(...options, "--html", file);
  const page = await browser.newPage({ viewport: LAPTOP, colorScheme });
  const [complaints, requests] = [[], []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(complaints, []);
  await steps(page);
  assert.deepEqual([complaints, requests], [[], [pathToFileURL(file).href]]);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
  await page.close();
}

const [kernel] = JSON.parse(report(...SAMPLE, "--json")).captures[0].kernels;
const hex = (address) => `0x${address.toString(16)}`;
const selected = (page, list, cell) => page.locator(`#${list} [aria-selected] .${cell}`).allTextContents();

async function isOnScreen(locator) {
  return locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

test("a click on a finding brings its instruction and its line on screen", () =>
  onPage(SAMPLE, async (page) => {
    const findings = [...kernel.findings.entries()].filter(([, finding]) => finding.addresses.length > 0).reverse();
    assert.ok(findings.length > 1);
    for (const [rank, finding] of findings) {
      await page.locator(".finding .title").nth(rank).click();
      assert.deepEqual(await selected(page, "assembly", "address"), [hex(finding.addresses[0])]);
      assert.ok(await isOnScreen(page.locator("#assembly [aria-selected]")));
      assert.ok(await isOnScreen(page.locator("#source [data-current]")));
    }
  }));

test("a source line marks its instructions under the pointer, and selects them on a click", () =>
  onPage(SAMPLE, async (page) => {
    const expected = kernel.code.filter((row) => row.kernel_source === "./gemm.hip:47").map((row) => hex(row.address));
    const line = page.locator("#source .row", { hasText: "sum = multiply(" });
    await line.hover();
    assert.deepEqual(await page.locator("#assembly [data-linked] .address").allTextContents(), expected.sort());
    await line.click();
    assert.deepEqual(await selected(page, "assembly", "address"), expected);
    assert.ok(expected.length > 8);
  }));

test("each measure shows the shares of the ledger", () =>
  onPage(SAMPLE, async (page) => {
    const [costliest] = kernel.code;
    const measures = {
      total: costliest.cycles / kernel.traced_cycles,
      critical: costliest.critical / kernel.critical_cycles,
      exposed: costliest.exposed / kernel.main_pipe.span,
    };
    for (const [measure, share] of Object.entries(measures)) {
      await page.getByLabel(measure, { exact: true }).check();
      const row = page.locator("#assembly .row", { has: page.getByText(hex(costliest.address), { exact: true }) });
      assert.equal(await row.locator(".share").textContent(), `${(100 * share).toFixed(1)} %`);
    }
  }));

test("the keyboard alone leads from a finding through the code", () =>
  onPage(SAMPLE, async (page) => {
    for (let presses = 0; !(await page.locator(".finding .title:focus").count()); presses++) {
      assert.ok(presses < 12);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    await page.keyboard.press("ArrowDown");
    const addresses = kernel.code.map((row) => row.address).sort((a, b) => a - b);
    const next = addresses[addresses.indexOf(kernel.findings[0].addresses[0]) + 1];
    assert.deepEqual(await selected(page, "assembly", "address"), [hex(next)]);
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Home");
    assert.equal(await page.locator("#source:focus").getAttribute("aria-activedescendant"), "source-0");
  }));

test("a bar of the typical pass names its instruction and leads there", () =>
  onPage(SAMPLE, async (page) => {
    await page.locator("#assembly").press("Home");
    const drawing = page.locator("#close-up svg");
    await drawing.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await drawing.boundingBox();
    await page.mouse.move(x + width / 3, y + height / 2);
    const [address] = (await page.locator(".pointed").textContent()).match(/0x\w+/);
    await page.mouse.click(x + width / 3, y + height / 2);
    assert.deepEqual(await selected(page, "assembly", "address"), [address]);
  }));

test("markup in a kernel's name, an instruction, a path or the source stays text", async () => {
  const markup = `</script><script>document.title="broken"</script><!--<img src=absent.png onerror=alert(1)>`;
  const folder = path.join(scratch, "decoded");
  fs.cpSync(path.join(GOLDEN, "decoded/may-2025"), folder, { recursive: true });
  const source = path.join(scratch, "<b>.py");
  fs.writeFileSync(source, `${markup}\n`);
  const edit = (name, change) => {
    const file = path.join(folder, name);
    const content = JSON.parse(fs.readFileSync(file, "utf8"));
    change(content);
    fs.writeFileSync(file, JSON.stringify(content));
  };
  edit("code.json", ({ code }) => {
    for (const row of code) {
      const isName = row[0].startsWith(";");
      [row[0], row[3]] = isName ? [`; ${markup}`, markup] : [`${row[0]} ${markup}`, `${source}:1`];
    }
  });
  edit("occupancy.json", ({ dispatches }) => Object.assign(dispatches, { 1: markup }));
  for (const options of [[folder], ["--diff", folder, folder]]) {
    await onPage(options, async (page) => {
      if (options.length > 1) await page.getByText("Open its whole report").first().click();
      assert.ok((await page.locator("#facts").textContent()).includes(markup));
      assert.equal(await page.locator("#source .row .source").first().textContent(), markup);
      assert.ok((await page.locator("#assembly .row .instruction").first().textContent()).endsWith(markup));
      assert.equal(await page.locator("body script, img, #source b").count(), 0);
      assert.notEqual(await page.title(), "broken");
    });
  }
});

test("a diff shows both versions, and the chooser reaches each", () =>
  onPage(["--diff", path.join(GOLDEN, "saved/fbdc9ad.json"), SAMPLE[0], ...SAMPLE], async (page) => {
    assert.match(await page.locator("#versions").textContent(), /Before: saved.*saved report.*After: sample/);
    assert.equal(await page.locator("#edit [data-fate=kept]").count(), kernel.code.length);
    const choices = await page.locator("#chooser option").count();
    assert.equal(choices, 3 + 2);
    for (let index = 0; index < choices; index++) {
      await page.locator("#chooser").selectOption({ index });
      await page.waitForSelector(index < 3 ? "#changes" : "#findings");
    }
    await page.locator("#chooser").selectOption({ index: 0 });
    await page.waitForSelector("#changes");
    await page.goBack();
    await page.waitForSelector("#findings");
  }));

test("it is dark in the dark, and draws a capture without code", () =>
  onPage(
    [...SAMPLE, "--no-code"],
    async (page) => {
      const colours = await page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.body);
        return [color, backgroundColor].map((colour) => Number(colour.match(/\d+/)[0]));
      });
      assert.ok(colours[0] > 200 && colours[1] < 50);
      assert.deepEqual([await page.locator("#code").count(), await page.locator("#close-up svg").count()], [0, 1]);
      await page.locator(".finding .title").first().click();
    },
    "dark",
  ));
