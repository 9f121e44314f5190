//! Collects the items of a stream's next batch, and counts what goes out.

use std::path::PathBuf;
use std::sync::Arc;

use super::batch::OwnedItem;
use crate::decode::{self, Records};
use crate::model::{Cures, Damage, DamageReport, Event, EventKind, StreamInfo, Wave};

/// The totals of one stream, after the filters.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StreamSummary {
    /// The waves on all CUs.
    pub waves: u64,
    /// The waves that have instruction records.
    pub waves_with_instructions: u64,
    /// The instruction records.
    pub instructions: u64,
    /// Those of them that were matched to code.
    pub instructions_with_address: u64,
    /// The words that waves sent with `s_ttracedata`.
    pub shader_data_words: u64,
    /// What was damaged or lost.
    pub damage: Vec<DamageReport>,
}

pub(super) struct Outbox {
    pub items: Vec<OwnedItem>,
    pub summary: StreamSummary,
    /// The buffers that hold nothing to lend.
    spare: Vec<Records>,
    path: PathBuf,
    se: u32,
    cures: Cures,
}

impl Outbox {
    pub fn new(stream: &StreamInfo, cures: Cures) -> Self {
        let summary = StreamSummary::default();
        Self { items: Vec::new(), summary, spare: Vec::new(), path: stream.path.clone(), se: stream.se, cures }
    }

    #[inline(always)]
    pub fn push_event(&mut self, event: Event) {
        match &event.kind {
            EventKind::WaveStart(_) => self.summary.waves += 1,
            EventKind::ShaderData(_) => self.summary.shader_data_words += 1,
            EventKind::Damage(damage) => self.note_damage(damage, &event),
            _ => {}
        }
        self.items.push(OwnedItem::Event(event));
    }

    #[cold]
    fn note_damage(&mut self, damage: &Damage, event: &Event) {
        self.summary.damage.push(DamageReport {
            path: damage.file().unwrap_or(&self.path).into(),
            se: self.se,
            offset: event.offset,
            time: event.time,
            damage: damage.clone(),
            cure: (self.cures.damage)(damage),
        });
    }

    /// Records that were not stitched have no addresses, and looking for some would cost a pass over them.
    pub fn push_records(&mut self, wave: &Arc<Wave>, part: Records, was_stitched: bool) {
        if part.instructions.is_empty() && part.states.is_empty() {
            return self.discard(part);
        }
        self.summary.instructions += part.instructions.len() as u64;
        if was_stitched {
            let with_address = part.instructions.iter().filter(|record| record.has_address());
            self.summary.instructions_with_address += with_address.count() as u64;
        }
        self.items.push(OwnedItem::Records(wave.clone(), Box::new(part)));
    }

    pub fn discard(&mut self, part: Records) {
        self.spare.push(part);
    }

    /// Empties the outbox, and gives its buffers to `decoded` for the decoder to fill again.
    pub fn return_buffers(&mut self, decoded: &mut decode::StepOutput) {
        recycle(&mut self.items, decoded);
        for part in self.spare.drain(..) {
            decode::StepOutput::recycle(&mut decoded.spare, part);
        }
    }
}

/// Empties `items`, and gives their buffers to `decoded`.
pub(super) fn recycle(items: &mut Vec<OwnedItem>, decoded: &mut decode::StepOutput) {
    for item in items.iter_mut() {
        if let OwnedItem::Records(_, part) = item {
            decode::StepOutput::recycle(&mut decoded.spare, std::mem::take(part.as_mut()));
        }
    }
    items.clear();
}
