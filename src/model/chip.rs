//! Generations, and the one table of per-chip facts.
//!
//! ELF ids are those of LLVM's AMDGPUUsage, and the sizes and granules of registers and LDS those of its
//! `AMDGPUBaseInfo.cpp`. Counter ids are from rocprofiler-sdk's `counter_defs.yaml`. The bytes per cycle are the
//! peaks in rocprofiler-compute's "System Speed-of-Light" tables, but for gfx950's LDS, whose rate of reading is
//! twice that, as the CDNA 4 white paper is quoted to say.

use std::fmt;
use std::str::FromStr;

/// A family of chips that share a token format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Generation {
    /// Vega and CDNA: MI100 to MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// gfx1250.
    Mi400,
}

impl Generation {
    pub(crate) const ALL: [Self; 5] = [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Mi400];

    /// The major version, as AMD's tools report it. MI400 is 12.
    pub fn gfxip(self) -> u8 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Mi400 => 12,
        }
    }

    /// `gfx9` to `gfx12`, or `mi400`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Mi400 => "mi400",
        }
    }

    /// How many SIMDs a CU has. From gfx10 on, two CUs make a WGP.
    pub fn simds_per_cu(self) -> u32 {
        if self == Self::Gfx9 { 4 } else { 2 }
    }

    /// The generation that a stream's HEADER token announces.
    pub(crate) fn from_header_version(version: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|generation| generation.header_versions().contains(&version))
    }

    fn header_versions(self) -> &'static [u64] {
        match self {
            Self::Gfx9 => &[],
            Self::Gfx10 => &[1, 2],
            Self::Gfx11 => &[3],
            Self::Gfx12 => &[4],
            Self::Mi400 => &[5],
        }
    }

    /// How many of the realtime counter's bits a stream carries. From gfx10 on, that is the width of a STAMP's value.
    pub(crate) fn realtime_bits(self) -> u32 {
        match self {
            Self::Gfx9 => 64,
            Self::Gfx10 => 48,
            Self::Gfx11 => 36,
            Self::Gfx12 | Self::Mi400 => 52,
        }
    }

    /// The chip whose facts are assumed when nothing names the real one.
    pub(crate) fn typical_chip(self) -> &'static Chip {
        let name = match self {
            Self::Gfx9 => "gfx942",
            Self::Gfx10 => "gfx1030",
            Self::Gfx11 => "gfx1100",
            Self::Gfx12 => "gfx1200",
            Self::Mi400 => "gfx1250",
        };
        Chip::named(name).expect("the table has a chip of each generation")
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Generation {
    type Err = String;

    /// Takes a generation's name or a chip's.
    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(chip) = Chip::named(name) {
            return Ok(chip.generation);
        }
        let named = Self::ALL.into_iter().find(|generation| generation.name() == name);
        named.ok_or_else(|| "expected gfx9 to gfx12, mi400 or a chip".into())
    }
}

/// Chips with the same mnemonics. The order is that of the columns in `code/mnemonics.txt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Vega,
    Vega20,
    Cdna1,
    Cdna2,
    Cdna3,
    Cdna4,
    Rdna1,
    Rdna2,
    Rdna3,
    Rdna35,
    Rdna4,
    Mi400,
}

impl Isa {
    pub(crate) const COUNT: usize = Self::Mi400 as usize + 1;
}

/// What differs between chips of one generation.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chip {
    /// LLVM's name, such as `gfx950`.
    pub name: &'static str,
    /// The token format.
    pub generation: Generation,
    /// Wave slots per SIMD.
    pub slots: u8,
    pub(crate) isa: Isa,
    /// The low byte of `e_flags` in its code objects.
    elf_id: u8,
    /// VGPRs per unit of RSRC1; from gfx10 on, for wave32.
    pub(crate) vgpr_granule: u32,
    /// LDS bytes per unit of RSRC2.
    pub(crate) lds_granule: u32,
    /// Registers are handed out in multiples of this, which can be more than RSRC1's unit.
    pub(crate) vgpr_allotment: u32,
    /// So is the LDS.
    pub(crate) lds_allotment: u32,
    /// The VGPRs that a SIMD's waves share; from gfx10 on, for wave32.
    pub(crate) vgprs_per_simd: u32,
    /// The LDS that four SIMDs share: that of a CU, or from gfx10 on of a WGP.
    pub(crate) lds_bytes: u32,
    /// The fewest cycles in which a SIMD issues a vector instruction. From CDNA 3 on it can take those of two waves at
    /// once, as rocprofiler-compute's FAQ says and traces of gfx950 show.
    pub(crate) cycles_per_valu: u32,
    /// The rates are known only for CDNA.
    pub(crate) bytes_per_cycle: Option<BytesPerCycle>,
    /// The highest SQ counter event id, where it is published.
    pub(crate) last_counter_id: Option<u32>,
    /// The event ids of [`ACTIVITY_COUNTERS`]; 0 where the chip has none.
    activity_ids: [u8; 8],
}

/// The most that the LDS and the vector cache of one CU move in a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BytesPerCycle {
    pub lds: u32,
    pub cache: u32,
}

/// The counters that `rocprofv3 --att-activity` selects, in its order.
const ACTIVITY_COUNTERS: [&str; 8] = [
    "SQ_BUSY_CU_CYCLES",
    "SQ_VALU_MFMA_BUSY_CYCLES",
    "SQ_ACTIVE_INST_VALU",
    "SQ_ACTIVE_INST_LDS",
    "SQ_ACTIVE_INST_VMEM",
    "SQ_ACTIVE_INST_FLAT",
    "SQ_ACTIVE_INST_SCA",
    "SQ_ACTIVE_INST_MISC",
];

/// A row of [`CHIPS`], with the facts that follow from its instruction set.
const fn chip(name: &'static str, elf_id: u8, isa: Isa) -> Chip {
    let vega = Chip {
        name,
        generation: Generation::Gfx9,
        slots: 10,
        isa,
        elf_id,
        vgpr_granule: 4,
        lds_granule: 512,
        vgpr_allotment: 4,
        lds_allotment: 512,
        vgprs_per_simd: 256,
        lds_bytes: 64 << 10,
        cycles_per_valu: 4,
        bytes_per_cycle: None,
        last_counter_id: None,
        activity_ids: [0; 8],
    };
    let cdna1 = Chip { bytes_per_cycle: Some(BytesPerCycle { lds: 128, cache: 64 }), ..vega };
    let cdna2 = Chip { slots: 8, vgpr_granule: 8, vgpr_allotment: 8, vgprs_per_simd: 512, ..cdna1 };
    let cdna3 = Chip { cycles_per_valu: 2, bytes_per_cycle: Some(BytesPerCycle { lds: 128, cache: 128 }), ..cdna2 };
    let cdna4 = Chip {
        lds_granule: 1280,
        lds_allotment: 1280,
        lds_bytes: 160 << 10,
        bytes_per_cycle: Some(BytesPerCycle { lds: 256, cache: 128 }),
        ..cdna3
    };
    let rdna1 = Chip {
        generation: Generation::Gfx10,
        slots: 20,
        cycles_per_valu: 1,
        vgpr_granule: 8,
        vgpr_allotment: 8,
        vgprs_per_simd: 1024,
        lds_bytes: 128 << 10,
        ..vega
    };
    let rdna2 = Chip { slots: 16, vgpr_allotment: 16, lds_allotment: 1024, ..rdna1 };
    let mi400 = Chip { vgpr_granule: 16, lds_granule: 2048, lds_allotment: 2048, lds_bytes: 320 << 10, ..rdna2 };
    let chip = match isa {
        Isa::Vega | Isa::Vega20 => vega,
        Isa::Cdna1 => Chip { last_counter_id: Some(303), activity_ids: [13, 0, 72, 71, 70, 76, 73, 75], ..cdna1 },
        Isa::Cdna2 => Chip { last_counter_id: Some(303), activity_ids: [13, 72, 99, 98, 97, 103, 100, 102], ..cdna2 },
        Isa::Cdna3 => {
            Chip { last_counter_id: Some(373), activity_ids: [13, 77, 104, 103, 102, 108, 105, 107], ..cdna3 }
        }
        Isa::Cdna4 => Chip { activity_ids: [13, 93, 120, 119, 118, 124, 121, 123], ..cdna4 },
        Isa::Rdna1 => rdna1,
        Isa::Rdna2 => rdna2,
        Isa::Rdna3 | Isa::Rdna35 => Chip { generation: Generation::Gfx11, ..rdna2 },
        Isa::Rdna4 => Chip { generation: Generation::Gfx12, ..rdna2 },
        Isa::Mi400 => Chip { generation: Generation::Mi400, ..mi400 },
    };
    // Tables are indexed by both enums, and this runs when the crate is compiled.
    assert!((isa as usize) < Isa::COUNT, "Isa::COUNT must follow the last instruction set");
    assert!((chip.generation as usize) < Generation::ALL.len(), "Generation::ALL lacks a generation");
    chip
}

/// The larger chips of RDNA 3 and 4 have half as many registers again.
const fn with_more_vgprs(chip: Chip) -> Chip {
    Chip { vgpr_allotment: 24, vgprs_per_simd: 1536, ..chip }
}

static CHIPS: &[Chip] = &[
    chip("gfx900", 0x2C, Isa::Vega),
    chip("gfx902", 0x2D, Isa::Vega),
    chip("gfx904", 0x2E, Isa::Vega20),
    chip("gfx906", 0x2F, Isa::Vega20),
    chip("gfx908", 0x30, Isa::Cdna1),
    chip("gfx909", 0x31, Isa::Vega),
    chip("gfx90a", 0x3F, Isa::Cdna2),
    chip("gfx90c", 0x32, Isa::Vega),
    chip("gfx940", 0x40, Isa::Cdna3),
    chip("gfx941", 0x4B, Isa::Cdna3),
    chip("gfx942", 0x4C, Isa::Cdna3),
    chip("gfx950", 0x4F, Isa::Cdna4),
    chip("gfx9-generic", 0x51, Isa::Vega),
    chip("gfx9-4-generic", 0x5F, Isa::Cdna3),
    chip("gfx1010", 0x33, Isa::Rdna1),
    chip("gfx1011", 0x34, Isa::Rdna1),
    chip("gfx1012", 0x35, Isa::Rdna1),
    chip("gfx1013", 0x42, Isa::Rdna1),
    chip("gfx1030", 0x36, Isa::Rdna2),
    chip("gfx1031", 0x37, Isa::Rdna2),
    chip("gfx1032", 0x38, Isa::Rdna2),
    chip("gfx1033", 0x39, Isa::Rdna2),
    chip("gfx1034", 0x3E, Isa::Rdna2),
    chip("gfx1035", 0x3D, Isa::Rdna2),
    chip("gfx1036", 0x45, Isa::Rdna2),
    chip("gfx10-1-generic", 0x52, Isa::Rdna1),
    chip("gfx10-3-generic", 0x53, Isa::Rdna2),
    with_more_vgprs(chip("gfx1100", 0x41, Isa::Rdna3)),
    with_more_vgprs(chip("gfx1101", 0x46, Isa::Rdna3)),
    chip("gfx1102", 0x47, Isa::Rdna3),
    chip("gfx1103", 0x44, Isa::Rdna3),
    chip("gfx1150", 0x43, Isa::Rdna35),
    with_more_vgprs(chip("gfx1151", 0x4A, Isa::Rdna35)),
    chip("gfx1152", 0x55, Isa::Rdna35),
    chip("gfx1153", 0x58, Isa::Rdna35),
    chip("gfx11-generic", 0x54, Isa::Rdna3),
    with_more_vgprs(chip("gfx1200", 0x48, Isa::Rdna4)),
    with_more_vgprs(chip("gfx1201", 0x4E, Isa::Rdna4)),
    with_more_vgprs(chip("gfx12-generic", 0x59, Isa::Rdna4)),
    chip("gfx1250", 0x49, Isa::Mi400),
    chip("gfx1251", 0x5A, Isa::Mi400),
    chip("gfx12-5-generic", 0x5B, Isa::Mi400),
];

impl Chip {
    /// The chip of this name. Feature suffixes such as `:xnack-` are ignored.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.split(':').next()?.trim();
        CHIPS.iter().find(|chip| chip.name.eq_ignore_ascii_case(name))
    }

    /// The commonest chip of each instruction set, oldest first.
    pub(crate) fn one_of_each_isa() -> impl Iterator<Item = &'static Self> {
        const NAMES: [&str; Isa::COUNT] = [
            "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151",
            "gfx1200", "gfx1250",
        ];
        NAMES.into_iter().filter_map(Self::named)
    }

    pub(crate) fn from_elf_flags(flags: u32) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| chip.elf_id == flags as u8)
    }

    /// Whether its accumulators and its other VGPRs come from one file, and RSRC3 says where they part.
    pub(crate) fn has_one_register_file(&self) -> bool {
        matches!(self.isa, Isa::Cdna2 | Isa::Cdna3 | Isa::Cdna4)
    }

    pub(crate) fn counter_name(&self, id: u32) -> Option<&'static str> {
        let index = self.activity_ids.iter().position(|&known| known != 0 && u32::from(known) == id)?;
        Some(ACTIVITY_COUNTERS[index])
    }
}
