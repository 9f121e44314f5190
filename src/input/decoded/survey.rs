//! The survey of a decoded folder's shader engine, from its occupancy and its clock samples.

use std::sync::Arc;

use super::events::Events;
use super::rows::cycles;
use super::stream::DecodedStream;
use crate::decode::{Survey, Surveyor};
use crate::error::{Error, Result};
use crate::model::{Cycles, DispatchOrigin};

impl DecodedStream {
    /// `is_cancelled` ends the survey with [`Error::Cancelled`].
    pub fn survey(self: &Arc<Self>, is_cancelled: impl Fn() -> bool) -> Result<Survey> {
        let mut surveyor = Surveyor::new(self.generation);
        let mut events = Events::new(self, &[]);
        let mut end = self.listed.waves.iter().filter_map(|wave| cycles(wave.end.0)).max().unwrap_or_default();
        while let Some(event) = events.next_until(Cycles::MAX) {
            if is_cancelled() {
                return Err(Error::Cancelled);
            }
            end = end.max(event.time);
            surveyor.event(&event, self.traced);
            surveyor.check_limit().map_err(|problem| Error::input(&self.folder, problem))?;
        }

        let has_running_waves = surveyor.has_running_waves();
        let mut survey = Survey {
            traced: self.traced.unwrap_or_default(),
            traced_is_unknown: self.traced.is_none(),
            has_instructions: !self.listed.waves.is_empty(),
            ..surveyor.finish(end, has_running_waves)
        };
        for launch in &mut survey.launches {
            launch.kernel_name = match launch.dispatch.origin {
                DispatchOrigin::Waves { kernel } => self.kernels.name(kernel).map(str::to_owned),
                _ => None,
            };
        }
        Ok(survey)
    }
}
