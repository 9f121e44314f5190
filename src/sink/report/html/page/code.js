// Source and assembly side by side. Choosing or pointing at a row of either marks its rows in the other.

/** @import { Code, Instruction, Measure } from "./data.js" */
import { button, grouped, html, largest, percent, section, setHeat, span } from "./dom.js";
import { List, addHeading } from "./list.js";

/** @type {Record<Measure, string>} */
const WHOLES = { exposed: "the main pipe's time", total: "wave time", critical: "the critical path" };
/** @type {Measure[]} */
const MEASURES = ["exposed", "total", "critical"];

export class CodeView {
  /** @type {Measure} */
  #measure = "exposed";
  #details = html("div", { id: "details", "aria-live": "polite" });

  /**
   * @param {Code} code
   * @param {Record<string, string>} causes
   */
  constructor(code, causes) {
    this.code = code;
    this.causes = causes;
    this.lineNames = code.files.flatMap((file) => file.lines.map(([number]) => `${fileName(file.path)}:${number}`));
    /** @type {number[][]} The instructions of each line, with those that are inlined into it. */
    this.instructionsOf = this.lineNames.map(() => []);
    code.instructions.forEach((instruction, position) => {
      new Set(instruction.lines).forEach((line) => this.instructionsOf[line].push(position));
    });

    this.source = sourceList(code);
    this.assembly = assemblyList(code);
    this.source.onChoice((line) => this.selectLine(line));
    this.assembly.onChoice((position) => this.selectInstruction(position));
    this.source.onHover((line) => this.assembly.mark("data-linked", line === null ? [] : this.instructionsOf[line]));
    this.assembly.onHover((at) => this.source.mark("data-linked", at === null ? [] : code.instructions[at].lines));

    const hasSource = this.lineNames.length > 0;
    const about = hasSource
      ? "Choose a row on either side to see it on the other. A source line includes what is inlined into it."
      : "The code has no source lines. A build with debug information would show them beside it.";
    const panes = [
      hasSource && pane(["share", "line", "source"], this.source),
      pane(["share", "cycles", "address", "instruction", "main cause"], this.assembly),
    ];
    this.element = section("code", "Code", about, [
      this.#toolbar(),
      html("div", { class: code.files.some((file) => file.has_text) ? "panes" : "panes without-text" }, panes),
      this.#details,
    ]);
    this.#showMeasure();
  }

  /** @param {number} position */
  selectInstruction(position) {
    const instruction = this.code.instructions[position];
    this.assembly.mark("aria-selected", [position]);
    this.assembly.moveTo(position);
    this.source.mark("aria-selected", instruction.lines);
    const ownLine = instruction.lines.at(-1);
    if (ownLine !== undefined) this.source.moveTo(ownLine);

    const { run } = instruction;
    const each = instruction.depth > 0 ? "pass" : "wave";
    const figures = run
      ? `${grouped(run.total / run.per)} cycles a ${each}, ${grouped(run.exposed / run.per)} of them exposed, mostly ` +
        `${this.causes[run.cause]}${run.remark && "; "}${run.remark}.`
      : "It has no record in the trace.";
    this.#details.replaceChildren(
      html("code", {}, [`${instruction.address}  ${instruction.text}`]),
      html("p", {}, [
        `${figures} `,
        ...(run?.related ?? []).map((other) => this.instructionButton(other)),
        ...instruction.lines.map((line) => this.lineButton(line)),
      ]),
    );
  }

  /** @param {number} line */
  selectLine(line) {
    const positions = this.instructionsOf[line];
    this.source.mark("aria-selected", [line]);
    this.source.moveTo(line);
    this.assembly.mark("aria-selected", positions);
    const ranked = this.#ranked(positions);
    if (ranked.length > 0) this.assembly.moveTo(ranked[0]);

    const share = percent(this.#sum(positions) / (this.code.wholes[this.#measure] || 1));
    const count = positions.length === 1 ? "1 instruction has" : `${grouped(positions.length)} instructions have`;
    const summary =
      ranked.length > 0 ? `Its ${count} ${share} of ${WHOLES[this.#measure]}. ` : "It has no instructions.";
    const costliest = ranked.slice(0, 4).map((position) => this.instructionButton(position));
    this.#details.replaceChildren(html("code", {}, [this.lineNames[line]]), html("p", {}, [summary, ...costliest]));
  }

  /** Selects the costliest instruction, or else the next after the current one in that order. */
  selectCostliest(goesOn = false) {
    const ranked = this.#ranked([...this.code.instructions.keys()]);
    this.selectInstruction(ranked[goesOn ? (ranked.indexOf(this.assembly.current) + 1) % ranked.length : 0]);
  }

  /** @param {number} position */
  goToInstruction(position) {
    this.#reveal(this.assembly);
    this.selectInstruction(position);
  }

  /** @param {number} line */
  goToLine(line) {
    this.#reveal(this.source);
    this.selectLine(line);
  }

  /** @param {number} position */
  instructionButton(position) {
    const { address, text } = this.code.instructions[position];
    return button(`${address} ${text.split(" ")[0]}`, () => this.goToInstruction(position));
  }

  /** @param {number} line */
  lineButton(line) {
    return button(this.lineNames[line], () => this.goToLine(line));
  }

  /** @param {List} list */
  #reveal(list) {
    this.element.scrollIntoView();
    list.element.focus({ preventScroll: true });
  }

  /** @param {number[]} positions */
  #sum(positions) {
    return positions.reduce((sum, position) => sum + (this.code.instructions[position].run?.[this.#measure] ?? 0), 0);
  }

  /** @param {number[]} positions */
  #ranked(positions) {
    return positions.toSorted((a, b) => this.#sum([b]) - this.#sum([a]));
  }

  #toolbar() {
    const choices = MEASURES.map((measure) => {
      const input = html("input", { type: "radio", name: "measure", value: measure });
      input.checked = measure === this.#measure;
      input.disabled = this.code.wholes[measure] === null;
      input.addEventListener("change", () => {
        this.#measure = measure;
        this.#showMeasure();
      });
      const title = input.disabled ? "The trace does not tell this." : `Shares of ${WHOLES[measure]}`;
      return html("label", { title }, [input, measure]);
    });
    return html("div", { class: "toolbar" }, [
      html("div", { role: "radiogroup", "aria-label": "Cycles to show" }, choices),
      button("Next costliest", () => this.selectCostliest(true)),
      span("about", "Cycles are all those of one wave: in a loop for one pass, and elsewhere for its life."),
    ]);
  }

  #showMeasure() {
    const whole = this.code.wholes[this.#measure] || 1;
    const costs = this.code.instructions.map((_, position) => this.#sum([position]));
    showShares(this.assembly, costs, whole);
    showShares(
      this.source,
      this.instructionsOf.map((positions) => this.#sum(positions)),
      whole,
    );
    this.element.querySelectorAll(".columns .share").forEach((heading) => (heading.textContent = this.#measure));
  }
}

/**
 * @param {List} list
 * @param {number[]} costs
 * @param {number} whole
 */
function showShares(list, costs, whole) {
  const most = largest(costs) || 1;
  list.rows.forEach((row, position) => {
    const share = costs[position] / whole;
    row.children[0].textContent = share >= 0.0005 ? percent(share) : "";
    setHeat(row, costs[position] / most);
  });
}

/**
 * @param {string[]} columns
 * @param {List} list
 */
function pane(columns, list) {
  const headings = html(
    "div",
    { class: "row columns" },
    columns.map((name) => span(name.replace(" ", "-"), name)),
  );
  return html("div", { class: `pane of-${list.element.id}` }, [headings, list.element]);
}

/** @param {string} path */
function fileName(path) {
  return path.split(/[/\\]/).at(-1);
}

/** @param {Code} code */
function sourceList(code) {
  /** @type {HTMLElement[]} */
  const rows = [];
  const headings = new Map();
  for (const file of code.files) {
    addHeading(
      headings,
      rows.length,
      "file",
      `${fileName(file.path)}${file.has_text ? "" : " (its text was not found)"}`,
    );
    file.lines.forEach(([number, text], position) => {
      const followsGap = file.has_text && position > 0 && file.lines[position - 1][0] + 1 < number;
      if (followsGap) addHeading(headings, rows.length, "gap", "⋯");
      const cells = [span("share", ""), span("line", String(number)), span("source", text ?? "")];
      rows.push(html("div", { class: "row", title: text?.trim() ?? file.path }, cells));
    });
  }
  return new List("source", "Source lines", rows, headings);
}

/** @param {Code} code */
function assemblyList(code) {
  const headings = new Map();
  code.instructions.forEach((instruction, position) => {
    if (instruction.function) addHeading(headings, position, "file", instruction.function);
  });
  code.loops.forEach((loop) => addHeading(headings, loop.first, "loop", loop.heading));
  code.instructions.forEach((instruction, position) => {
    if (instruction.label) addHeading(headings, position, "label", `${instruction.label}:`);
  });
  return new List("assembly", "Instructions", code.instructions.map(instructionRow), headings);
}

/** @param {Instruction} instruction */
function instructionRow({ address, text, depth, run }) {
  const cause = html("span", { class: "main-cause", "data-key": run?.cause ?? "" }, [run?.cause]);
  const cells = [
    span("share", ""),
    span("cycles", run ? grouped(run.total / run.per) : ""),
    span("address", address),
    span("instruction", text),
    cause,
  ];
  return html("div", { class: run ? "row" : "row unseen", "data-depth": Math.min(depth, 3) }, cells);
}
