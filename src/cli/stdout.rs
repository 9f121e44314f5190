//! What goes to standard output: the results that a user may pipe on.

use std::io::{self, BufWriter, Write};

use crate::cli::outcome::Failure;
use crate::{Error, printable_json};

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).map_err(Error::Output)?;
    out.flush().map_err(Error::Output)?;
    Ok(())
}

pub fn print_json(value: &serde_json::Value) -> Result<(), Failure> {
    print(|out| writeln!(out, "{}", printable_json(&format!("{value:#}"))))
}
