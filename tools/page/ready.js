// Usage: node tools/page/ready.js PAGE.html
// Prints the seconds from the start of loading a page to its first whole frame: the median of five tabs.

import { pathToFileURL } from "node:url";
import { LAPTOP, launch } from "./browser.js";

/** @returns {Promise<number>} */
function afterNextFrame() {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
}

const browser = await launch();
const times = [];
for (let run = 0; run < 5; run++) {
  const page = await browser.newPage({ viewport: LAPTOP });
  await page.goto(pathToFileURL(process.argv[2]).href);
  times.push(await page.evaluate(afterNextFrame));
  await page.waitForSelector("#assembly [aria-selected]", { timeout: 1000 });
  await page.close();
}
await browser.close();
console.log(times.sort((a, b) => a - b)[2] / 1000);
