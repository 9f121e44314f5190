//! The two forms in which spans are written.

use prost::Message;

use super::json;
use crate::printable_json;
use crate::proto::otlp::TracesData;

/// How spans are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OtlpEncoding {
    /// In a file, one `TracesData` message.
    Protobuf,
    /// In a file, JSON Lines with one `TracesData` on each.
    Json,
}

impl OtlpEncoding {
    /// In both forms, the bytes of several batches may simply follow each other.
    pub(super) fn encode(self, batch: &TracesData) -> Vec<u8> {
        match self {
            Self::Protobuf => batch.encode_to_vec(),
            Self::Json => format!("{}\n", printable_json(&json::traces(batch).to_string())).into_bytes(),
        }
    }
}
