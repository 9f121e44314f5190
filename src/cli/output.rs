//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tempfile::TempPath;

use crate::format::{Content, Format};
use crate::outcome::{Failure, INTERRUPTED};

const BYTES_PER_WRITE: usize = 1 << 16;

/// The files that are being written, for Ctrl-C to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove_unfinished_on_interrupt() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // Without the handler, an interrupted run leaves a hidden file; that is no reason not to run.
        let _ = ctrlc::set_handler(|| {
            // The lock is held until the exit, so that no other thread starts a file.
            let paths = unfinished();
            for path in paths.iter() {
                let _ = std::fs::remove_file(path);
            }
            std::process::exit(INTERRUPTED.into());
        });
    });
}

/// A hidden file that takes the place of `target` once it is whole. Dropping it removes it.
struct Replacement {
    hidden: TempPath,
    target: PathBuf,
}

impl Replacement {
    fn create(path: &Path) -> io::Result<(File, Self)> {
        // If the path is a link, the link stays and the file behind it is replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = match target.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        };
        remove_unfinished_on_interrupt();
        // An interrupt must not come between making the file and listing it.
        let mut unfinished = unfinished();
        // `create_new` gives the usual permissions, where a temporary file's are its owner's alone.
        let created = tempfile::Builder::new().prefix(".sqtt2perfetto-").make_in(folder, |name| File::create_new(name));
        let (file, hidden) = created?.into_parts();
        unfinished.push(hidden.to_path_buf());
        Ok((file, Self { hidden, target }))
    }

    fn put_in_place(self) -> io::Result<()> {
        unfinished().retain(|path| *path != *self.hidden);
        self.hidden.persist(self.target).map_err(|failed| failed.error)
    }
}

/// A file on its way to a path. Dropped unfinished, it leaves what was there before.
pub struct Output {
    writer: BufWriter<Box<dyn Write>>,
    /// Standard output, pipes and devices are written directly, and have none.
    replacement: Option<Replacement>,
    bytes_written: u64,
}

impl Output {
    pub fn create(path: &Path, content: Content) -> Result<Self, Failure> {
        if path == Path::new("-") {
            if content == Content::Binary && io::stdout().is_terminal() {
                return Err(Failure::Usage(
                    "the output is binary, and standard output is a terminal; name a file or add a pipe".into(),
                ));
            }
            return Ok(Self::new(io::stdout().lock(), None));
        }
        if path.is_dir() {
            return Err(Failure::Usage(format!("{} is a folder; name a file, or use --out-dir", path.display())));
        }
        Self::of_path(path).map_err(|error| Failure::cannot_write(path, &error))
    }

    fn of_path(path: &Path) -> io::Result<Self> {
        let is_pipe_or_device = path.metadata().is_ok_and(|existing| !existing.is_file());
        if is_pipe_or_device {
            return Ok(Self::new(File::create(path)?, None));
        }
        let (file, replacement) = Replacement::create(path)?;
        Ok(Self::new(file, Some(replacement)))
    }

    fn new(writer: impl Write + 'static, replacement: Option<Replacement>) -> Self {
        Self { writer: BufWriter::with_capacity(BYTES_PER_WRITE, Box::new(writer)), replacement, bytes_written: 0 }
    }

    /// Puts the file in place, and gives its size.
    pub fn finish(mut self) -> io::Result<u64> {
        self.writer.flush()?;
        // Windows renames no file that is open.
        drop(self.writer);
        if let Some(replacement) = self.replacement {
            replacement.put_in_place()?;
        }
        Ok(self.bytes_written)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer.write(bytes)?;
        self.bytes_written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Refuses a path that was not named with `-o`, if it holds anything but a trace in this format. Otherwise
/// `sqtt2perfetto *.att` with two matches would destroy the second.
pub fn keep_other_files(path: &Path, format: Format) -> Result<(), Failure> {
    let has_contents = path != Path::new("-") && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if path.is_dir() || (has_contents && Format::of_file(path) != Some(format)) {
        return Err(Failure::Usage(format!(
            "{} exists and is not a trace in this format, so it is not taken for the output. For several inputs add \
             -o OUTPUT or --out-dir DIR; to overwrite a file, name it with -o",
            path.display()
        )));
    }
    Ok(())
}

/// Refuses an output that is one of these files, under whatever name.
pub fn keep_inputs(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(), Failure> {
    let Ok(real_path) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|file| file.as_ref().canonicalize().is_ok_and(|file| file == real_path)) {
        return Err(Failure::Usage(format!("{} is an input, and will not be overwritten", real_path.display())));
    }
    Ok(())
}

/// Whether there is a file that can be opened as a capture.
pub fn is_capture(path: &Path) -> bool {
    path.is_file() && sqtt2perfetto::open(path).is_ok()
}

/// A file name that no name from a capture can steer: no separators, no leading dot, and of bounded length.
pub fn file_stem(name: &str) -> String {
    const LONGEST: usize = 180;
    let is_safe = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.');
    let replaced = name.replace(|letter| !is_safe(letter), "_");
    let stem = replaced.trim_start_matches(['.', '-']);
    if stem.is_empty() { "trace".into() } else { stem[..stem.floor_char_boundary(LONGEST)].into() }
}
