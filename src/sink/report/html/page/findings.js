// The findings, each of which leads to its instructions and lines.

/** @import { Finding, Kernel } from "./data.js" */
/** @import { CodeView } from "./code.js" */
import { html, section, span } from "./dom.js";

/** The others are folded, so that the code stays near. One without a ceiling is not, since it may be the largest. */
const OPEN_FINDINGS = 3;

/**
 * @param {Kernel} kernel
 * @param {CodeView | null} code
 */
export function findingsSection(kernel, code) {
  if (kernel.findings.length === 0) {
    return section("findings", "What to change", "There are no findings.", []);
  }
  const items = kernel.findings.map((finding, rank) =>
    findingItem(finding, rank < OPEN_FINDINGS || !finding.label, code),
  );
  return section("findings", "What to change", kernel.about_findings, [html("ol", {}, items)]);
}

/**
 * @param {Finding} finding
 * @param {boolean} isOpen
 * @param {CodeView | null} code
 */
function findingItem(finding, isOpen, code) {
  const places = code
    ? [
        ...finding.instructions.map((at) => code.instructionButton(at)),
        ...finding.lines.map((at) => code.lineButton(at)),
      ]
    : [];
  const body = html("div", { class: "body" }, [
    html("p", { class: "about" }, [unbroken(finding.evidence)]),
    html("p", {}, [html("b", {}, ["Try: "]), finding.advice]),
    places.length > 0 && html("p", {}, places),
  ]);
  const title = html("button", { type: "button", class: "title" }, [unbroken(`${finding.title}.`)]);
  const fold = html("button", { type: "button", class: "fold", "aria-label": "Evidence and advice" });
  /** @param {boolean} opens */
  const setOpen = (opens) => {
    body.hidden = !opens;
    fold.ariaExpanded = String(opens);
  };
  setOpen(isOpen);
  fold.addEventListener("click", () => setOpen(Boolean(body.hidden)));
  title.addEventListener("click", () => {
    setOpen(true);
    if (code && finding.instructions.length > 0) {
      code.goToInstruction(finding.instructions[0]);
    } else {
      // A finding without an instruction is about the launch.
      document.querySelector("#ledgers figure")?.scrollIntoView({ block: "nearest" });
    }
  });
  return html("li", { class: "finding" }, [span("ceiling", finding.label), title, fold, body]);
}

/**
 * No line may end between a figure and its percent sign.
 * @param {string} text
 */
function unbroken(text) {
  return text.replaceAll(" %", "\u00a0%");
}
