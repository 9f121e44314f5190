//! What one instruction means for the walk and for the analyses.

use std::borrow::Cow;

use super::counters::CounterUse;
use super::encoding::{Encoded, Format, bits};
use super::mnemonics::{self, Mnemonic};
use crate::model::{Category, Chip, Class, Generation};

/// Where a wave goes after an instruction, and whether the instruction leaves a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// To the target if the record says that it was taken.
    Branch {
        conditional: bool,
    },
    /// To the target, unless a PC token says otherwise.
    Call,
    /// Only a PC token tells.
    Indirect {
        returns: bool,
    },
    End,
    /// It leaves no record.
    Silent,
    /// It may leave no record. gfx9 reports a message on arrival, which AMD's conventions drop.
    Message,
    /// It may leave no record if the stream's header says so.
    BarrierWait,
}

/// How AMD changes a record's times once it knows the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retiming {
    ScaledMatrix,
    WideMove,
}

#[derive(Clone, Debug)]
pub(super) struct Op {
    /// Its ELF address.
    pub address: u64,
    pub bytes: u8,
    /// Empty if the table lacks it.
    pub mnemonic: Cow<'static, str>,
    pub class: Class,
    pub flow: Flow,
    /// A branch's or call's distance from the next instruction, in words.
    offset: i16,
    /// A bit for each [`Category`] of record that it can leave.
    pub accepts: u16,
    pub retiming: Option<Retiming>,
    pub counters: CounterUse,
    /// How long it holds the matrix unit, by the model; 0 if unknown.
    pub matrix_cycles: u16,
}

pub(super) const fn bit(category: Category) -> u16 {
    1 << category as u8
}

const CONTROL: u16 = bit(Category::Immed) | bit(Category::Message);

impl Op {
    pub fn new(chip: &Chip, address: u64, encoded: &Encoded) -> Self {
        let known = mnemonics::look_up(chip.isa, encoded.format, encoded.opcode);
        let (class, flow, mut accepts) = classify(chip.generation, encoded, known.name);
        // From gfx10 on, an instruction that the hardware skips is reported as needing no unit.
        if chip.generation > Generation::Gfx9
            && matches!(class, Class::Valu | Class::Matrix | Class::Smem | Class::Vmem | Class::Lds)
        {
            accepts |= bit(Category::Immed);
        }
        let retiming = match chip.generation {
            Generation::Gfx9 if encoded.scaled => Some(Retiming::ScaledMatrix),
            Generation::Mi400 if known.name == "v_mov_b64" => Some(Retiming::WideMove),
            _ => None,
        };
        Self {
            address,
            bytes: encoded.bytes,
            mnemonic: full_mnemonic(chip, encoded, known.name),
            class,
            flow,
            offset: encoded.words[0] as i16,
            accepts,
            retiming,
            counters: CounterUse::of(chip.generation, encoded, known.name),
            matrix_cycles: matrix_cycles(chip.generation, encoded, known),
        }
    }

    pub fn end(&self) -> u64 {
        self.address + u64::from(self.bytes)
    }

    pub fn target(&self) -> Option<u64> {
        matches!(self.flow, Flow::Branch { .. } | Flow::Call)
            .then(|| self.end().wrapping_add_signed(4 * i64::from(self.offset)))
    }
}

fn full_mnemonic(chip: &Chip, encoded: &Encoded, name: &'static str) -> Cow<'static, str> {
    if let Some(opcode) = encoded.second_opcode {
        return format!("{name} :: {}", mnemonics::look_up(chip.isa, Format::Vopd, opcode).name).into();
    }
    match name.split_once("ma_") {
        Some((unit, rest)) if encoded.scaled => format!("{unit}ma_scale_{rest}").into(),
        _ => name.into(),
    }
}

fn classify(generation: Generation, encoded: &Encoded, name: &str) -> (Class, Flow, u16) {
    use Format::*;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let unit = |class, category| (class, Flow::Next, bit(category));
    match encoded.format {
        Vop3 | Vop3p if starts(&["v_mfma", "v_smfmac", "v_wmma", "v_swmmac"]) && !name.contains("_ld_scale") => {
            unit(Class::Matrix, Category::Valu)
        }
        Vop1 | Vop2 | Vop3 | Vop3p | Vopc | Vopd | Vintrp | Vinterp => unit(Class::Valu, Category::Valu),
        Smem if starts(&["s_dcache_inv"]) => (Class::Smem, Flow::Next, bit(Category::Smem) | CONTROL),
        Smem => unit(Class::Smem, Category::Smem),
        Ds if generation >= Generation::Gfx12 && starts(&["ds_bvh"]) => unit(Class::Lds, Category::Bvh),
        Ds | Ldsdir => unit(Class::Lds, Category::Lds),
        Flat if encoded.opcode >> 8 == 0 => unit(Class::Vmem, Category::Flat),
        Mimg if starts(&["image_bvh"]) => unit(Class::Vmem, Category::Bvh),
        Mubuf if name == "buffer_nop" => (Class::Other, Flow::Silent, 0),
        Flat | Mubuf | Mtbuf | Mimg | Vsample => (Class::Vmem, Flow::Next, bit(Category::Vmem) | bit(Category::Flat)),
        Exp => (Class::Other, Flow::Silent, 0),
        Unknown => (Class::Other, Flow::End, 0),
        Sop1 | Sop2 | Sopc | Sopk | Sopp => classify_scalar(generation, encoded.format == Sopp, name),
    }
}

fn classify_scalar(generation: Generation, program_control: bool, name: &str) -> (Class, Flow, u16) {
    const SALU: u16 = bit(Category::Salu);
    const BRANCH: u16 = bit(Category::Jump) | bit(Category::Next);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        "s_delay_alu" | "s_wait_alu" | "s_set_vgpr_msb" => (Class::Other, Flow::Silent, 0),
        "s_code_end" => (Class::Other, Flow::End, 0),
        "s_branch" => (Class::Branch, Flow::Branch { conditional: false }, BRANCH),
        "s_barrier_wait" => (Class::Barrier, Flow::BarrierWait, CONTROL),
        "s_waitcnt_depctr" | "s_version" => (Class::Other, Flow::Next, CONTROL),
        _ if program_control && starts(&["s_cbranch"]) => (Class::Branch, Flow::Branch { conditional: true }, BRANCH),
        _ if starts(&["s_endpgm"]) => (Class::Other, Flow::End, bit(Category::Message)),
        _ if starts(&["s_call"]) => (Class::Branch, Flow::Call, SALU),
        _ if starts(&["s_swappc", "s_swap_pc"]) => (Class::Branch, Flow::Indirect { returns: true }, SALU),
        _ if starts(&["s_setpc", "s_set_pc", "s_add_pc", "s_rfe"]) => {
            (Class::Branch, Flow::Indirect { returns: false }, SALU)
        }
        _ if starts(&["s_barrier"]) => (Class::Barrier, Flow::Next, CONTROL),
        _ if starts(&["s_wait"]) => (Class::Wait, Flow::Next, if program_control { CONTROL } else { CONTROL | SALU }),
        _ if starts(&["s_sendmsg"]) && generation == Generation::Gfx9 => {
            (Class::Other, Flow::Message, bit(Category::Immed))
        }
        _ if starts(&["s_sendmsg"]) => (Class::Other, Flow::Next, CONTROL),
        // AMD's decoder and the encoding disagree on these, and no capture settles it.
        _ if starts(&[
            "s_round_mode",
            "s_denorm_mode",
            "s_set_gpr_idx",
            "s_setprio_inc_wg",
            "s_setvskip",
            "s_sleep_var",
        ]) =>
        {
            (Class::Other, Flow::Next, CONTROL | SALU)
        }
        _ if program_control => (Class::Other, Flow::Next, CONTROL),
        _ => (Class::Salu, Flow::Next, SALU),
    }
}

/// gfx9's figures are LLVM's (SISchedule.td); gfx11's are from AMD's matrix instruction calculator. Later
/// generations report theirs in the token.
fn matrix_cycles(generation: Generation, encoded: &Encoded, known: Mnemonic) -> u16 {
    const LAST_8_BIT_FORMAT: u32 = 1;
    let [first, second] = encoded.words;
    match generation {
        Generation::Gfx9 if known.name.ends_with("f8f6f4") => {
            let widest_format = bits(first, 10, 8).min(bits(second, 31, 29));
            known.matrix_cycles * if widest_format <= LAST_8_BIT_FORMAT { 2 } else { 1 }
        }
        Generation::Gfx11 if known.name == "v_wmma_i32_16x16x16_iu4" => 16,
        Generation::Gfx11 if known.name.starts_with("v_wmma") => 32,
        _ => known.matrix_cycles,
    }
}
