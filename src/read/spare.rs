//! Hands the buffers of a finished stream on to the next one of its run.
//!
//! Freed, they would go back to the system, and their pages be fetched anew. For eight streams of 4 MB, that is a tenth
//! of the time to decode them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::decode::{Records, StepOutput};

/// Its clones share their buffers.
#[derive(Clone, Default)]
pub(super) struct SpareBuffers(Arc<Mutex<Vec<Records>>>);

impl SpareBuffers {
    /// An output with no items, and with all buffers that are spare at the moment.
    pub fn take(&self) -> StepOutput {
        StepOutput { spare: std::mem::take(&mut self.lock()), ..StepOutput::default() }
    }

    /// Keeps no more buffers than one stream does.
    pub fn give_back(&self, output: &mut StepOutput) {
        let mut kept = self.lock();
        for buffers in output.spare.drain(..) {
            StepOutput::recycle(&mut kept, buffers);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Records>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Anchor;
    use crate::model::Address;

    #[test]
    fn buffers_come_back_empty_once_and_do_not_pile_up() {
        let spare = SpareBuffers::default();
        for _ in 0..1000 {
            let anchors = vec![Anchor { record: 7, address: Address::default() }];
            let used = Records { anchors, rows: vec![7; 100], ..Records::default() };
            spare.clone().give_back(&mut StepOutput { spare: vec![used], ..StepOutput::default() });
        }
        let taken = spare.take().spare;
        assert!((1..100).contains(&taken.len()));
        assert!(taken.iter().all(|buffers| buffers.rows.is_empty() && buffers.rows.capacity() >= 100));
        assert!(taken.iter().all(|buffers| buffers.anchors.is_empty()));
        assert!(spare.take().spare.is_empty());
    }
}
