//! The examples of each command, and the layout of the help that puts them and the command's own options first.

use clap::Command;

const EXIT_STATUS: &str = "\
Exit status: 0 done, 1 failed, 2 wrong usage, 3 damage (with --strict or check), 4 a --fail-if holds.";

const LAYOUT: &str = "{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}";

const OVERVIEW: &str = "
  sqtt2perfetto demo                          write a trace of a synthetic sample
  sqtt2perfetto capture/ out.pftrace          convert what rocprofv3 --att left in a folder
  sqtt2perfetto open frame.rgp                convert an RGP file and show it in ui.perfetto.dev
  sqtt2perfetto report capture/               say what to change, and what that can buy
  sqtt2perfetto report capture/ --html r.html the same with code and pictures, as one web page
  sqtt2perfetto report --diff old/ new/       say what an edit changed
  sqtt2perfetto annotate capture/             list the assembly with its cycles and its source
  sqtt2perfetto export capture/ --out-dir t/  write tables for DuckDB, Polars or pandas
  sqtt2perfetto runs/ --out-dir traces/       one trace for each capture
  sqtt2perfetto record -- python train.py     capture, then convert
  sqtt2perfetto capture/ --otlp-endpoint http://localhost:4318";

const EXAMPLES: [(&str, &str); 9] = [
    (
        "info",
        "
  sqtt2perfetto info capture/                 what is in it, and the numbers for --dispatch",
    ),
    (
        "check",
        "
  sqtt2perfetto check runs/                   exit with status 3 if any capture is damaged",
    ),
    (
        "report",
        "
  sqtt2perfetto report capture/               findings and ledgers, on one screen for each kernel
  sqtt2perfetto report capture/ --html r.html one web page to read, or to send to a colleague
  sqtt2perfetto report capture/ --json --top 5
  sqtt2perfetto report --diff old/ new/       what an edit changed
  sqtt2perfetto report capture/ --json > main.json
  sqtt2perfetto report --diff main.json new/ --markdown --fail-if 'dispatch_cycles>+3%'",
    ),
    (
        "annotate",
        "
  sqtt2perfetto annotate capture/ | less      every instruction, with its source between
  sqtt2perfetto annotate capture/ --loop 1    one loop, with the cycles of one pass
  sqtt2perfetto annotate capture/ --by-source the source, with the cycles of each line",
    ),
    (
        "export",
        "
  sqtt2perfetto export runs/ --out-dir t/     every table of every capture, as Parquet
  sqtt2perfetto export capture/ --out-dir t/ --tables code,findings --format csv
  duckdb -c \"SELECT class, sum(stall) FROM 't/instructions/*.parquet' GROUP BY class\"",
    ),
    (
        "dump",
        "
  sqtt2perfetto dump capture/ --se 0 --simd 0 the records of one SIMD
  sqtt2perfetto dump --tokens stream.att      the tokens as the hardware wrote them",
    ),
    (
        "open",
        "
  sqtt2perfetto open capture/                 convert, and show it in the browser
  sqtt2perfetto open out.pftrace              show a trace that is already there",
    ),
    (
        "record",
        "
  sqtt2perfetto record -- python train.py
  sqtt2perfetto record -o gemm.pftrace --kernel-include-regex gemm -- ./bench",
    ),
    (
        "demo",
        "
  sqtt2perfetto demo                          then drop the file on ui.perfetto.dev",
    ),
];

pub fn with_examples(program: Command) -> Command {
    let with = |command: Command, examples| command.help_template(LAYOUT).before_help(format!("Examples:{examples}"));
    let program = with(program, OVERVIEW).after_help(EXIT_STATUS);
    EXAMPLES
        .into_iter()
        .fold(program, |program, (name, examples)| program.mut_subcommand(name, |each| with(each, examples)))
}
