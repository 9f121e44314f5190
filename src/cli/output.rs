//! Output files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use crate::cli::format::{Content, Format};
use crate::cli::outcome::Failure;
use crate::cli::replacement::Replacement;

const BYTES_PER_WRITE: usize = 1 << 16;

/// A file on its way to a path. Dropped unfinished, it leaves what was there before.
pub struct Output {
    writer: BufWriter<Box<dyn Write + Send>>,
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
            return Ok(Self::new(io::stdout(), None));
        }
        if path.is_dir() {
            return Err(Failure::Usage(format!("{} is a folder; name a file, or use --out-dir", path.display())));
        }
        Self::of_path(path).map_err(|error| Failure::cannot_write(path, &error))
    }

    fn of_path(path: &Path) -> io::Result<Self> {
        // The shell has opened that file, and chosen whether to keep what it held.
        if names_a_descriptor(path) {
            return Ok(Self::new(File::options().append(true).open(path)?, None));
        }
        let is_pipe_or_device = path.metadata().is_ok_and(|existing| !existing.is_file());
        if is_pipe_or_device {
            return Ok(Self::new(File::create(path)?, None));
        }
        let (file, replacement) = Replacement::create(path)?;
        Ok(Self::new(file, Some(replacement)))
    }

    fn new(writer: impl Write + Send + 'static, replacement: Option<Replacement>) -> Self {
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

fn names_a_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
}

/// Refuses a path that was not named with `-o`, if it holds anything but a trace in this format. Otherwise
/// `sqtt2perfetto *.att` with two matches would destroy the second.
pub fn keep_other_files(path: &Path, format: Format) -> Result<(), Failure> {
    let is_file = path != Path::new("-") && !names_a_descriptor(path);
    let has_contents = is_file && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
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
    path.is_file() && crate::open(path).is_ok()
}

/// A file name that no name from a capture can steer: no separators, no leading dot, and of bounded length.
pub fn file_stem(name: &str) -> String {
    const LONGEST: usize = 180;
    let is_safe = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.');
    let replaced = name.replace(|letter| !is_safe(letter), "_");
    let stem = replaced.trim_start_matches(['.', '-']);
    if stem.is_empty() { "trace".into() } else { stem[..stem.floor_char_boundary(LONGEST)].into() }
}
