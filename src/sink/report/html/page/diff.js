// The view of what an edit changed in one kernel.

/** @import { Diff, Kernel, Side, Statement, Table } from "./data.js" */
import { button, facts, grouped, html, largest, section, setHeat, span } from "./dom.js";
import { ledgerBar } from "./ledgers.js";
import { List } from "./list.js";
import { closeUpFigure, residencyFigure } from "./pictures.js";

const SIDES = ["Before", "After"];
const SIGNS = { kept: "", moved: "↕", removed: "−", added: "+" };
const FINDINGS_SHOWN = 3;

/**
 * @param {HTMLElement} main
 * @param {Diff} diff
 * @param {Kernel[]} kernels
 * @param {(kernel: number) => void} open
 */
export function showDiff(main, diff, kernels, open) {
  const versions = diff.sides.map((side) => (side.kernel === null ? null : kernels[side.kernel]));
  const longest = largest(versions.map((kernel) => kernel?.pictures.residency?.cycles ?? 0));
  const columns = diff.sides.map((side, number) => sideColumn(SIDES[number], side, versions[number], longest, open));
  const edit = diff.rows.length > 0 ? editView(diff) : null;
  const parts = [
    facts(diff.story),
    section("changes", "What changed", "", [html("div", { class: "tables" }, diff.tables.map(changeTable))]),
    section("versions", "Both versions", "", [html("div", { class: "halves" }, columns), ...closeUps(versions)]),
    edit?.element,
  ];
  main.replaceChildren(html("div", {}, parts));
  edit?.start();
}

/** @param {Table} table */
function changeTable(table) {
  const headings = [table.title, "before", "after", "change"].map((text) => html("th", { scope: "col" }, [text]));
  const rows = table.rows.map((row) => {
    const verdict = row.is_worse === null ? "" : row.is_worse ? "worse" : "better";
    return html("tr", {}, [
      html("th", { scope: "row" }, [row.name]),
      html("td", {}, [row.before]),
      html("td", {}, [row.after]),
      html("td", { class: row.is_noise ? "noise" : verdict }, [row.is_noise ? `${row.change} noise` : row.change]),
    ]);
  });
  return html("table", {}, [html("thead", {}, [html("tr", {}, headings)]), html("tbody", {}, rows)]);
}

/**
 * @param {string} title
 * @param {Side} side
 * @param {Kernel | null} kernel
 * @param {number} longest The longer of the two dispatches.
 * @param {(kernel: number) => void} open
 */
function sideColumn(title, side, kernel, longest, open) {
  const position = side.kernel;
  const findings = side.findings.slice(0, FINDINGS_SHOWN).map((finding) => html("li", {}, [`${finding.title}.`]));
  const whole =
    position === null
      ? html("p", { class: "about" }, ["This is a saved report, which has no pictures."])
      : html("p", {}, [button("Open its whole report", () => open(position))]);
  return html("div", { class: "side" }, [
    html("h3", {}, [`${title}: ${side.name}`]),
    html("ol", {}, findings),
    whole,
    kernel?.ledgers[0] && ledgerBar(kernel.ledgers[0]),
    kernel?.pictures.residency && residencyFigure(kernel.pictures.residency, longest),
  ]);
}

/** @param {(Kernel | null)[]} versions */
function closeUps(versions) {
  const longest = largest(versions.map((kernel) => kernel?.pictures.close_up?.cycles ?? 0));
  return versions.map((kernel, number) => {
    const closeUp = kernel?.pictures.close_up;
    return (
      kernel &&
      closeUp &&
      closeUpFigure(kernel, { ...closeUp, title: `${SIDES[number]}. ${closeUp.title}` }, longest, null)
    );
  });
}

/** @param {Diff} diff */
function editView(diff) {
  const most = largest(diff.rows.flatMap(([, before, after]) => [before?.[2] ?? 0, after?.[2] ?? 0])) || 1;
  const rows = diff.rows.map(([fate, ...sides]) =>
    html(
      "div",
      { class: "pair", "data-fate": fate },
      sides.map((statement) => statementCells(SIGNS[fate], statement, most)),
    ),
  );
  const list = new List("edit", "Instructions before and after", rows, new Map());
  list.onChoice((position) => list.moveTo(position));

  // A compiler moves many instructions with any edit, so those count only if nothing else has changed.
  const isEdited = diff.rows.some(([fate]) => fate === "added" || fate === "removed");
  const isChange = diff.rows.map(([fate]) => fate !== "kept" && (fate !== "moved" || !isEdited));
  const firstOfChanges = [...diff.rows.keys()].filter((at) => isChange[at] && !isChange[at - 1]);
  const next = () => list.moveTo(firstOfChanges.find((at) => at > list.current) ?? firstOfChanges[0]);
  const headings = SIDES.map((side) =>
    html("div", { class: "row columns" }, [
      span("sign", ""),
      span("share", "cycles"),
      span("address", "address"),
      span("instruction", side),
    ]),
  );
  const about =
    "The instructions that ran, with their cycles for one wave: − removed, + added, ↕ moved. A bar marks loops.";
  const element = section("code", "The edit", about, [
    firstOfChanges.length > 0 && html("div", { class: "toolbar" }, [button("Next change", next)]),
    html("div", { class: "panes" }, [
      html("div", { class: "pane" }, [html("div", { class: "pair" }, headings), list.element]),
    ]),
  ]);
  const isInLoop = (/** @type {number} */ at) => (diff.rows[at][1] ?? diff.rows[at][2])?.[3];
  return { element, start: () => list.moveTo(firstOfChanges.find(isInLoop) ?? firstOfChanges[0] ?? 0) };
}

/**
 * @param {string} sign
 * @param {Statement | null} statement
 * @param {number} most
 */
function statementCells(sign, statement, most) {
  if (!statement) return html("div", { class: "row absent" });
  const [address, text, cycles, isInLoop] = statement;
  const cells = [
    span("sign", sign),
    span("share", grouped(cycles)),
    span("address", address),
    span("instruction", text),
  ];
  const row = html("div", { class: "row", "data-depth": Number(isInLoop), title: text }, cells);
  setHeat(row, cycles / most);
  return row;
}
