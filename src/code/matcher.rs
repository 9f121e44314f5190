//! The two ways in which a wave's records get their instructions.

use std::sync::Arc;

use super::lookup::Lookup;
use super::saved::SavedCode;
use super::stitch::Stitcher;
use super::stream_code::StreamCode;
use super::walk_rules::WalkRules;
use crate::decode::Records;
use crate::model::{Cycles, Damage, Wave};

/// How the waves of a stream are matched to code.
#[derive(Clone)]
pub(crate) enum Matching {
    /// The records are from tokens, and are walked through the code.
    Walk(WalkRules),
    /// The records are from a decoded folder, and name their rows of this table.
    Rows(Arc<SavedCode>),
}

/// Matches one wave.
pub(crate) enum Matcher {
    Walk(Box<Stitcher>),
    Rows(Lookup),
}

impl Matcher {
    pub fn new(matching: &Matching, begin: Cycles) -> Self {
        match matching {
            Matching::Walk(rules) => Self::Walk(Box::new(Stitcher::new(*rules, begin))),
            Matching::Rows(saved) => Self::Rows(Lookup::new(saved.clone(), begin)),
        }
    }

    /// Takes the next part of the wave, and gives what is settled. `end` is the wave's end if this part is its last.
    pub fn push(&mut self, code: &mut StreamCode, mut part: Records, end: Option<Cycles>) -> Records {
        match self {
            Self::Walk(stitcher) => stitcher.push(code, part, end),
            Self::Rows(lookup) => {
                lookup.push(code, &mut part);
                part
            }
        }
    }

    /// What was wrong with the wave, once it has ended.
    pub fn damage(&self, code: &StreamCode, wave: &Wave) -> Option<Damage> {
        match self {
            Self::Walk(stitcher) => stitcher.damage(code, wave),
            Self::Rows(lookup) => lookup.damage(code, wave),
        }
    }

    /// Whether the wave was walked to the end of its kernel.
    pub fn is_whole(&self, code: &StreamCode) -> bool {
        matches!(self, Self::Walk(stitcher) if stitcher.is_whole(code))
    }
}
