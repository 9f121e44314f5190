//! The `sqtt2perfetto` program. Its code is in the library, so that the Python package can hold it too.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(sqtt2perfetto::cli::main(std::env::args_os().collect()))
}
