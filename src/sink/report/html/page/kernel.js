// The view of one kernel.

/** @import { Kernel } from "./data.js" */
import { CodeView } from "./code.js";
import { facts, html, section } from "./dom.js";
import { findingsSection } from "./findings.js";
import { ledgersSection } from "./ledgers.js";
import { closeUpFigure, lengthsFigure, residencyFigure } from "./pictures.js";

/**
 * @param {HTMLElement} main
 * @param {Kernel} kernel
 */
export function showKernel(main, kernel) {
  const code = kernel.code && new CodeView(kernel.code, kernel.causes);
  const notes = kernel.warnings.map((text) => ({ label: "Input", text }));
  const name =
    kernel.full_name && kernel.full_name !== kernel.name ? [{ label: "Full name", text: kernel.full_name }] : [];
  const { close_up: closeUp, lengths, residency } = kernel.pictures;
  const goTo = code && code.goToInstruction.bind(code);
  const ledgers = ledgersSection(kernel.ledgers);
  if (residency) ledgers.append(residencyFigure(residency, residency.cycles));
  const parts = [
    facts(kernel.capture),
    html("div", { class: "halves" }, [findingsSection(kernel, code), ledgers]),
    code?.element,
    closeUp && section("close-up", "Up close", "", [closeUpFigure(kernel, closeUp, closeUp.cycles, goTo)]),
    html("div", { class: "halves" }, [
      lengths && section("time", "Over time", "", [lengthsFigure(lengths, residency?.cycles ?? 0)]),
      section("facts", "Launch and limits", "", [facts([...name, ...kernel.facts, ...notes])]),
    ]),
    kernel.counters.length > 0 && countersSection(kernel),
  ];
  main.replaceChildren(html("div", {}, parts));
  code?.selectCostliest();
}

/** @param {Kernel} kernel */
function countersSection(kernel) {
  const rows = kernel.counters.map(([name, value, remark]) =>
    html("tr", {}, [
      html("th", { scope: "row" }, [name]),
      html("td", {}, [value]),
      html("td", { class: "about" }, [remark]),
    ]),
  );
  return section("counters", "Counters", "", [html("table", {}, rows)]);
}
