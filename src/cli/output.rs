//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use clap::ValueEnum;
use tempfile::TempPath;

use crate::Failure;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// OTLP spans as protobuf
    Otlp,
    /// OTLP spans as JSON Lines
    OtlpJson,
}

impl Format {
    pub fn by_extension(path: &Path) -> Self {
        let has = |format: &Self| {
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(format.extension()))
        };
        [Self::Otlp, Self::OtlpJson].into_iter().find(has).unwrap_or(Self::Perfetto)
    }

    pub fn extension(self) -> &'static str {
        ["pftrace", "otlp", "jsonl"][self as usize]
    }

    /// The format of an existing file, if it is one that we write.
    pub fn of_file(path: &Path) -> Option<Self> {
        const FIELD_1: u8 = 0x0A;
        let mut file = File::open(path).ok()?;
        let (mut head, length) = (Vec::new(), file.metadata().ok()?.len());
        Read::take(&mut file, 1 << 22).read_to_end(&mut head).ok()?;
        if head.starts_with(br#"{"resourceSpans""#) {
            return Some(Self::OtlpJson);
        }
        // Both binary formats are a run of field 1. In OTLP, each of those starts with a field 1 again.
        let (mut rest, mut format) = (&head[..], None);
        while let [key, after_key @ ..] = rest {
            rest = after_key;
            let size = prost::decode_length_delimiter(&mut rest).ok().filter(|&size| *key == FIELD_1 && size > 0)?;
            format.get_or_insert(if rest.first() == Some(&FIELD_1) { Self::Otlp } else { Self::Perfetto });
            match rest.get(size..).filter(|next| next.len() > 8 || head.len() as u64 == length) {
                Some(next) => rest = next,
                None => return format.filter(|_| (head.len() as u64) < length),
            }
        }
        format
    }
}

/// Files being written, for Ctrl-C to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    const INTERRUPTED: i32 = 130;
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without the handler, an interrupted run leaves a hidden file; that is no reason not to run.
        let _ = ctrlc::set_handler(|| {
            let files = unfinished();
            files.iter().for_each(|path| _ = std::fs::remove_file(path));
            std::process::exit(INTERRUPTED);
        });
    });
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A trace on its way to `path`. Dropped unfinished, it leaves what was there before.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write>>,
    /// The file being written, and what it will replace.
    temporary: Option<(TempPath, PathBuf)>,
    written: u64,
}

impl Output {
    pub fn create(path: &Path, format: Format) -> Result<Self, Failure> {
        let failure = |error| cannot_write(path, error);
        let mut temporary = None;
        let writer: Box<dyn Write> = if path == Path::new("-") {
            if format != Format::OtlpJson && io::stdout().is_terminal() {
                return Err(Failure::Usage(
                    "the trace is binary, and standard output is a terminal; name a file or add a pipe".into(),
                ));
            }
            Box::new(io::stdout().lock())
        } else if path.is_dir() {
            return Err(Failure::Usage(format!("{} is a folder; name a file, or use --out-dir", path.display())));
        } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            Box::new(File::create(path).map_err(failure)?)
        } else {
            let target = path.canonicalize().unwrap_or_else(|_| path.into());
            let folder = target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let mut unfinished = unfinished();
            let created =
                tempfile::Builder::new().prefix(".sqtt2perfetto-").make_in(folder, |name| File::create_new(name));
            let (file, name) = created.map_err(failure)?.into_parts();
            unfinished.push(name.to_path_buf());
            temporary = Some((name, target));
            Box::new(file)
        };
        Ok(Self { path: path.into(), writer: BufWriter::with_capacity(1 << 16, writer), temporary, written: 0 })
    }

    /// Puts the file in place, and gives its size.
    pub fn finish(mut self) -> Result<u64, Failure> {
        self.flush().map_err(|error| cannot_write(&self.path, error))?;
        drop(self.writer);
        if let Some((temporary, target)) = self.temporary {
            unfinished().retain(|path| *path != *temporary);
            temporary.persist(target).map_err(|error| cannot_write(&self.path, error.error))?;
        }
        Ok(self.written)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).inspect(|&count| self.written += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub fn cannot_write(path: &Path, error: io::Error) -> Failure {
    let name = if path == Path::new("-") { "standard output".into() } else { path.display().to_string() };
    Failure::Failed(format!("cannot write {name}: {error}"))
}

/// A file name that no name from a capture can steer: no separators, no leading dot, and of bounded length.
pub fn file_stem(name: &str) -> String {
    const LONGEST: usize = 180;
    let safe: String = name.chars().map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
    let safe = safe.trim_start_matches(['.', '-']);
    if safe.is_empty() { "trace".into() } else { safe[..safe.floor_char_boundary(LONGEST)].into() }
}
