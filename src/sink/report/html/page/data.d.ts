// The JSON that the Rust files one folder up put into the page.

export interface Page {
  kernels: Kernel[];
  diffs: Diff[];
  notes: string[];
}

export interface Row {
  label: string;
  text: string;
}

export interface Kernel {
  name: string;
  full_name: string | null;
  version: string | null;
  origin: string;
  cycles: number;
  capture: Row[];
  warnings: string[];
  about_findings: string;
  findings: Finding[];
  ledgers: Ledger[];
  facts: Row[];
  /** The name for people of each cause. */
  causes: Record<string, string>;
  code: Code | null;
  pictures: { close_up: CloseUp | null; lengths: Lengths | null; residency: Residency | null };
  counters: [name: string, value: string, remark: string][];
}

export interface Finding {
  label: string;
  title: string;
  evidence: string;
  advice: string;
  instructions: number[];
  lines: number[];
}

export interface Ledger {
  title: string;
  about: string;
  parts: { name: string; key: string; cycles: number }[];
}

export type Measure = "total" | "exposed" | "critical";

/** An instruction is named by its position in `instructions`, and a source line by its position over all `files`. */
export interface Code {
  wholes: Record<Measure, number | null>;
  files: { path: string; has_text: boolean; lines: [number: number, text: string | null][] }[];
  loops: { first: number; heading: string }[];
  instructions: Instruction[];
}

export interface Instruction {
  address: string;
  text: string;
  /** Its innermost line comes first, and the kernel's own last. */
  lines: number[];
  depth: number;
  label?: string;
  function?: string;
  /** The sums are over `per` passes, or outside loops over so many waves. */
  run?: Record<Measure, number> & { per: number; cause: string; remark: string; related: number[] };
}

export interface Picture {
  title: string;
  about: string;
}

/** The key is a cause, or `busy` on the pipe. */
export type Bar = [start: number, end: number, key: string, instruction: number | null];

export interface CloseUp extends Picture {
  cycles: number;
  spell: [start: number, end: number];
  lanes: { name: string; bars: Bar[] }[];
}

export interface Lengths extends Picture {
  points: [start: number, cycles: number][];
}

export interface Residency extends Picture {
  cycles: number;
  rows: [se: number, cu: number, shades: string][];
}

export type Statement = [address: string, text: string, cycles: number, isInLoop: boolean];

export interface Side {
  name: string;
  /** Its position in the page's kernels, unless it is from a saved report. */
  kernel: number | null;
  findings: { title: string }[];
}

export interface Table {
  title: string;
  rows: { name: string; before: string; after: string; change: string; is_noise: boolean; is_worse: boolean | null }[];
}

export interface Diff {
  name: string;
  origin: string;
  sides: Side[];
  story: Row[];
  tables: Table[];
  rows: [fate: "kept" | "moved" | "removed" | "added", before: Statement | null, after: Statement | null][];
}
