//! What the units of a SIMD work on, judged over all its resident waves.
//!
//! Waves arrive in batches and out of step, so their changes are collected, and swept in order of time as far as the
//! watermark allows.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::matrix_idle::{Gap, IdleCause};
use super::{Executed, Observer};
use crate::code::{Listing, Site};
use crate::model::{Category, Class, Cycles, Occupant, Wave, WaveId};

/// A unit of a SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Pipe {
    /// MFMA and WMMA.
    Matrix,
    /// Other vector ALU instructions.
    Vector,
    /// Scalar ALU and scalar memory.
    Scalar,
    /// The local data share.
    Lds,
    /// Vector memory.
    Memory,
}

impl Pipe {
    pub(crate) const ALL: [Self; 5] = [Self::Matrix, Self::Vector, Self::Scalar, Self::Lds, Self::Memory];

    /// The value of the `pipe` argument, and its key in the report.
    pub fn name(self) -> &'static str {
        ["matrix", "vector", "scalar", "lds", "memory"][self as usize]
    }
}

/// A stretch of time on one SIMD.
#[derive(Clone)]
#[non_exhaustive]
pub struct PipeEvent<'a> {
    /// The wave that started on the SIMD most recently. The stretch is booked to its kernel.
    pub owner: &'a Occupant,
    /// When.
    pub span: Range<Cycles>,
    /// What.
    pub kind: PipeEventKind<'a>,
}

/// The kinds of [`PipeEvent`].
#[derive(Clone)]
#[non_exhaustive]
pub enum PipeEventKind<'a> {
    /// A unit worked on instructions. Lengths are modelled.
    #[non_exhaustive]
    Busy {
        /// The unit.
        pipe: Pipe,
        /// The first of the instructions. On the matrix pipe they all have its mnemonic.
        first: Site<'a>,
        /// How many there were.
        instructions: u64,
        /// The cycles within the stretch in which it worked. On the matrix pipe that is all of them.
        cycles: Cycles,
    },
    /// The matrix unit was idle, in a kernel that has matrix instructions.
    MatrixIdle(IdleCause),
    /// A matrix instruction ran whose length the model does not know. Idle time is not judged after it.
    Unmodelled(Site<'a>),
    /// A dispatch's time on the SIMD, from its first wave's start to its last one's end.
    Analysed,
}

#[derive(Clone, Copy)]
enum Change {
    Arrive(WaveId),
    /// A wave goes from one cause to another. It comes from and leaves for [`IdleCause::NoWave`].
    Status(IdleCause, IdleCause),
    /// No cycles means that they are unknown.
    Work {
        pipe: Pipe,
        cycles: u16,
        site: u32,
    },
}

/// Turns one wave's records into changes.
pub(super) struct WavePipes {
    status: IdleCause,
    /// Its changes so far reach up to here.
    cursor: Cycles,
    /// On gfx10 and gfx11, a barrier's wait shows only as the gap after it.
    after_barrier: bool,
}

impl WavePipes {
    pub fn new(wave: &Wave) -> Self {
        Self { status: IdleCause::NoWave, cursor: wave.begin, after_barrier: false }
    }

    /// `first` is the instruction of the batch's first record.
    pub fn announce(&mut self, simd: &mut SimdPipes, wave: &Wave, first: Option<Site>) {
        if self.status == IdleCause::NoWave {
            if let Some(first) = first {
                simd.arriving
                    .insert(wave.id, Owner { occupant: wave.occupant.clone(), judged: first.function_has_matrix() });
                simd.changes.push((wave.begin, Change::Arrive(wave.id)));
            }
            self.enter(simd, IdleCause::OtherWork, wave.begin);
        }
    }

    #[inline]
    fn enter(&mut self, simd: &mut SimdPipes, status: IdleCause, time: Cycles) {
        if status != self.status {
            self.cursor = self.cursor.max(time);
            simd.changes.push((self.cursor, Change::Status(std::mem::replace(&mut self.status, status), status)));
        }
    }

    #[inline]
    pub fn step(&mut self, simd: &mut SimdPipes, executed: &Executed, site: Site) {
        let record = executed.record;
        let immediate = record.category == Category::Immed;
        if std::mem::take(&mut self.after_barrier) {
            let released = if immediate && executed.blocked_by.is_none() { record.issued } else { record.start };
            self.enter(simd, IdleCause::OtherWork, released);
        }
        match executed.blocked_by {
            Some(IdleCause::Barrier) => {
                self.enter(simd, IdleCause::Barrier, record.start);
                self.after_barrier = true;
            }
            Some(cause) => self.held(simd, cause, record.start..record.end()),
            None if record.stall.0 > 0 && !immediate => {
                self.held(simd, IdleCause::Stalled, record.issued - record.stall..record.issued)
            }
            None => {}
        }
        let pipe = match site.class() {
            _ if immediate => return,
            _ if record.matrix => Pipe::Matrix,
            Class::Matrix => Pipe::Matrix,
            Class::Valu => Pipe::Vector,
            Class::Salu | Class::Smem => Pipe::Scalar,
            Class::Lds => Pipe::Lds,
            Class::Vmem => Pipe::Memory,
            _ => return,
        };
        let issue_cycles = record.duration - record.stall;
        let cycles = match pipe {
            Pipe::Matrix => site.matrix_cycles(record).unwrap_or_default(),
            _ => issue_cycles.max(Cycles(1)),
        };
        let start = match record.executed() {
            // A vector unit reports the last cycle of all but transcendentals, which take 4.
            Some(last) if pipe <= Pipe::Vector && issue_cycles != Cycles(4) => {
                (last + Cycles(1) - cycles).max(record.issued)
            }
            executed => executed.unwrap_or(record.issued),
        };
        simd.changes.push((
            start,
            Change::Work { pipe, cycles: cycles.0.min(u16::MAX.into()) as u16, site: site.index() as u32 },
        ));
    }

    #[inline]
    fn held(&mut self, simd: &mut SimdPipes, cause: IdleCause, span: Range<Cycles>) {
        self.enter(simd, cause, span.start);
        self.enter(simd, IdleCause::OtherWork, span.end);
    }

    pub fn leave(&mut self, simd: &mut SimdPipes, wave: &Wave) {
        self.announce(simd, wave, None);
        self.enter(simd, IdleCause::NoWave, wave.span().end);
    }
}

struct Owner {
    occupant: Occupant,
    /// Whether gaps on the matrix pipe are given a cause.
    judged: bool,
}

/// Instructions that share a slice.
struct Run {
    span: Range<Cycles>,
    first: u32,
    instructions: u64,
    cycles: Cycles,
}

#[derive(Default)]
struct Unit {
    run: Option<Run>,
    busy_until: Cycles,
}

#[derive(Default)]
pub(super) struct SimdPipes {
    changes: Vec<(Cycles, Change)>,
    /// How many changes the last sweep had to leave.
    left_over: usize,
    arriving: FxHashMap<WaveId, Owner>,
    sweep: Sweep,
}

impl SimdPipes {
    /// If a sleeping wave holds the watermark back for this many changes, the sweep goes on without it.
    const MOST_CHANGES: usize = 1 << 20;

    pub fn advance(&mut self, watermark: Cycles, listing: &Listing, observer: &mut impl Observer) {
        // Waiting until they have doubled keeps the sorting linear.
        if self.changes.len() >= 2 * self.left_over {
            self.sweep_before(watermark, listing, observer);
        }
    }

    fn sweep_before(&mut self, watermark: Cycles, listing: &Listing, observer: &mut impl Observer) {
        self.changes.sort_by_key(|&(time, _)| time);
        let overdue = self.changes.len().saturating_sub(Self::MOST_CHANGES / 2);
        let due = self.changes.partition_point(|&(time, _)| time < watermark).max(overdue);
        for (time, change) in self.changes.drain(..due) {
            match change {
                Change::Arrive(wave) if let Some(owner) = self.arriving.remove(&wave) => {
                    self.sweep.arrive(owner, time, listing, observer)
                }
                Change::Arrive(_) => {}
                Change::Status(from, to) => {
                    self.sweep.pass_time(time, listing, observer);
                    self.sweep.waves[from as usize] = self.sweep.waves[from as usize].saturating_sub(1);
                    self.sweep.waves[to as usize] += 1;
                }
                Change::Work { pipe, cycles, site } => {
                    self.sweep.work(pipe, time, Cycles(cycles.into()), site, listing, observer)
                }
            }
        }
        self.left_over = self.changes.len();
    }

    pub fn finish(mut self, listing: &Listing, observer: &mut impl Observer) {
        self.sweep_before(Cycles::MAX, listing, observer);
        self.sweep.close(listing, observer);
    }
}

#[derive(Default)]
struct Sweep {
    owner: Option<Owner>,
    /// When the owner's dispatch began here.
    began: Cycles,
    /// Up to here, the matrix pipe is accounted for.
    now: Cycles,
    /// How many resident waves have each cause.
    waves: [u32; IdleCause::ALL.len()],
    gap: Gap,
    units: [Unit; Pipe::ALL.len()],
    /// Over all pipes but the matrix one: how many instructions there were, and how many slices.
    instructions: u64,
    runs: u64,
}

fn idle_emitter(owner: &Owner, observer: &mut impl Observer) -> impl FnMut((IdleCause, Range<Cycles>)) {
    |(cause, span)| observer.pipe(&PipeEvent { owner: &owner.occupant, span, kind: PipeEventKind::MatrixIdle(cause) })
}

impl Sweep {
    fn cause(&self) -> IdleCause {
        IdleCause::ALL.into_iter().find(|&cause| self.waves[cause as usize] > 0).unwrap_or(IdleCause::NoWave)
    }

    fn arrive(&mut self, owner: Owner, time: Cycles, listing: &Listing, observer: &mut impl Observer) {
        let key = |owner: &Owner| (owner.occupant.dispatch, owner.occupant.entry);
        if self.owner.as_ref().is_none_or(|current| key(current) != key(&owner)) {
            // The time between two dispatches belongs to neither.
            if self.cause() != IdleCause::NoWave {
                self.pass_time(time, listing, observer);
            }
            self.close(listing, observer);
            self.now = self.now.max(time);
            (self.owner, self.began) = (Some(owner), self.now);
        }
    }

    #[inline]
    fn pass_time(&mut self, time: Cycles, listing: &Listing, observer: &mut impl Observer) {
        if time > self.now {
            if self.units[Pipe::Matrix as usize].run.is_some() {
                self.end_run(Pipe::Matrix, listing, observer);
            }
            if let Some(owner) = self.owner.as_ref().filter(|owner| owner.judged) {
                let cause = self.cause();
                self.gap.extend(cause, self.now..time, &mut idle_emitter(owner, observer));
            }
            self.now = time;
        }
    }

    fn work(
        &mut self,
        pipe: Pipe,
        time: Cycles,
        cycles: Cycles,
        site: u32,
        listing: &Listing,
        observer: &mut impl Observer,
    ) {
        let unit = &self.units[pipe as usize];
        let (span, joins) = if pipe == Pipe::Matrix {
            let mnemonic = |site: u32| listing.site_at(site as usize).map(|site| site.mnemonic());
            let start = time.max(self.now);
            let joins =
                unit.run.as_ref().is_some_and(|run| run.span.end == start && mnemonic(run.first) == mnemonic(site));
            if !joins {
                self.end_run(pipe, listing, observer);
            }
            self.pass_time(start, listing, observer);
            if !self.start_matrix(start, cycles, listing.site_at(site as usize), observer) {
                return;
            }
            (start..start + cycles, joins)
        } else {
            let span = time.max(unit.busy_until)..(time + cycles).max(unit.busy_until);
            let joins = unit.absorbs(span.start, 3 * self.runs > self.instructions + 256);
            self.instructions += 1;
            self.runs += u64::from(!joins);
            (span, joins)
        };
        if !joins {
            self.end_run(pipe, listing, observer);
        }
        let unit = &mut self.units[pipe as usize];
        let run = unit.run.get_or_insert(Run { span: span.clone(), first: site, instructions: 0, cycles: Cycles(0) });
        (run.span.end, unit.busy_until) = (span.end, span.end);
        run.cycles += span.end - span.start;
        run.instructions += 1;
    }

    /// Ends the gap before a matrix instruction. Returns whether its length is known.
    fn start_matrix(
        &mut self,
        start: Cycles,
        cycles: Cycles,
        site: Option<Site>,
        observer: &mut impl Observer,
    ) -> bool {
        self.now += cycles;
        let (Some(owner), Some(site)) = (&mut self.owner, site) else { return false };
        self.gap.close(&mut idle_emitter(owner, observer));
        if cycles.0 == 0 {
            owner.judged = false;
            observer.pipe(&PipeEvent {
                owner: &owner.occupant,
                span: start..start,
                kind: PipeEventKind::Unmodelled(site),
            });
        }
        cycles.0 > 0
    }

    fn end_run(&mut self, pipe: Pipe, listing: &Listing, observer: &mut impl Observer) {
        let unit = &mut self.units[pipe as usize];
        if let Some(Run { span, first, instructions, cycles }) = unit.run.take()
            && let (Some(owner), Some(first)) = (&self.owner, listing.site_at(first as usize))
        {
            observer.pipe(&PipeEvent {
                owner: &owner.occupant,
                span,
                kind: PipeEventKind::Busy { pipe, first, instructions, cycles },
            });
        }
    }

    fn close(&mut self, listing: &Listing, observer: &mut impl Observer) {
        Pipe::ALL.into_iter().for_each(|pipe| self.end_run(pipe, listing, observer));
        if let Some(owner) = self.owner.take() {
            self.gap.close(&mut idle_emitter(&owner, observer));
            observer.pipe(&PipeEvent {
                owner: &owner.occupant,
                span: self.began..self.now,
                kind: PipeEventKind::Analysed,
            });
        }
    }
}

impl Unit {
    /// Whether work from `start` on joins the current slice. Slices bridge wider gaps while they are `crowded`, so
    /// that they do not double the trace.
    fn absorbs(&self, start: Cycles, crowded: bool) -> bool {
        let Some(run) = &self.run else { return false };
        let gap = (start - run.span.end).0;
        if crowded { gap <= 64 } else { gap <= 4 && (start - run.span.start).0 < 256 }
    }
}
