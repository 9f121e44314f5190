//! Cuts a wave into passes through the loops of its kernel.

use super::Observer;
use crate::code::{Listing, Loop, Site};
use crate::model::Cycles;

/// One pass through a loop.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Iteration<'a> {
    /// The loop.
    pub of: Loop<'a>,
    /// Counted from 0 each time the loop is entered.
    pub number: u64,
    /// How many loops lie around it.
    pub depth: usize,
    /// The start of its first instruction.
    pub start: Cycles,
}

#[derive(Clone, Copy)]
struct OpenLoop {
    head: usize,
    first_recorded: usize,
    number: u64,
    start: Cycles,
}

#[derive(Default)]
pub(super) struct LoopTracker {
    /// The function that the wave started in. Time in functions that it calls belongs to the caller's pass.
    function: Option<usize>,
    /// Outermost first.
    open: Vec<OpenLoop>,
}

const DEEPEST: usize = 32;

impl LoopTracker {
    /// The wave is at `site` from `time` on. Without a site, it is outside all loops.
    #[inline]
    pub fn step<O: Observer>(
        &mut self,
        site: Option<Site>,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        if site.is_some_and(|site| *self.function.get_or_insert(site.function_start()) != site.function_start()) {
            return;
        }
        let innermost = site.and_then(|site| site.innermost_loop());
        let unchanged = match (self.open.last(), innermost.zip(site)) {
            (None, None) => true,
            (Some(open), Some((innermost, site))) => {
                open.head == innermost.head().index() && open.first_recorded != site.index()
            }
            _ => false,
        };
        if !unchanged {
            self.change(innermost, site.map(|site| site.index()), time, listing, observer, wave);
        }
    }

    fn change<O: Observer>(
        &mut self,
        innermost: Option<Loop>,
        site: Option<usize>,
        time: Cycles,
        listing: &Listing,
        observer: &mut O,
        wave: &mut O::Wave,
    ) {
        let mut around: Vec<_> = std::iter::successors(innermost, Loop::parent).take(DEEPEST).collect();
        around.reverse();
        let kept = self.open.iter().zip(&around).take_while(|(open, now)| open.head == now.head().index()).count();
        let iteration = |open: OpenLoop, depth| {
            let of = listing.site_at(open.head)?.innermost_loop()?;
            Some(Iteration { of, number: open.number, depth, start: open.start })
        };
        while self.open.len() > kept {
            if let Some(ended) = self.open.pop().and_then(|open| iteration(open, self.open.len())) {
                observer.end_iteration(wave, &ended, time, true);
            }
        }
        let mut begun = kept;
        if let Some(open) = self.open.last_mut().filter(|open| Some(open.first_recorded) == site) {
            begun -= 1;
            iteration(*open, begun).inspect(|ended| observer.end_iteration(wave, ended, time, false));
            (open.number, open.start) = (open.number + 1, time);
        }
        let entered = |of: &Loop| OpenLoop {
            head: of.head().index(),
            first_recorded: of.first_recorded(),
            number: 0,
            start: time,
        };
        self.open.extend(around[kept..].iter().map(entered));
        for (depth, &open) in self.open.iter().enumerate().skip(begun) {
            iteration(open, depth).inspect(|begun| observer.begin_iteration(wave, begun));
        }
    }
}
