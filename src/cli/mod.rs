//! The `sqtt2perfetto` program. It uses only the library's public API, which `tests/outside` proves.
#![allow(unreachable_patterns, reason = "outside the crate, the library's enums are open to additions")]
#![allow(clippy::field_reassign_with_default, reason = "outside the crate, the options have no struct literal")]

mod annotate;
mod args;
mod batch;
mod check;
mod convert;
mod cures;
mod demo;
mod dump;
#[doc(hidden)]
pub mod embedded;
mod export;
mod format;
mod help;
mod info;
mod inputs;
mod interrupt;
mod messages;
mod names;
mod open;
mod outcome;
mod output;
mod record;
mod remarks;
mod replacement;
mod report;
mod server;
mod stdout;
mod table_writer;
mod writer;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use outcome::{DONE, Failure, Outcome};

/// Converts AMD GPU thread traces (SQTT, ATT) to Perfetto timelines and OTLP spans.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true,
    subcommand_negates_reqs = true,
    override_usage = "sqtt2perfetto [OPTIONS] INPUT [OUTPUT]\n       \
        sqtt2perfetto [OPTIONS] INPUT... -o OUTPUT\n       \
        sqtt2perfetto [OPTIONS] INPUT... --out-dir DIR\n       \
        sqtt2perfetto COMMAND ..."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    convert: convert::Convert,
}

#[derive(Subcommand)]
enum Command {
    /// List captures, shader engines, dispatches and code objects, without decoding waves
    Info(info::Info),
    /// Decode everything, write nothing, and say whether the capture is sound
    Check(check::Check),
    /// Say what to change in each kernel and where its cycles go, or what an edit changed
    Report(report::Report),
    /// Print the assembly or the source, with the cycles beside each line
    Annotate(annotate::Annotate),
    /// Write instructions, waves, code and more as tables, for DuckDB, Polars or pandas
    Export(export::Export),
    /// Print the records, or the raw tokens, as text
    Dump(dump::Dump),
    /// Convert if need be, and show the trace in ui.perfetto.dev
    Open(open::Open),
    /// Run a program under rocprofv3 --att, then convert
    Record(record::Record),
    /// Write a trace of a synthetic sample
    Demo(demo::Demo),
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

fn command() -> clap::Command {
    help::with_examples(Cli::command())
}

fn parse(mut arguments: Vec<OsString>) -> Cli {
    loop {
        let matches = command().get_matches_from(&arguments);
        let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        match &cli.command {
            Some(Command::Record(record)) if record.split_joined_option(&mut arguments) => {}
            _ => return cli,
        }
    }
}

fn run(cli: Cli) -> Outcome {
    match cli.command {
        None => cli.convert.run(),
        Some(Command::Info(command)) => command.run(),
        Some(Command::Check(command)) => command.run(),
        Some(Command::Report(command)) => command.run(),
        Some(Command::Annotate(command)) => command.run(),
        Some(Command::Export(command)) => command.run(),
        Some(Command::Dump(command)) => command.run(),
        Some(Command::Open(command)) => command.run(),
        Some(Command::Record(command)) => command.run(),
        Some(Command::Demo(command)) => command.run(),
        Some(Command::Completions { shell }) => print_completions(shell),
        Some(Command::Man) => print_manual(),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if it cannot write, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), env!("CARGO_PKG_NAME"), &mut script);
    stdout::print(|out| out.write_all(&script))?;
    Ok(DONE)
}

fn print_manual() -> Outcome {
    stdout::print(|out| clap_mangen::Man::new(command()).render(out))?;
    Ok(DONE)
}

/// Runs the program, and gives its exit status. The first argument is its name.
///
/// The process must be the program's alone: this starts rayon's global pool, handles signals, and may exit.
pub fn main(arguments: Vec<OsString>) -> u8 {
    interrupt::own_process();
    run(parse(arguments)).unwrap_or_else(Failure::report)
}
