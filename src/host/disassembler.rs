//! Finds and runs llvm-objdump. It is a child process, so that its crashes stay its own.

use std::io::{self, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::temporary::{InFolder, temporary_file};

/// The versions of LLVM whose programs are sought under names such as `llvm-objdump-22`.
const LLVM_VERSIONS: RangeInclusive<u32> = 14..=30;
const LONGEST_RUN: Duration = Duration::from_secs(30);
const POLLING_INTERVAL: Duration = Duration::from_millis(1);

/// The program that gives instructions their operands. Addresses, classes and mnemonics need none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disassembler {
    /// The llvm-objdump that the variable `LLVM_OBJDUMP` names. Without that variable, the first that knows the chip:
    /// ROCm's, and then those on the `PATH`, newest first.
    #[default]
    Search,
    /// This llvm-objdump, by its path or by its name on the `PATH`.
    Program(PathBuf),
    /// No process is started, and no warning says that operands are missing.
    Off,
}

impl Disassembler {
    /// The programs that exist, in the order in which to try them.
    pub(crate) fn programs(&self) -> Vec<PathBuf> {
        let names = match self {
            Self::Search => env::var_os("LLVM_OBJDUMP").map_or_else(usual_names, |name| vec![name.into()]),
            Self::Program(name) => vec![name.clone()],
            Self::Off => Vec::new(),
        };
        names.into_iter().filter_map(|name| which::which(name).ok()).collect()
    }
}

fn usual_names() -> Vec<PathBuf> {
    let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()));
    let mut names = vec![rocm.join("llvm/bin/llvm-objdump")];
    names.extend(LLVM_VERSIONS.rev().map(|version| PathBuf::from(format!("llvm-objdump-{version}"))));
    names.push("llvm-objdump".into());
    names
}

/// What a program printed.
pub(crate) struct Printout {
    pub text: String,
    /// Whether the program came to its end, rather than failing or running out of time.
    pub is_whole: bool,
}

/// Runs `program` on `elf`. That goes through standard input, as it may lie inside another file or be compressed.
pub(crate) fn run_disassembler(
    program: &Path,
    arguments: &[String],
    elf: &[u8],
    spool_folder: Option<&Path>,
) -> io::Result<Printout> {
    let mut input = temporary_file(spool_folder)?;
    InFolder::new(&input, spool_folder).write_all(elf)?;
    input.rewind()?;
    let mut output = temporary_file(spool_folder)?;
    let mut command = Command::new(program);
    command.args(arguments).arg("-").stdin(input).stdout(output.try_clone()?).stderr(Stdio::null());
    // A terminal sends Ctrl-C to the whole group. Python lives on after it, and would keep the death as the answer.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;

    let deadline = Instant::now() + LONGEST_RUN;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if Instant::now() > deadline {
            child.kill()?;
        }
        thread::sleep(POLLING_INTERVAL);
    };

    let mut printed = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut printed)?;
    Ok(Printout { text: String::from_utf8_lossy(&printed).into(), is_whole: status.success() })
}
