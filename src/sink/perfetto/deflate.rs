//! Compresses a chunk with an encoder that its thread keeps.
//!
//! An encoder's state is one large aligned block. glibc before 2.38 seldom reuses such a block once it is freed, so a new
//! encoder for each chunk took 450 MB for 2,000 small captures.

use std::cell::Cell;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;

/// This is more than deflate's window, of which an encoder holds two.
const WINDOW_BYTES: usize = 1 << 17;
/// A guess, which saves growing the output.
const USUAL_COMPRESSION_RATIO: usize = 4;

thread_local! {
    static ENCODER: Cell<Option<(Compression, ZlibEncoder<Vec<u8>>)>> = const { Cell::new(None) };
}

pub(super) fn deflate(chunk: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut encoder = match ENCODER.take() {
        Some((kept_level, encoder)) if kept_level == level => encoder,
        _ => ZlibEncoder::new(Vec::new(), level),
    };
    // A search for a match may look past a short chunk's end. What an earlier chunk left there depends on the thread.
    if chunk.len() < WINDOW_BYTES {
        encoder.write_all(&[0; WINDOW_BYTES])?;
        encoder.reset(Vec::new())?;
    }
    encoder.get_mut().reserve(chunk.len() / USUAL_COMPRESSION_RATIO);
    encoder.write_all(chunk)?;
    let compressed = encoder.reset(Vec::new())?;
    ENCODER.set(Some((level, encoder)));
    Ok(compressed)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bytes of a small alphabet, so that there are many matches to choose from.
    fn noise(seed: u64, length: usize) -> Vec<u8> {
        let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        std::iter::successors(Some(seed), next).map(|state| (state >> 62) as u8).take(length).collect()
    }

    #[test]
    fn the_bytes_do_not_depend_on_earlier_chunks() {
        for (seed, level) in (0..40).zip([1, 2, 6, 9].into_iter().cycle().map(Compression::new)) {
            let chunk = noise(seed, if seed < 4 { WINDOW_BYTES + 77 } else { 50 * seed as usize });
            let after = |earlier: u64| {
                deflate(&noise(earlier, 3000), level).unwrap();
                deflate(&chunk, level).unwrap()
            };
            assert!(after(100) == after(200), "{seed}");
        }
    }
}
