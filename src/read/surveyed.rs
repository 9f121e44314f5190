//! A stream with what its quick scan found.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::options::Options;
use super::relay::{self, POISONED, Work, continue_if};
use crate::Result;
use crate::decode::{FramedStep, Launch, Setup, Stream, Survey, SurveyPass, guess_traced_cu};
use crate::input::{Capture, Recording};
use crate::model::{DispatchIndex, Generation, Warning};

/// How closely a stream is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    NotAtAll,
    Scan,
    WithVolumes,
}

pub(super) struct SurveyedStream {
    pub recording: Recording,
    /// The CU whose instructions a gfx9 stream holds. Later generations tell it in a token.
    pub traced_cu: u8,
    /// The survey is empty if nothing needs it.
    pub survey: Survey,
    /// The capture's dispatch for each of the survey's launches. It is empty until the streams have been matched.
    pub dispatches: Vec<DispatchIndex>,
}

impl SurveyedStream {
    /// Takes the streams that the filter keeps, and surveys them side by side.
    pub fn all(capture: &Capture, options: &Options, depth: Depth) -> Result<Vec<Self>> {
        let kept: Vec<_> = capture.streams.iter().filter(|stream| options.filter.keeps_se(stream.se())).collect();
        let has_spare_thread = rayon::current_num_threads() > kept.len();
        let survey = |stream| Self::new(stream, options, depth, has_spare_thread);
        let results: Vec<_> = kept.into_par_iter().with_max_len(1).map(survey).collect();
        // Collecting in a second step gives the first stream's error, whichever thread was first.
        results.into_iter().collect()
    }

    fn new(recording: &Recording, options: &Options, depth: Depth, has_spare_thread: bool) -> Result<Self> {
        let traced_cu = match recording.as_raw() {
            Some(stream) if stream.generation == Generation::Gfx9 => {
                stream.traced_cu.unwrap_or_else(|| guess_traced_cu(stream))
            }
            _ => 0,
        };
        let is_cancelled = || options.is_cancelled();
        let survey = match recording {
            _ if depth == Depth::NotAtAll => Survey::default(),
            Recording::Raw(stream) if depth == Depth::WithVolumes && has_spare_thread => {
                survey_in_relay(stream, traced_cu, options)?
            }
            Recording::Raw(stream) => {
                Survey::of_cancellable(stream, traced_cu, depth == Depth::WithVolumes, is_cancelled)?
            }
            Recording::Decoded(stream) => stream.survey(is_cancelled)?,
        };
        Ok(Self { recording: recording.clone(), traced_cu, survey, dispatches: Vec::new() })
    }

    pub fn warning(&self) -> Option<Warning> {
        let stream = self.recording.as_raw()?;
        let was_inferred = stream.generation == Generation::Gfx9 && stream.traced_cu.is_none();
        was_inferred.then_some(Warning::TracedCuInferred { se: stream.se, cu: self.traced_cu })
    }

    pub fn launches(&self) -> impl Iterator<Item = (DispatchIndex, &Launch)> {
        self.dispatches.iter().copied().zip(&self.survey.launches)
    }

    /// How to decode all its waves, and nothing that they do not need.
    pub fn plain_setup(&self) -> Setup {
        Setup { early_loads: self.survey.early_loads(), minor_events: false, ..Setup::whole(self.traced_cu) }
    }
}

/// Surveys a stream with its volumes, while another thread frames the next steps. On two cores, that makes a
/// conversion of a long gfx11 stream 3 to 8 % quicker. Many short streams take as long as without.
fn survey_in_relay(stream: &Stream, traced_cu: u8, options: &Options) -> Result<Survey> {
    let (mut framer, mut pass) = SurveyPass::begin(stream, traced_cu, true);
    let frame: Work<FramedStep> = Box::new(|step| Ok(continue_if(framer.step(&mut step.write().expect(POISONED)))));
    let count: Work<FramedStep> = Box::new(|step| {
        options.stop_if_cancelled()?;
        pass.take_step(&step.read().expect(POISONED))?;
        Ok(ControlFlow::Continue(()))
    });
    relay::run(vec![vec![frame], vec![count]])?;
    Ok(pass.finish())
}

/// The shortest range that holds all of `ranges`.
pub(super) fn hull<T: Ord + Copy>(ranges: impl Iterator<Item = Range<T>>) -> Option<Range<T>> {
    ranges.reduce(|all, range| all.start.min(range.start)..all.end.max(range.end))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::Error;
    use crate::input::InputOptions;
    use crate::token::unstable::{Assembler, Kind};

    #[test]
    fn a_survey_in_the_relay_can_be_cancelled() {
        let mut tokens = Assembler::new(Generation::Gfx12, 0, 0, &[]);
        tokens.at(1, Kind::WaveStart, &[]).at(9, Kind::WaveEnd, &[]);
        let capture = Capture::from_bytes("one wave", tokens.finish(), &InputOptions::default()).unwrap();
        let waves = |is_cancelled| {
            let options = Options { cancel: Some(Arc::new(AtomicBool::new(is_cancelled))), ..Options::default() };
            survey_in_relay(capture.streams[0].as_raw().unwrap(), 0, &options).map(|survey| survey.waves)
        };
        assert!(matches!([false, true].map(waves), [Ok(1), Err(Error::Cancelled)]));
    }
}
