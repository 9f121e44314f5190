//! Output that must wait for its turn.

use std::io::{self, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

/// Bytes kept in memory while they are few, and then in a temporary file that has no name.
pub(super) struct Spool(BufWriter<SpooledTempFile>);

impl Spool {
    pub fn new() -> Self {
        Self(BufWriter::new(SpooledTempFile::new(1 << 20)))
    }

    pub fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        let mut file = self.0.into_inner()?;
        file.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(1 << 16, file), out).map(drop)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let explained = |error: io::Error| {
            let folder = std::env::temp_dir();
            io::Error::new(
                error.kind(),
                format!("{error}, in the temporary folder {}; set TMPDIR to another", folder.display()),
            )
        };
        self.0.write(bytes).map_err(explained)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
