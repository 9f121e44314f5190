//! The frequent tokens, which all concern the traced SIMD and name at most a slot.

use std::hint::cold_path;

use super::executions::{Executions, IssuedRecord, Unit};
use super::ops::{self, Effect, Op, OpTable};
use super::wave::TracedWave;
use crate::decode::engine::Engine;
use crate::decode::volume::RecordCount;
use crate::model::{Category, Cycles, EventKind, OtherSimdOp, set_bits};
use crate::token::rdna::{EARLY_INST, IMMED, INST, VALU, VALU_CODES, WAVE_READY, has_rare_prefix};
use crate::token::{Field, Kind, Run, ShortBits, TokenHead, TokenSet};

/// A token's slot has five bits.
const SLOTS: usize = 32;
/// MI400's VALU token can name this many slots.
const RECENT_SLOTS: usize = 5;

/// Where a generation keeps the fields of the frequent tokens. One that it lacks reads as 0.
struct FrequentFields {
    inst_slot: ShortBits,
    inst_twice: ShortBits,
    inst_op: ShortBits,
    valu_code: ShortBits,
    immed_slot: ShortBits,
    /// WAVE_READY and IMMED_MASK have this in the same place.
    slot_mask: ShortBits,
    exec_scalar: ShortBits,
    exec_vector: ShortBits,
    exec_other_simd: ShortBits,
    exec_vmem: ShortBits,
}

impl FrequentFields {
    fn of(set: &TokenSet) -> Self {
        let bits = |kind, field| set.layout(kind).map_or(ShortBits::default(), |layout| layout.bits(field).short());
        Self {
            inst_slot: bits(Kind::Inst, Field::Slot),
            inst_twice: bits(Kind::Inst, Field::Twice),
            inst_op: bits(Kind::Inst, Field::Op),
            valu_code: bits(Kind::Valu, Field::Code),
            immed_slot: bits(Kind::Immed, Field::Slot),
            slot_mask: bits(Kind::WaveReady, Field::Slots),
            exec_scalar: bits(Kind::AluExec, Field::Scalar),
            exec_vector: bits(Kind::AluExec, Field::Vector),
            exec_other_simd: bits(Kind::MemExec, Field::Other),
            exec_vmem: bits(Kind::MemExec, Field::Vmem),
        }
    }

    /// Whether VALU tokens name a slot by how recently it was used, as on MI400.
    #[inline(always)]
    fn has_ranked_slots(&self) -> bool {
        self.valu_code.is_present()
    }
}

pub(super) struct TracedSimd {
    /// The newest open wave of each slot.
    pub waves: [Option<Box<TracedWave>>; SLOTS],
    pub ops: OpTable,
    fields: FrequentFields,
    /// On MI400, the slots that last used the vector ALU, newest first.
    recent_slots: [Option<u8>; RECENT_SLOTS],
    /// This is there only if exec tokens are to be paired.
    executions: Option<Executions>,
}

impl TracedSimd {
    pub fn new(set: &TokenSet, pair_executions: bool) -> Self {
        Self {
            waves: [const { None }; _],
            ops: OpTable::empty(),
            fields: FrequentFields::of(set),
            recent_slots: [None; _],
            executions: pair_executions.then(Executions::default),
        }
    }

    /// Whether an instruction's token concerns nothing but the wave that it names.
    pub fn is_plain(&self) -> bool {
        self.executions.is_none() && !self.fields.has_ranked_slots()
    }

    /// The slot's newest open wave. The remainder changes nothing, but spares a bounds check.
    #[inline(always)]
    pub fn slot(&mut self, slot: u8) -> &mut Option<Box<TracedWave>> {
        &mut self.waves[usize::from(slot) % SLOTS]
    }

    /// Handles a token if it is one of the frequent ones, and returns whether it was. It may take more from `rest`.
    ///
    /// `IS_PLAIN` must be what [`Self::is_plain`] says. `IS_GFX12` counts only if that holds.
    #[inline(always)]
    pub fn frequent_token<const IS_PLAIN: bool, const IS_GFX12: bool>(
        &mut self,
        engine: &mut Engine,
        kind: Kind,
        head: &TokenHead,
        rest: &mut Run,
    ) -> bool {
        // Separate branches for the commonest kinds are predicted better than one jump through a table. A test of the
        // prefix finds a misprediction before `kind` is loaded, which makes decoding 3 % quicker.
        if VALU.is_prefix_of(head.word) {
            if IS_PLAIN {
                self.plain_valus(*head, rest);
            } else {
                self.valu(head.word, head.time);
            }
            return true;
        }
        // MI400's INST has a longer prefix, and MI400 is never plain.
        if INST.is_prefix_of(head.word) && (IS_PLAIN || kind == Kind::Inst) {
            if IS_PLAIN {
                self.plain_inst::<IS_GFX12>(engine, head)
            } else {
                self.inst(engine, head)
            }
            return true;
        }
        if IMMED.is_prefix_of(head.word) {
            let slot = if IS_PLAIN { IMMED.bits(Field::Slot).short() } else { self.fields.immed_slot };
            if let Some(wave) = self.slot(slot.of(head.word) as u8) {
                wave.immediate(head.time);
            }
            return true;
        }
        if WAVE_READY.is_prefix_of(head.word) {
            self.each_wave_in_mask(head.word, |wave| wave.ready(head.time));
            return true;
        }
        if IS_PLAIN {
            // Exec tokens are then not framed, which leaves only IMMED_MASK and the rare tokens.
            cold_path();
        }
        // Not waiting for the kind of the commonest rare tokens makes decoding up to 1 % quicker.
        !has_rare_prefix(head.word) && self.less_frequent_token(kind, head.word, head.time)
    }

    /// Counts a token's records if it is one of the frequent ones, and returns whether it was.
    #[inline(always)]
    pub fn count_records(&mut self, engine: &Engine, kind: Kind, word: u32, records: &mut RecordCount) -> bool {
        if VALU.is_prefix_of(word) {
            if let Some(slot) = self.slot_of_valu(word) {
                records.add_to_slot(slot, 1);
            }
            return true;
        }
        match kind {
            Kind::Inst => {
                let (slot, op_number) = (self.fields.inst_slot.of(word) as u8, self.fields.inst_op.of(word));
                self.rank_after_inst(slot, op_number);
                let op = self.ops.get(op_number);
                let has_record = matches!(op.effect, Effect::Issue | Effect::Matrix | Effect::Call | Effect::Immediate);
                // The wait that follows a barrier's signal gets a record even if it has no token.
                let hidden_wait = u64::from(engine.silent_barrier_waits && op.category == Category::Message);
                records.doubtful += hidden_wait;
                records.add_to_slot(slot, u64::from(has_record) + hidden_wait);
            }
            Kind::WaveReady => {}
            Kind::Immed => records.add_to_slot(self.fields.immed_slot.of(word) as u8, 1),
            Kind::ImmedMask => self.slots_in_mask(word).for_each(|slot| records.add_to_slot(slot, 1)),
            _ => return false,
        }
        true
    }

    /// Inlining this makes decoding up to 4 % quicker.
    #[inline(always)]
    fn less_frequent_token(&mut self, kind: Kind, word: u32, time: Cycles) -> bool {
        match kind {
            Kind::ImmedMask => self.each_wave_in_mask(word, |wave| wave.immediate(time)),
            Kind::AluExec => {
                if self.fields.exec_scalar.of(word) == 1 {
                    self.execute(Unit::Scalar, time);
                }
                if self.fields.exec_vector.of(word) == 1 {
                    self.execute(Unit::Vector, time);
                }
            }
            Kind::MemExec => {
                if self.fields.exec_other_simd.of(word) == 0 {
                    let unit = if self.fields.exec_vmem.of(word) == 1 { Unit::Memory } else { Unit::Lds };
                    self.execute(unit, time);
                }
            }
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn slots_in_mask(&self, word: u32) -> impl Iterator<Item = u8> + use<> {
        set_bits(self.fields.slot_mask.of(word)).map(|slot| slot as u8)
    }

    #[inline(always)]
    fn each_wave_in_mask(&mut self, word: u32, mut act: impl FnMut(&mut TracedWave)) {
        for slot in self.slots_in_mask(word) {
            if let Some(wave) = self.slot(slot) {
                act(wave);
            }
        }
    }

    /// Takes a VALU token. If another of its wave follows at once, that wave is likely to go on alone.
    #[inline(always)]
    fn plain_valus(&mut self, first: TokenHead, rest: &mut Run) {
        const KIND_AND_SLOT: u32 = VALU.prefix_mask() | VALU.bits(Field::Slot).in_place() as u32;
        let slot_mask = self.fields.slot_mask;
        let op = Op { cycles: 1 + VALU.bits(Field::Twice).short().of(first.word), ..Op::VALU };
        if let Some(wave) = self.slot(VALU.bits(Field::Slot).short().of(first.word) as u8)
            && wave.issue(op, first.time)
            && rest.clone().next().is_some_and(|next| (next.word ^ first.word) & KIND_AND_SLOT == 0)
        {
            // Lending a copy lets the caller's run stay in registers.
            let taken = wave.go_on_alone(&rest.clone(), slot_mask);
            rest.advance(taken);
        }
    }

    /// The slot that a VALU token names. On MI400, that becomes the most recent one.
    #[inline(always)]
    fn slot_of_valu(&mut self, word: u32) -> Option<u8> {
        if !self.fields.has_ranked_slots() {
            return Some(VALU.bits(Field::Slot).short().of(word) as u8);
        }
        let rank = VALU_CODES[self.fields.valu_code.of(word) as usize].rank;
        let slot = self.recent_slots[usize::from(rank)]?;
        self.make_most_recent(slot);
        Some(slot)
    }

    #[inline(always)]
    fn valu(&mut self, word: u32, time: Cycles) {
        let Some(slot) = self.slot_of_valu(word) else { return };
        let twice = if self.fields.has_ranked_slots() { 0 } else { VALU.bits(Field::Twice).short().of(word) };
        let op = Op { cycles: 1 + twice, ..Op::VALU };
        let has_record = match self.slot(slot) {
            Some(wave) => wave.issue(op, time),
            None => false,
        };
        if self.executions.is_some() {
            self.await_execution(Unit::Vector, slot, twice == 1, has_record);
        }
    }

    /// Knowing where the fields lie, and leaving out what only MI400 does, makes decoding 4 % quicker.
    #[inline(always)]
    fn plain_inst<const IS_GFX12: bool>(&mut self, engine: &mut Engine, head: &TokenHead) {
        let layout = if IS_GFX12 { &INST } else { &EARLY_INST };
        let field = |field| layout.bits(field).short().of(head.word);
        let op = self.ops.get(field(Field::Op));
        if op.effect == Effect::Issue {
            if let Some(wave) = self.slot(field(Field::Slot) as u8) {
                wave.issue(Op { cycles: op.cycles << field(Field::Twice), ..op }, head.time);
            }
        } else if op.effect == Effect::OtherSimd {
            report_other_simd(engine, op, head);
        } else {
            cold_path();
            self.inst(engine, head);
        }
    }

    #[inline(always)]
    fn inst(&mut self, engine: &mut Engine, head: &TokenHead) {
        let TokenHead { word, time, .. } = *head;
        let slot = self.fields.inst_slot.of(word) as u8;
        let op_number = self.fields.inst_op.of(word);
        let mut op = self.ops.get(op_number);
        if op.effect == Effect::OtherSimd {
            return report_other_simd(engine, op, head);
        }
        self.rank_after_inst(slot, op_number);
        // A wave64 instruction that runs as two halves takes twice the cycles.
        let twice = self.fields.inst_twice.of(word);
        op.cycles <<= twice;
        let has_record = match self.slot(slot) {
            Some(wave) => wave.inst(op, time),
            None => false,
        };
        if self.executions.is_some()
            && let Some(unit) = Unit::of(op.category, op_number)
        {
            self.await_execution(unit, slot, twice == 1, has_record);
        }
    }

    #[inline(always)]
    fn rank_after_inst(&mut self, slot: u8, op_number: u32) {
        if self.fields.has_ranked_slots() && ops::RANKING_OPS.contains(&op_number) {
            self.make_most_recent(slot);
        }
    }

    /// Moves a slot to the front of the recent ones. If it is not among them, the oldest drops out.
    fn make_most_recent(&mut self, slot: u8) {
        let rank = self.recent_slots.iter().position(|&recent| recent == Some(slot)).unwrap_or(RECENT_SLOTS - 1);
        self.recent_slots[..=rank].rotate_right(1);
        self.recent_slots[0] = Some(slot);
    }

    /// Queues the instruction that has just issued from `slot`. If it `has_record`, that is the wave's newest.
    #[inline(never)]
    fn await_execution(&mut self, unit: Unit, slot: u8, twice: bool, has_record: bool) {
        let record = match self.slot(slot) {
            Some(wave) if has_record => Some(IssuedRecord { slot, wave: wave.id(), number: wave.newest_record() }),
            _ => None,
        };
        if let Some(executions) = &mut self.executions {
            executions.issue(unit, twice, record);
        }
    }

    /// Handles an exec token. The wave that issued the instruction may have ended since.
    #[inline(never)]
    fn execute(&mut self, unit: Unit, time: Cycles) {
        let Some(executions) = &mut self.executions else { return };
        if let Some(record) = executions.execute(unit)
            && let Some(wave) = self.slot(record.slot)
            && wave.id() == record.wave
        {
            wave.executed(record.number, time);
        }
    }

    /// After a loss, what was in flight can no longer be paired.
    pub fn forget_executions(&mut self) {
        if let Some(executions) = &mut self.executions {
            *executions = Executions::default();
        }
    }
}

/// Reports an INST token whose op is one of the SIMD that shares the memory pipeline.
#[inline(always)]
fn report_other_simd(engine: &mut Engine, op: Op, head: &TokenHead) {
    if engine.minor_events {
        let other = OtherSimdOp { cu: engine.traced.cu, cycles: Cycles(op.cycles.into()), category: op.category };
        engine.emit_with(head.time, head.position.byte() as u64, || EventKind::OtherSimd(other));
    }
}
