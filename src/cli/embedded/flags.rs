//! Parses flags without a command line.

use std::ffi::OsString;

use clap::{Args, Command};

use crate::cli::outcome::Failure;

pub fn parse<A: Args>(flags: impl IntoIterator<Item = OsString>) -> Result<A, Failure> {
    let command = A::augment_args(Command::new("").no_binary_name(true).disable_help_flag(true));
    command.try_get_matches_from(flags).and_then(|matches| A::from_arg_matches(&matches)).map_err(|error| {
        // After an empty line come hints that are for a shell.
        let text = error.to_string();
        let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Failure::Usage(Vec::from_iter(problem.lines().map(str::trim)).join(" "))
    })
}
