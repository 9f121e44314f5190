//! Holds data that must wait for its turn.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use tempfile::{SpooledData, SpooledTempFile};

use super::bytes::Bytes;
use super::temporary::{InFolder, chosen};

/// Holds a stream's output until the streams before it are done: in memory while it is small, and then in a
/// temporary file.
pub struct Spool {
    /// What was written before each [`Self::set_aside`].
    earlier: Vec<Bytes>,
    writer: BufWriter<InFolder<SpooledTempFile>>,
}

impl Spool {
    const BYTES_IN_MEMORY: usize = 1 << 20;
    const BYTES_PER_COPY: usize = 1 << 20;

    /// An empty spool whose file will lie in `spool_folder`, or else in the system's folder for temporary files.
    pub fn new(spool_folder: Option<&Path>) -> Self {
        let folder = chosen(spool_folder);
        let writer = SpooledTempFile::new_in(Self::BYTES_IN_MEMORY, &folder);
        Self { earlier: Vec::new(), writer: BufWriter::new(InFolder { writer, folder }) }
    }

    /// Closes its file and keeps the contents, so that any number of spools can wait without a descriptor each.
    pub fn set_aside(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        let InFolder { writer, folder } = self.writer.get_mut();
        let full = std::mem::replace(writer, SpooledTempFile::new_in(Self::BYTES_IN_MEMORY, folder));
        self.earlier.push(match full.into_inner() {
            SpooledData::InMemory(cursor) => cursor.into_inner().into(),
            SpooledData::OnDisk(file) => Bytes::map(&file)?,
        });
        Ok(())
    }

    /// Writes all that it holds to `out`.
    pub fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        for piece in self.into_pieces()? {
            out.write_all(&piece)?;
            piece.forget();
        }
        Ok(())
    }

    /// Gives back all that it holds, for a caller that takes it in parts.
    pub fn into_reader(self) -> io::Result<impl Read> {
        Ok(Reader { current: io::Cursor::new(Vec::new().into()), rest: self.into_pieces()? })
    }

    /// The pieces are small, so that each can leave the memory once it has been read.
    fn into_pieces(mut self) -> io::Result<impl Iterator<Item = Bytes>> {
        self.set_aside()?;
        Ok(self.earlier.into_iter().flat_map(|bytes| {
            let starts = (0..bytes.len()).step_by(Self::BYTES_PER_COPY);
            starts.map(move |start| bytes.part(start as u64, Self::BYTES_PER_COPY as u64))
        }))
    }
}

struct Reader<I> {
    current: io::Cursor<Bytes>,
    rest: I,
}

impl<I: Iterator<Item = Bytes>> Read for Reader<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.current.position() == self.current.get_ref().len() as u64;
        if is_used_up && let Some(next) = self.rest.next() {
            self.current.get_ref().forget();
            self.current = io::Cursor::new(next);
        }
        self.current.read(buffer)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
