//! The fixed strings of a trace, which its first packet interns. docs/timeline.md lists them for users.
//!
//! Perfetto calls the number of an interned string its iid. Those start at 1, and each kind of string has its own.

use crate::Class;
use crate::analysis::{IdleCause, Pipe};
use crate::proto::perfetto::{DebugAnnotation, InternedData, InternedText};

/// Declares an enum whose variants each stand for an interned string.
macro_rules! interned {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) enum $name { $($variant),* }

        impl $name {
            const TEXTS: &[&str] = &[$($text),*];

            pub fn iid(self) -> u64 {
                self as u64 + 1
            }
        }
    };
}

interned! {
    /// What kind of thing a slice is.
    SliceCategory {
        Dispatch = "dispatch",
        Wave = "wave",
        TracedWave = "traced_wave",
        Iteration = "iteration",
        Instruction = "instruction",
        State = "state",
        Pipe = "pipe",
        PipeIdle = "pipe_idle",
        Barrier = "barrier",
        OtherSimd = "other_simd",
        Event = "event",
        Register = "register",
        ShaderData = "shader_data",
        Marker = "marker",
        Queue = "queue",
        Damage = "damage",
        Overview = "overview",
        Finding = "finding",
        StartUp = "start_up",
    }
}

interned! {
    /// The names of slices' arguments.
    Arg {
        Class = "class",
        Pc = "pc",
        Stall = "stall",
        Cycles = "cycles",
        InlinedAt = "inlined_at",
        Se = "se",
        Cu = "cu",
        Simd = "simd",
        Slot = "slot",
        Dispatch = "dispatch",
        Incomplete = "incomplete",
        Iteration = "iteration",
        Pipe = "pipe",
        Instructions = "instructions",
        Modelled = "modelled",
        Value = "value",
        Offset = "offset",
        Cure = "cure",
        Vgprs = "vgprs",
        Sgprs = "sgprs",
        LdsBytes = "lds_bytes",
        WorkgroupSize = "workgroup_size",
        GridSize = "grid_size",
        WaveSize = "wave_size",
        Waves = "waves",
        Kernel = "kernel",
        Entry = "entry",
        Note = "note",
        Queue = "queue",
        Workgroup = "workgroup",
        Wave = "wave",
        Spread = "spread",
        Agprs = "agprs",
        Spills = "spills",
        ScratchBytes = "scratch_bytes",
        Cause = "cause",
        Id = "id",
        Rank = "rank",
        Ceiling = "ceiling",
        Evidence = "evidence",
        Advice = "advice",
        Sources = "sources",
    }
}

interned! {
    /// Perfetto colours a slice by a hash of its correlation id. These strings were searched for to give the colour
    /// that each is named after.
    Colour {
        Green = "VALU#57",
        DarkGreen = "MATRIX#1397",
        Blue = "SALU#1142",
        Cyan = "SMEM#352",
        Yellow = "VMEM#98",
        Orange = "LDS#1147",
        Red = "WAIT#951",
        Violet = "BRANCH#1172",
        Pink = "BARRIER#578",
        Olive = "OTHER#1393",
        PaleBlue = "pale WORK#2822",
        PaleViolet = "pale STALL#1824",
        PaleOrange = "pale LDS#10592",
        PaleRed = "pale MEMORY#2186",
        PalePink = "pale BARRIER#1019",
        PaleRose = "pale NOTHING#4172",
    }
}

impl Arg {
    /// An argument of this name that has no value yet.
    pub fn annotation(self) -> DebugAnnotation {
        DebugAnnotation { name_iid: Some(self.iid()), ..Default::default() }
    }
}

impl Colour {
    pub fn of_class(class: Class) -> Self {
        match class {
            Class::Valu => Self::Green,
            Class::Matrix => Self::DarkGreen,
            Class::Salu => Self::Blue,
            Class::Smem => Self::Cyan,
            Class::Vmem => Self::Yellow,
            Class::Lds => Self::Orange,
            Class::Wait | Class::Immed => Self::Red,
            Class::Branch => Self::Violet,
            Class::Barrier => Self::Pink,
            _ => Self::Olive,
        }
    }

    /// Time in which nothing gets done is pale.
    pub fn of_cause(cause: IdleCause) -> Self {
        match cause {
            IdleCause::OtherWork => Self::PaleBlue,
            IdleCause::Stalled => Self::PaleViolet,
            IdleCause::Lds => Self::PaleOrange,
            IdleCause::GlobalMemory => Self::PaleRed,
            IdleCause::Barrier => Self::PalePink,
            _ => Self::PaleRose,
        }
    }
}

/// The iid of a class's name, both as a slice's name and as an argument's value.
pub(super) fn class_iid(class: Class) -> u64 {
    class as u64 + 1
}

/// The iid of a pipe's name as an argument's value.
pub(super) fn pipe_iid(pipe: Pipe) -> u64 {
    (Class::ALL.len() + pipe as usize + 1) as u64
}

/// The iid of a cause's name as an argument's value.
pub(super) fn cause_iid(cause: IdleCause) -> u64 {
    (Class::ALL.len() + Pipe::ALL.len() + cause as usize + 1) as u64
}

/// The iid of an instruction's name, source line and inline chain. It depends on nothing but the instruction, so
/// streams need not agree on a counter; interning the same entry again is harmless.
pub(super) fn instruction_iid(code_object: u64, elf_address: u64) -> u64 {
    const RESERVED_FOR_VOCABULARY: u64 = 64;
    const INSTRUCTION_ALIGNMENT: u64 = 4;
    const ADDRESS_BITS: u32 = 30;
    let within_object = (elf_address / INSTRUCTION_ALIGNMENT) % (1 << ADDRESS_BITS);
    RESERVED_FOR_VOCABULARY + ((code_object << ADDRESS_BITS) | within_object)
}

pub(super) fn interned_text(iid: u64, text: &str) -> InternedText {
    InternedText { iid: Some(iid), text: Some(text.into()) }
}

pub(super) fn interned_data() -> InternedData {
    let classes = Class::ALL.map(Class::name);
    let mut values = numbered(&classes);
    values.extend(Pipe::ALL.iter().map(|&pipe| interned_text(pipe_iid(pipe), pipe.name())));
    values.extend(IdleCause::ALL.iter().map(|&cause| interned_text(cause_iid(cause), cause.name())));
    InternedData {
        event_categories: numbered(SliceCategory::TEXTS),
        event_names: numbered(&classes),
        debug_annotation_names: numbered(Arg::TEXTS),
        debug_annotation_string_values: values,
        correlation_id_str: numbered(Colour::TEXTS),
        source_locations: Vec::new(),
    }
}

fn numbered(texts: &[&str]) -> Vec<InternedText> {
    (1..).zip(texts).map(|(iid, text)| interned_text(iid, text)).collect()
}
