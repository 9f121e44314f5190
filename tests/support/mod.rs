//! What the tests share: generated streams, containers around them, and ways to run the program and read its output.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod annotated;
pub mod archives;
pub mod by_hand;
pub mod containers;
pub mod decoded;
pub mod emit;
pub mod laws;
pub mod random;
pub mod shared;
pub mod simulate;
pub mod trace;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use sqtt2perfetto::Generation;
use tempfile::TempDir;

/// One chip of each generation, for which `golden/kernels` has code.
pub const CHIPS: [&str; 5] = ["gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"];

pub fn generation(chip: &str) -> Generation {
    chip.parse().unwrap()
}

pub fn golden(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(path)
}

pub fn read(path: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub fn sample() -> String {
    golden("sample").to_str().unwrap().into()
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub struct Ran {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let (out, err) =
            (String::from_utf8_lossy(&output.stdout).into(), String::from_utf8_lossy(&output.stderr).into());
        Self { status: output.status.code().unwrap_or(-1), bytes: output.stdout, out, err }
    }

    /// Checks the exit status, and that standard error has each of `phrases`.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.err);
        phrases.iter().for_each(|phrase| assert!(self.err.contains(phrase), "no {phrase:?} in: {}", self.err));
        assert!(!self.err.contains("panicked"), "{}", self.err);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.expect(0, &[])
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The rows of a dump that are of one kind, without that column.
    pub fn rows(&self, kind: &str) -> Vec<Vec<&str>> {
        self.out
            .lines()
            .filter_map(|line| Some(line.strip_prefix(kind)?.strip_prefix('\t')?.split('\t').collect()))
            .collect()
    }
}

/// A scratch folder in which the program runs.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_sample(subfolder: &str) -> Self {
        let folder = Self::new();
        folder.add_sample(subfolder);
        folder
    }

    pub fn add_sample(&self, subfolder: &str) {
        for file in golden("sample").read_dir().unwrap().flatten() {
            self.write(&format!("{subfolder}/{}", file.file_name().display()), read(file.path()));
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // Written by another process, or a fork in a parallel test could hold it open and make it unrunnable.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        assert!(
            std::process::Command::new("install")
                .args(["-m755", "script.txt", name])
                .current_dir(self.path(""))
                .status()
                .unwrap()
                .success()
        );
        self.path(name)
    }

    pub fn names(&self, subfolder: &str) -> Vec<String> {
        let mut names: Vec<_> = self
            .path(subfolder)
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().file_name().display().to_string())
            .collect();
        names.sort();
        names
    }

    /// The program, with no disassembler and no OpenTelemetry settings from outside.
    pub fn process(&self, arguments: &str) -> std::process::Command {
        #[cfg(unix)]
        stop_ignoring_interrupts();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sqtt2perfetto"));
        command
            .current_dir(self.path(""))
            .env_clear()
            .env("LLVM_OBJDUMP", "none")
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.args(arguments.split_whitespace().map(|argument| argument.replace("SAMPLE", &sample())));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::from_std(self.process(arguments));
        command.timeout(std::time::Duration::from_secs(300));
        command
    }

    /// `SAMPLE` among the arguments stands for the sample's folder.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn convert(&self, arguments: &str) -> trace::Trace {
        trace::Trace::parse(&self.run(&format!("{arguments} -o -")).ok().bytes)
    }
}

/// A script's background job ignores SIGINT, and so would the programs that it starts. A handler is not inherited.
#[cfg(unix)]
fn stop_ignoring_interrupts() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let always = std::sync::Arc::new(true.into());
        signal_hook::flag::register_conditional_default(libc::SIGINT, always).unwrap();
    });
}

/// SplitMix64, so that a seed gives the same stream with every version of every crate.
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.next() % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    /// `bytes` cut short, or with a few of them changed.
    pub fn damage(&mut self, bytes: &[u8], cut: bool) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        let length = bytes.len() as u64;
        if cut {
            bytes.truncate(self.below(length) as usize);
        } else {
            (0..=self.below(16)).for_each(|_| bytes[self.below(length) as usize] ^= 1 + self.below(255) as u8);
        }
        bytes
    }
}
