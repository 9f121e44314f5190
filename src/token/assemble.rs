//! Writes streams for tests and benchmarks, from the same declarations that read them.

use super::layout::Layout;
use super::{Field, Kind, TokenSet, gfx9};
use crate::model::Generation;

/// Builds a stream token by token. It panics on a token or a value that the generation cannot express.
pub struct Assembler {
    set: &'static TokenSet,
    bytes: Vec<u8>,
    nibbles: usize,
    clock: u64,
}

impl Assembler {
    /// Starts a stream with its header. Instructions are traced on `cu`, and from gfx10 on on its SIMD 0.
    /// `header` sets further fields of a HEADER token.
    pub fn new(generation: Generation, se: u8, cu: u8, header: &[(Field, u64)]) -> Self {
        let set = TokenSet::of(generation, header.contains(&(Field::Slots20, 1)));
        let mut stream = Self { set, bytes: Vec::new(), nibbles: 0, clock: 0 };
        if generation == Generation::Gfx9 {
            stream.push(0xF_A011 | u128::from(cu) << 20 | u128::from(se) << 26, 64);
        } else {
            let standard = [(Field::Version, generation as u64 + 1), (Field::Cu, cu.into()), (Field::DpRate, 6)];
            stream.token(Kind::Header, &[&standard, header].concat());
        }
        stream
    }

    /// The stream's generation.
    pub fn generation(&self) -> Generation {
        self.set.generation
    }

    /// The time of the last token.
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// The generation's kinds of token, each with its fields and their widths.
    pub fn kinds(&self) -> Vec<(Kind, Vec<(Field, u8)>)> {
        let layouts = Kind::ALL.iter().filter(|&&kind| kind != Kind::Unknown).filter_map(|&kind| self.set.layout(kind));
        let fields =
            |layout: &Layout| layout.fields().into_iter().map(|field| (field, layout.bits(field).width)).collect();
        layouts.map(|layout| (layout.kind, fields(layout))).collect()
    }

    fn layout(&self, kind: Kind) -> &'static Layout {
        self.set.layout(kind).unwrap_or_else(|| panic!("{} has no {kind:?}", self.set.generation))
    }

    fn cycles_per_delta(&self) -> u64 {
        if self.set.generation == Generation::Gfx9 { gfx9::TICK } else { 1 }
    }

    /// Appends a token as it is. Fields not given are 0.
    pub fn token(&mut self, kind: Kind, fields: &[(Field, u64)]) -> &mut Self {
        let layout = self.layout(kind);
        let mut word = u128::from(layout.prefix);
        for &(field, value) in fields {
            let bits = layout.bits(field);
            assert!(value <= bits.mask(), "{value} does not fit {field:?} of {kind:?}");
            word = word & !(u128::from(bits.mask()) << bits.low) | u128::from(value) << bits.low;
        }
        self.clock += self.cycles_per_delta() * super::rdna::delta(layout, word);
        self.push(word, layout.length);
        self
    }

    /// Appends a token at `time`, after as many time tokens as that takes.
    pub fn at(&mut self, time: u64, kind: Kind, fields: &[(Field, u64)]) -> &mut Self {
        let mut ahead = time.checked_sub(self.clock).expect("time runs forwards") / self.cycles_per_delta();
        let room = self.layout(kind).bits(Field::Delta).mask();
        while ahead > room {
            let filler = if self.set.generation == Generation::Mi400 { Kind::TimeMedium } else { Kind::Misc };
            let delta = ahead.min(self.layout(filler).bits(Field::Delta).mask());
            match delta {
                4..=19 if self.set.layout(Kind::Time).is_some() => {
                    let bias = u64::from(self.layout(Kind::Time).bias);
                    let delta = delta.min(15 + bias);
                    self.token(Kind::Time, &[(Field::Delta, delta - bias)]);
                    ahead -= delta;
                }
                _ => {
                    self.token(filler, &[(Field::Delta, delta)]);
                    ahead -= delta;
                }
            }
        }
        self.token(kind, &[fields, &[(Field::Delta, ahead)]].concat())
    }

    fn push(&mut self, word: u128, length: u8) {
        for index in 0..length / 4 {
            let nibble = (word >> (4 * index)) as u8 & 15;
            match self.bytes.last_mut() {
                Some(last) if self.nibbles % 2 == 1 => *last |= nibble << 4,
                _ => self.bytes.push(nibble),
            }
            self.nibbles += 1;
        }
    }

    /// The stream, padded to whole 32-byte lines as the hardware does.
    pub fn finish(mut self) -> Vec<u8> {
        let header = if self.set.generation == Generation::Gfx9 { 8 } else { 0 };
        self.bytes.resize(header + (self.bytes.len() - header).next_multiple_of(32), 0);
        self.bytes
    }
}
