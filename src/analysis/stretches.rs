//! A wave's life, cut where its cause changes.

use std::ops::Range;
use std::sync::Arc;

use super::observations::Activity;
use crate::code::{Listing, Site};
use crate::model::Cycles;

/// A part of a wave's life that has one cause. A wave's stretches follow each other without a gap or an overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stretch {
    /// When it began and ended.
    pub span: Range<Cycles>,
    /// What the wave was doing.
    pub activity: Activity,
}

impl Stretch {
    /// Its length.
    #[inline]
    pub fn cycles(&self) -> Cycles {
        self.span.end - self.span.start
    }
}

/// A stretch in a list, where it begins at the end of the one before it.
#[derive(Clone, Copy)]
pub(super) struct QueuedStretch {
    pub end: Cycles,
    pub activity: Activity,
}

/// The stretches of one part of a wave, which its SIMD's pipes and its workgroup both need. Sharing them makes a
/// conversion 2 % quicker.
pub(super) type SharedStretches = Arc<Vec<QueuedStretch>>;

/// Stretches of one wave that follow each other.
#[derive(Clone, Copy)]
pub struct Stretches<'a> {
    pub(super) start: Cycles,
    pub(super) queued: &'a [QueuedStretch],
    pub(super) listing: &'a Listing,
}

impl<'a> Stretches<'a> {
    /// The time that they fill.
    pub fn span(&self) -> Range<Cycles> {
        self.start..self.queued.last().map_or(self.start, |last| last.end)
    }

    /// Each of them in turn.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Stretch> + use<'a> {
        let mut start = self.start;
        self.queued.iter().map(move |&QueuedStretch { end, activity }| Stretch {
            span: std::mem::replace(&mut start, end)..end,
            activity,
        })
    }

    /// The instruction whose turn one of them belongs to, if that is known.
    pub fn site_of(&self, stretch: &Stretch) -> Option<Site<'a>> {
        self.listing.site_at(stretch.activity.site()?)
    }
}
