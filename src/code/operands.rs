//! The full text of instructions, from llvm-objdump. It runs as a child process, so its crashes stay its own.

use std::collections::HashMap;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::function::Function;
use super::object::CodeObject;
use crate::model::printable;

const LONGEST_RUN: Duration = Duration::from_secs(30);

/// Newest first, since a disassembler must be as new as the chip.
static OBJDUMPS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    if let Some(chosen) = std::env::var_os("LLVM_OBJDUMP") {
        return which::which(chosen).into_iter().collect();
    }
    let rocm = PathBuf::from(std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("llvm/bin/llvm-objdump");
    let versioned = (14..=30).rev().map(|version| format!("llvm-objdump-{version}").into());
    [rocm]
        .into_iter()
        .chain(versioned)
        .chain(["llvm-objdump".into()])
        .filter_map(|name| which::which(name).ok())
        .collect()
});

/// Keeps `texts` only if nearly all of them agree with the built-in mnemonics. Otherwise they are of another build,
/// or from a disassembler that does not know the chip.
pub(super) fn checked(function: &Function, texts: Vec<Option<String>>) -> Option<Vec<Option<String>>> {
    let agrees = |(op, text): (&super::op::Op, &Option<String>)| {
        Some(text.as_ref()?.starts_with(op.mnemonic.split(' ').next().unwrap_or_default()))
    };
    let verdicts: Vec<_> = function.ops.iter().zip(&texts).filter_map(agrees).collect();
    let agreeing = verdicts.iter().filter(|&&agrees| agrees).count();
    (agreeing > 0 && agreeing * 10 >= verdicts.len() * 9).then_some(texts)
}

/// The text of each instruction, or why there is none.
pub(super) fn disassemble(
    object: &CodeObject,
    function: &Function,
    wave64: bool,
) -> Result<Vec<Option<String>>, &'static str> {
    let with = |objdump: &PathBuf| {
        let mut lines = run(objdump, object, function, wave64).ok()?;
        checked(function, function.ops.iter().map(|op| lines.remove(&(op.address, op.bytes.into()))).collect())
    };
    OBJDUMPS.iter().find_map(with).ok_or(match OBJDUMPS.is_empty() {
        true => "instructions are named without operands; install llvm-objdump, or name one in LLVM_OBJDUMP, to see them",
        false => "instructions are named without operands, because llvm-objdump failed or is too old for this chip; name a newer one in LLVM_OBJDUMP",
    })
}

/// Text by address and length.
fn run(
    objdump: &Path,
    object: &CodeObject,
    function: &Function,
    wave64: bool,
) -> io::Result<HashMap<(u64, usize), String>> {
    // The object may lie inside another file or be compressed, so it goes through standard input.
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(&object.bytes)?;
    input.rewind()?;
    let addresses = function.addresses();
    let mut child = Command::new(objdump)
        .args([
            "-d",
            "-z",
            &format!("--start-address={}", addresses.start),
            &format!("--stop-address={}", addresses.end),
        ])
        .args(object.chip.map(|chip| format!("--mcpu={}", chip.name)))
        .args(wave64.then_some("--mattr=+wavefrontsize64"))
        .arg("-")
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    let deadline = Instant::now() + LONGEST_RUN;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let mut listing = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut listing)?;
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(instruction).collect())
}

/// Reads `TEXT // ADDRESS: WORDS`.
fn instruction(line: &str) -> Option<((u64, usize), String)> {
    let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
    let (address, words) = comment.split_once(':')?;
    let words = words.split_whitespace().take_while(|word| word.len() == 8 && u32::from_str_radix(word, 16).is_ok());
    let key = (u64::from_str_radix(address.trim(), 16).ok()?, 4 * words.count());
    (!text.starts_with('.')).then(|| (key, printable(text.trim())))
}
