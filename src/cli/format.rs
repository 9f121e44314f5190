//! The formats of traces, and how to tell them apart.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use clap::ValueEnum;

/// The key of a protobuf field that has the number 1 and a length.
const FIELD_1: u8 = 0x0A;
/// This much of a file is looked at to find its format.
const HEAD_BYTES: u64 = 4 << 20;
/// The key and the length of a field in our outputs take no more than this.
const FIELD_START_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// OTLP spans as protobuf
    Otlp,
    /// OTLP spans as JSON Lines
    OtlpJson,
}

/// Whether an output may go to a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    Binary,
}

impl Format {
    pub fn by_extension(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        let named = Self::value_variants().iter().find(|format| extension.eq_ignore_ascii_case(format.extension()));
        named.copied().unwrap_or(Self::Perfetto)
    }

    pub fn content(self) -> Content {
        match self {
            Self::OtlpJson => Content::Text,
            Self::Perfetto | Self::Otlp => Content::Binary,
        }
    }

    pub fn is_otlp(self) -> bool {
        match self {
            Self::Otlp | Self::OtlpJson => true,
            Self::Perfetto => false,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Perfetto => "pftrace",
            Self::Otlp => "otlp",
            Self::OtlpJson => "jsonl",
        }
    }

    /// The format of an existing file, if it is one that we write.
    pub fn of_file(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        if head.starts_with(br#"{"resourceSpans""#) {
            return Some(Self::OtlpJson);
        }

        // Both binary formats are a run of field 1. In OTLP, each of those starts with a field 1 again.
        let file_goes_on = (head.len() as u64) < length;
        if !is_run_of_field_1(&head, file_goes_on) {
            return None;
        }
        let (_, first_contents) = split_field_start(&head)?;
        Some(if first_contents.starts_with(&[FIELD_1]) { Self::Otlp } else { Self::Perfetto })
    }
}

/// If the file goes on after `head`, the last field there may be incomplete.
fn is_run_of_field_1(head: &[u8], file_goes_on: bool) -> bool {
    let mut rest = head;
    while !rest.is_empty() {
        let Some((size, contents)) = split_field_start(rest) else { return false };
        let Some(after_field) = contents.get(size..) else { return file_goes_on };
        if file_goes_on && after_field.len() <= FIELD_START_BYTES {
            break;
        }
        rest = after_field;
    }
    true
}

/// The size of the field 1 that starts `bytes`, and all that follows that size. An empty field does not count.
fn split_field_start(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let mut rest = bytes.strip_prefix(&[FIELD_1])?;
    let size = prost::decode_length_delimiter(&mut rest).ok()?;
    if size == 0 { None } else { Some((size, rest)) }
}
