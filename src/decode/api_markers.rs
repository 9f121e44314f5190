//! RGP markers: the words that graphics and compute drivers send through the two userdata registers.
//!
//! Layouts are from Mesa's `ac_sqtt.h` and AMD's `sqtt_rgp_annotations.h`.

use super::api_names;
use crate::model::{Api, ApiMarker, MarkerPhase, MarkerScope, printable};

mod kind {
    pub const EVENT: u32 = 0;
    pub const COMMAND_BUFFER_START: u32 = 1;
    pub const COMMAND_BUFFER_END: u32 = 2;
    pub const BARRIER_START: u32 = 3;
    pub const BARRIER_END: u32 = 4;
    pub const USER_EVENT: u32 = 5;
    pub const API_CALL: u32 = 6;
    pub const PRESENT: u32 = 8;
    pub const LAYOUT_TRANSITION: u32 = 9;
    pub const PIPELINE_BIND: u32 = 12;
}

const USER_POP: u32 = 1;
const USER_PUSH: u32 = 2;
/// Twice AMD's own limit.
const LONGEST_TEXT: u32 = 8192;

fn bits(word: u32, high: u32, low: u32) -> u32 {
    word >> low & ((1 << (high - low + 1)) - 1)
}

/// Collects one queue's words into markers.
#[derive(Default)]
pub(super) struct MarkerWords(Vec<u32>);

impl MarkerWords {
    pub fn reset(&mut self) {
        self.0.clear();
    }

    /// A marker starts on the first register and alternates. Returns its words once they are complete.
    pub fn push(&mut self, second_register: bool, word: u32) -> Option<Marker<'_>> {
        if length(&self.0) == Some(self.0.len()) || second_register != (self.0.len() % 2 == 1) {
            self.0.clear();
        }
        if second_register && self.0.is_empty() {
            return None;
        }
        self.0.push(word);
        match length(&self.0) {
            Some(length) if length == self.0.len() => return Some(Marker(&self.0)),
            Some(_) => {}
            None => self.0.clear(),
        }
        None
    }
}

/// The length in words of the marker that starts so, as far as it is known yet.
fn length(words: &[u32]) -> Option<usize> {
    let first = *words.first()?;
    Some(match first & 15 {
        kind::EVENT if first >> 31 == 1 => 6,
        kind::COMMAND_BUFFER_START => 4,
        kind::EVENT | kind::COMMAND_BUFFER_END | kind::PIPELINE_BIND => 3,
        kind::BARRIER_START | kind::BARRIER_END | kind::LAYOUT_TRANSITION => 2,
        kind::USER_EVENT if bits(first, 19, 12) == USER_POP => 1,
        kind::USER_EVENT => match words.get(1).copied().unwrap_or(0) {
            bytes @ ..=LONGEST_TEXT => 2 + bytes.div_ceil(4) as usize,
            _ => return None,
        },
        kind::API_CALL | kind::PRESENT => 1,
        _ => return None,
    })
}

/// The words of a whole marker.
pub(super) struct Marker<'a>(&'a [u32]);

impl Marker<'_> {
    /// The size of the dispatch that follows, if this marker gives it.
    pub fn workgroups(&self) -> Option<[u32; 3]> {
        (self.0[0] & 15 == kind::EVENT).then(|| self.0.get(3..)?.try_into().ok())?
    }

    pub fn describe(&self, queue: u8, api: Api) -> ApiMarker {
        use MarkerPhase::{Begin, End, Instant};
        use MarkerScope::{Call, CommandBuffer, User};
        let (words, first) = (self.0, self.0[0]);
        let mut details = Vec::new();
        let (scope, phase, name) = match first & 15 {
            kind::EVENT => {
                details.push(("command", words[2].to_string()));
                details.extend(self.workgroups().map(|[x, y, z]| ("workgroups", format!("{x}x{y}x{z}"))));
                (Call, Instant, api_names::event(api, bits(first, 30, 7)))
            }
            kind::COMMAND_BUFFER_START | kind::COMMAND_BUFFER_END => {
                let phase = if first & 15 == kind::COMMAND_BUFFER_START { Begin } else { End };
                (CommandBuffer, phase, format!("command buffer {}", bits(first, 26, 7)))
            }
            kind::BARRIER_START => {
                details.push(("reason", api_names::barrier_reason(words[1])));
                (Call, Begin, "barrier".into())
            }
            kind::BARRIER_END => {
                details.push(("actions", api_names::barrier_actions(first, words[1])));
                (Call, End, "barrier".into())
            }
            kind::USER_EVENT => {
                let text: Vec<u8> = words.iter().skip(2).flat_map(|word| word.to_le_bytes()).collect();
                let text = &text[..words.get(1).map_or(0, |&length| length as usize)];
                let phase = match bits(first, 19, 12) {
                    USER_POP => End,
                    USER_PUSH => Begin,
                    _ => Instant,
                };
                (User, phase, printable(String::from_utf8_lossy(text).trim_end_matches('\0')))
            }
            kind::API_CALL => {
                (Call, if bits(first, 27, 27) == 0 { Begin } else { End }, api_names::call(api, bits(first, 26, 7)))
            }
            kind::PRESENT => {
                details.push(("image", bits(first, 10, 7).to_string()));
                (Call, Instant, "present".into())
            }
            kind::LAYOUT_TRANSITION => {
                details.push(("operations", api_names::layout_operations(bits(first, 14, 7))));
                (Call, Instant, "layout transition".into())
            }
            _ => {
                details.push(("api_hash", format!("{:#010x}{:08x}", words[2], words[1])));
                (Call, Instant, format!("bind {} pipeline", ["graphics", "compute"][bits(first, 7, 7) as usize]))
            }
        };
        ApiMarker { queue, scope, phase, name, details }
    }
}
