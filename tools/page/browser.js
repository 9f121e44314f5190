// Opens pages in the Chromium that $CHROMIUM names, or else in that on the PATH.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const LAPTOP = { width: 1366, height: 768 };

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}
