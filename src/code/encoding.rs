//! An instruction's format, opcode and length, from its first two words. The facts are those of AMD's ISA guides.

use crate::model::Generation::{self, *};

/// The names are those in `mnemonics.txt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Format {
    Vop1,
    Vop2,
    Vop3,
    Vop3p,
    Vopc,
    Vopd,
    Vintrp,
    Vinterp,
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Ds,
    Ldsdir,
    Flat,
    Mubuf,
    Mtbuf,
    Mimg,
    Vsample,
    Exp,
    Unknown,
}

use Format::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Encoded {
    pub format: Format,
    /// For FLAT, bits 9:8 are the segment.
    pub opcode: u32,
    /// VOPD's second instruction.
    pub second_opcode: Option<u32>,
    pub bytes: u8,
    /// A matrix instruction that is prefixed with the load of its scales.
    pub scaled: bool,
    /// The first two words, not counting such a prefix.
    pub words: [u32; 2],
}

pub(super) fn bits(word: u32, high: u32, low: u32) -> u32 {
    word >> low & (u32::MAX >> (31 - high + low))
}

const LITERAL: u32 = 255;
const LITERAL_64: u32 = 254;

/// `words` are filled up with zeros at the end of the code.
pub(super) fn decode(generation: Generation, words: [u32; 4]) -> Encoded {
    let [first, second, ..] = words;
    if matches!((generation, first >> 16), (Gfx9, 0xD3AC) | (Mi400, 0xCC35 | 0xCC3A)) {
        let (format, opcode, _) = longer(generation, words[2], words[3]);
        return Encoded { format, opcode, second_opcode: None, bytes: 16, scaled: true, words: [words[2], words[3]] };
    }
    let (format, opcode, bytes) = match first >> 30 {
        0b00 | 0b01 => vector(generation, first),
        0b10 => scalar(generation, first),
        _ => longer(generation, first, second),
    };
    let second_opcode =
        (format == Vopd).then(|| if first >> 24 == 0xCF { bits(first, 17, 12) } else { bits(first, 21, 17) });
    Encoded { format, opcode, second_opcode, bytes, scaled: false, words: [first, second] }
}

/// The bytes that a scalar or vector operand adds.
fn literal_bytes(generation: Generation, operand: u32) -> u8 {
    match operand {
        LITERAL => 4,
        LITERAL_64 if generation == Mi400 => 8,
        _ => 0,
    }
}

fn is_dpp(generation: Generation, operand: u32) -> bool {
    operand == 250 || (generation > Gfx9 && matches!(operand, 233 | 234))
}

fn vector(generation: Generation, word: u32) -> (Format, u32, u8) {
    let source = bits(word, 8, 0);
    let sdwa = source == 249 && generation <= Gfx10;
    let extra = if sdwa || is_dpp(generation, source) { 4 } else { literal_bytes(generation, source) };
    match bits(word, 30, 25) {
        0b111111 => (Vop1, bits(word, 16, 9), 4 + extra),
        0b111110 => (Vopc, bits(word, 24, 17), 4 + extra),
        opcode => {
            let constant = match (generation, opcode) {
                (Gfx9, 23 | 24 | 36 | 37) | (Gfx10, 32 | 33) => 4,
                (Gfx10 | Gfx11 | Gfx12 | Mi400, 44 | 45 | 55 | 56) => 4,
                (Mi400, 35 | 36) => 8,
                _ => 0,
            };
            (Vop2, opcode, 4 + extra.max(constant))
        }
    }
}

fn scalar(generation: Generation, word: u32) -> (Format, u32, u8) {
    let first = literal_bytes(generation, bits(word, 7, 0));
    let either = first.max(literal_bytes(generation, bits(word, 15, 8)));
    match bits(word, 29, 23) {
        0b1111111 => (Sopp, bits(word, 22, 16), 4),
        0b1111110 => (Sopc, bits(word, 22, 16), 4 + either),
        0b1111101 => {
            let sends_message = generation >= Gfx11 && matches!(bits(word, 15, 8), 76 | 77);
            (Sop1, bits(word, 15, 8), if sends_message { 4 } else { 4 + first })
        }
        0b1100000.. => {
            let opcode = bits(word, 27, 23);
            let sets_register = matches!((generation, opcode), (Gfx9, 20) | (Gfx10, 21) | (Gfx11 | Gfx12 | Mi400, 19));
            (Sopk, opcode, if sets_register { 8 } else { 4 })
        }
        69 | 70 if generation >= Gfx11 => (Sop2, bits(word, 29, 23), 8),
        opcode => (Sop2, opcode, 4 + either),
    }
}

fn longer(generation: Generation, word: u32, second: u32) -> (Format, u32, u8) {
    let field = |high, low| bits(word, high, low);
    let sources = [bits(second, 8, 0), bits(second, 17, 9), bits(second, 26, 18)];
    let extended = sources.contains(&LITERAL) || (generation >= Gfx11 && is_dpp(generation, sources[0]));
    let vop3_bytes = if extended { 12 } else { 8 };
    match (generation, word >> 26) {
        (Gfx9, 0b110000) | (Gfx10 | Gfx11, 0b111101) => (Smem, field(25, 18), 8),
        (Gfx12 | Mi400, 0b111101) => (Smem, field(18, 13), 8),
        (Gfx9, 0b110100) => (Vop3, field(25, 16), 8),
        (Gfx9, 0b110101) | (Gfx10, 0b110010) => (Vintrp, field(17, 16), 4),
        (_, 0b110101) => (Vop3, field(25, 16), vop3_bytes),
        (Gfx11 | Gfx12 | Mi400, 0b110010) => {
            let constant = [field(25, 22), field(21, 17)].iter().any(|opcode| matches!(opcode, 1 | 2));
            (Vopd, field(25, 22), if constant || field(8, 0) == LITERAL || sources[0] == LITERAL { 12 } else { 8 })
        }
        (Gfx10 | Gfx11 | Gfx12 | Mi400, 0b110011) => match (generation, field(25, 24)) {
            (Mi400, 0) => (Vop3p, field(23, 16), vop3_bytes),
            (_, 0) => (Vop3p, field(22, 16), vop3_bytes),
            (Gfx11 | Gfx12, 1) => (Vinterp, field(22, 16), 8),
            (Gfx11 | Gfx12, 2) => (Ldsdir, field(21, 20), 4),
            (Mi400, 3) => (Vopd, field(23, 18), 12),
            _ => (Unknown, 0, 4),
        },
        (Gfx9, 0b110110) => (Ds, field(24, 17), 8),
        (_, 0b110110) => (Ds, field(25, 18), 8),
        (Gfx9 | Gfx10, 0b110111) => (Flat, field(15, 14) << 8 | field(24, 18), 8),
        (Gfx11, 0b110111) => (Flat, field(17, 16) << 8 | field(24, 18), 8),
        (Gfx12 | Mi400, 0b111011) => (Flat, field(25, 24) << 8 | field(21, 14), 12),
        (Gfx9, 0b111000) => (Mubuf, field(24, 18), 8),
        (Gfx10 | Gfx11, 0b111000) => (Mubuf, field(25, 18), 8),
        (Gfx12 | Mi400, 0b110001) => (Mubuf, field(21, 14), 12),
        (Gfx9 | Gfx11, 0b111010) => (Mtbuf, field(18, 15), 8),
        (Gfx10, 0b111010) => (Mtbuf, bits(second, 21, 21) << 3 | field(18, 16), 8),
        (Gfx9, 0b111100) => (Mimg, field(0, 0) << 7 | field(24, 18), 8),
        (Gfx10, 0b111100) => (Mimg, field(0, 0) << 7 | field(24, 18), 8 + 4 * field(2, 1) as u8),
        (Gfx11, 0b111100) => (Mimg, field(25, 18), 8 + 4 * field(0, 0) as u8),
        (Gfx12 | Mi400, 0b110100) => (Mimg, field(21, 14), 12),
        (Gfx12 | Mi400, 0b111001) => (Vsample, field(21, 14), 12),
        (Gfx9, 0b110001) | (Gfx10 | Gfx11 | Gfx12, 0b111110) => (Exp, 0, 8),
        _ => (Unknown, 0, 4),
    }
}
