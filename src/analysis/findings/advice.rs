//! What to try, in terms that hold for any kernel, and then in those of its language.

use crate::analysis::figures::{KernelFigures, Limit};
use crate::analysis::keys::Pipe;

/// What a kernel was written in, as far as the paths of its source lines tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Triton,
    Hip,
    /// Assembly, another language, or a kernel without source lines.
    Other,
}

impl Language {
    pub fn of(kernel: &KernelFigures) -> Self {
        const OTHER_PYTHON_LANGUAGES: [&str; 3] = ["flydsl", "tilelang", "wave_lang"];
        let mut files: Vec<_> =
            kernel.executed().flat_map(|instruction| &instruction.source).map(|line| &line.file).collect();
        files.dedup();
        let paths: Vec<_> = files.into_iter().map(|file| file.to_lowercase()).collect();
        let any_ends_in =
            |endings: &[&str]| paths.iter().any(|path| endings.iter().any(|ending| path.ends_with(ending)));
        if paths.iter().any(|path| OTHER_PYTHON_LANGUAGES.iter().any(|name| path.contains(name))) {
            Self::Other
        } else if any_ends_in(&[".py"]) {
            Self::Triton
        } else if any_ends_in(&[".hip", ".cu", ".cuh", ".cpp", ".cc", ".hpp", ".h"]) {
            Self::Hip
        } else {
            Self::Other
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Advice {
    general: &'static str,
    triton: &'static str,
    hip: &'static str,
}

impl Advice {
    pub fn in_terms_of(self, language: Language) -> String {
        match language {
            Language::Triton if !self.triton.is_empty() => format!("{} In Triton: {}", self.general, self.triton),
            Language::Hip if !self.hip.is_empty() => format!("{} In HIP: {}", self.general, self.hip),
            _ => self.general.into(),
        }
    }
}

const fn general(general: &'static str) -> Advice {
    Advice { general, triton: "", hip: "" }
}

pub(super) const LAST_ROUND: Advice = Advice {
    general: "Choose tiles whose number is a multiple of what the GPU holds, or share the last round's work out.",
    triton: "change the BLOCK sizes, or use split-K or stream-K.",
    hip: "launch one workgroup for each slot, and let it loop over equal parts.",
};
pub(super) const UNEVEN_WORK: Advice = general(
    "If workgroups differ in length, even them out or start the longest first. Otherwise make them smaller and more, in \
     a number that fills the last round.",
);
pub(super) const NO_WORK: Advice = general(
    "If the grid is larger than the work, launch only the workgroups that have some. To tune the rest, capture a launch \
     with enough work for every CU.",
);
pub(super) const SMALL_GRID: Advice = Advice {
    general: "Split the work into more workgroups, or batch it with other launches or run it beside them.",
    triton: "use smaller BLOCK sizes, or split-K.",
    hip: "",
};
pub(super) const START_UP: Advice = general(
    "Give each wave more to do, or fuse the kernel with its neighbours. A cold launch also has to fetch its code.",
);
pub(super) const EMPTY_SIMDS: Advice = general(
    "A workgroup's room is free only once all its waves have ended. Let them end together, let a second workgroup fit \
     beside it, or give each more to do.",
);
pub(super) const PROLOGUE: Advice = general(
    "Issue the first loads before working out other addresses, or give each workgroup more passes or several tiles.",
);
pub(super) const EPILOGUE: Advice = general(
    "Make the stores wider and start them earlier, or give each workgroup several tiles, so that one's end overlaps \
     with the next one's start.",
);
pub(super) const DRAINING_STORES: Advice = general(
    "Give each wave more to do, so that its stores overlap with later work, and make them wide and contiguous. Atomics drain more slowly than stores.",
);
pub(super) const MEMORY_LATENCY: Advice = Advice {
    general: "Issue the loads earlier, such as one pass ahead, and wait only for those that are needed next.",
    triton: "raise num_stages.",
    hip: "load the next tile into a second buffer before using this one.",
};
pub(super) const DEEPER_PREFETCH: Advice = Advice {
    general: "The load is already one pass ahead. Keep two passes in flight and wait only for the older, or issue it earlier \
              in its pass. If LDS or registers are full, that takes smaller tiles.",
    triton: "raise num_stages, and lower BLOCK_K if need be.",
    hip: "",
};
pub(super) const SCALAR_MEMORY_LATENCY: Advice = Advice {
    general: "Issue all scalar loads together at the start, avoid loads whose address comes from another load, and \
              preload the kernel's arguments. In a short kernel, more work for each wave dilutes them.",
    triton: "make sizes and strides tl.constexpr.",
    hip: "pass values instead of pointers to them, and try -mllvm -amdgpu-kernarg-preload-count=16.",
};
pub(super) const LDS_WRITES: Advice = general(
    "Write to the LDS earlier, with other work between the writes and the barrier, or load into the LDS directly where \
     the chip can.",
);
pub(super) const LDS_LATENCY: Advice = Advice {
    general: "Read the next operands from the LDS into a second set of registers while the current ones are used.",
    triton: "try a larger BLOCK_K or kpack=2.",
    hip: "",
};
pub(super) const SHUFFLES: Advice = general(
    "Move data between lanes with DPP or permlane instructions, or interleave several reductions so that they share \
     their waits.",
);
pub(super) const OVERLAP: Advice = Advice {
    general: "Overlap that part with matrix work: spread the loads among the matrix instructions, or run half of the \
              waves one part behind.",
    triton: "try its ping-pong schedule, which needs two waves on a SIMD.",
    hip: "order them with __builtin_amdgcn_sched_group_barrier.",
};
pub(super) const MEMORY_ISSUE: Advice = Advice {
    general: "The memory queue is full. Let each access touch fewer cache lines, spread the accesses among the other \
              work, or move fewer bytes.",
    triton: "make the loaded dimension contiguous.",
    hip: "let neighbouring lanes use neighbouring addresses.",
};
pub(super) const NARROW_ACCESSES: Advice = Advice {
    general: "The memory queue is full. Use fewer and wider accesses, of 16 contiguous bytes a lane.",
    triton: "show alignment with tl.multiple_of and tl.max_contiguous.",
    hip: "load and store float4 or the like.",
};
pub(super) const LDS_ISSUE: Advice =
    general("The LDS is full of work, or banks conflict. Pad or swizzle the layout, and use fewer and wider accesses.");
pub(super) const BARRIER: Advice = Advice {
    general: "Shorten what the last wave does before the barrier, or meet less often, such as with two LDS buffers. A \
              second workgroup on the CU can work meanwhile.",
    triton: "try a larger BLOCK_K or fewer num_warps.",
    hip: "",
};
pub(super) const VECTOR_WORK: Advice = general(
    "Run fewer of them: move what does not change out of loops, use packed, fused and matrix forms, and avoid divisions, \
     64-bit indices and needless conversions.",
);
pub(super) const VECTOR_WORK_BESIDE_MATRIX: Advice = Advice {
    general: "Place them between matrix instructions, so that both units work at once, and use packed forms.",
    triton: "",
    hip: "interleave with __builtin_amdgcn_sched_group_barrier.",
};
pub(super) const INTEGER_WORK: Advice = Advice {
    general: "Most are integer operations. If those work out addresses, move them out of loops or into scalar registers.",
    triton: "advance scalar base pointers instead of tensors of offsets.",
    hip: "use 32-bit offsets from a uniform base.",
};
pub(super) const SELECTIONS: Advice = general(
    "Many are comparisons and selections. Skip masks where all lanes are in range, use min and max, and use fast forms of \
     exp and division, which need no tests of their range.",
);
pub(super) const TRANSCENDENTALS: Advice = general(
    "Many are transcendental functions and divisions. Use their fast forms, such as exp2 with denormals flushed, and \
     multiply by a reciprocal.",
);
pub(super) const SCALAR_WORK: Advice = Advice {
    general: "Drop bounds tests that cannot fail. If they are in a loop, move its invariants out and unroll it.",
    triton: "make sizes and strides tl.constexpr.",
    hip: "use #pragma unroll, and make sizes template arguments.",
};
pub(super) const GAPS: Advice = general(
    "Gaps come from fetching code that has not run before, from branches, and from slow instructions such as \
     transcendental and 64-bit ones. Use fewer of those, or run more waves.",
);
pub(super) const SLEEP: Advice = general("Shorten the s_sleep, or make ready sooner what the waves are polling for.");
pub(super) const LDS_WORK: Advice =
    general("Use fewer and wider LDS accesses, and get more use out of each value with a larger tile for each wave.");
pub(super) const DEPENDENCY: Advice =
    general("Put independent work between a result and its use, such as with several accumulators, or run more waves.");
pub(super) const SPILLS: Advice = Advice {
    general: "Keep fewer values alive in the loop, or allow more registers. An array with a variable index also lands in \
              scratch memory.",
    triton: "use smaller BLOCK sizes, more num_warps, or fewer num_stages or waves_per_eu.",
    hip: "give __launch_bounds__ the real size of the workgroup.",
};
pub(super) const BANDWIDTH: Advice =
    general("Only moving fewer bytes helps much: fuse the kernel with its neighbours, or use smaller types.");
pub(super) const BANDWIDTH_WITH_NARROW_ACCESSES: Advice = Advice {
    general: "First make the accesses 16 bytes a lane, to get nearer to the peak. Beyond that only moving fewer bytes helps, \
              as by fusing the kernel with its neighbours.",
    ..NARROW_ACCESSES
};

pub(super) fn at_floor(unit: Pipe) -> Advice {
    match unit {
        Pipe::Matrix => {
            general("Scheduling has little left to give. Only less matrix work, or a smaller type, is faster.")
        }
        Pipe::Vector => VECTOR_WORK,
        Pipe::Scalar => SCALAR_WORK,
        Pipe::Lds => LDS_WORK,
        Pipe::Memory => {
            general("Move fewer bytes through the cache, such as with larger tiles, and use wider accesses.")
        }
    }
}

pub(super) fn occupancy(limit: Limit) -> Advice {
    match limit {
        Limit::Lds => Advice {
            general: "Use less LDS for each workgroup, or put more waves into it.",
            triton: "lower num_stages or the BLOCK sizes, or raise num_warps.",
            hip: "",
        },
        _ => Advice {
            general: "Keep fewer values alive, such as with a smaller tile for each wave, as long as nothing spills.",
            triton: "set waves_per_eu, or raise num_warps.",
            hip: "ask for the waves with the second argument of __launch_bounds__.",
        },
    }
}
