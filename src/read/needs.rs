//! The work that a reader of records can do without.

/// What a sink wants of a run. Asking for less makes it faster.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Needs {
    /// Whether it reads the dispatches, clocks and spans in [`CaptureInfo`](crate::CaptureInfo), which take a first
    /// pass to find.
    pub timeline: bool,
    /// Whether it wants register writes, hardware events, API markers and the other SIMD's ops.
    pub minor_events: bool,
    /// Whether it reads [`Instruction::executed`](crate::Instruction::executed) or pipe events.
    pub executions: bool,
    /// Whether it wants operands in [`Site::text`](crate::Site::text), for which a disassembler may have to run.
    pub operands: bool,
    /// How many instructions it can show over the whole run. It still gets all of them;
    /// [`StreamInfo::detail`](crate::StreamInfo::detail) is the window that holds this many.
    pub max_instructions: Option<u64>,
    /// How many events of all kinds it can show. It still gets all of them; the windows of
    /// [`StreamInfo`](crate::StreamInfo) hold this many.
    pub max_events: MaxEvents,
    /// How many further events it usually shows for each instruction, such as the slices of pipes and loops.
    pub companions_per_instruction: f64,
    /// Whether it reads [`StreamInfo::kept_waves`](crate::StreamInfo::kept_waves), which under filters takes a pass.
    pub kept_waves: bool,
    /// Whether later captures may begin before earlier ones have ended, so that small ones are read side by side.
    /// Captures and their streams still begin in order, and end in order.
    pub overlapping_captures: bool,
    /// Whether each stream must be done before the next gets its first item, for a sink that hands its results on at
    /// once and in order.
    pub streams_in_turn: bool,
}

/// A limit on the events of a timeline: its slices, counter samples and tracks, over all captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MaxEvents {
    /// There is none.
    All,
    /// At most about this many, instructions included.
    InAll(u64),
    /// At most about this many, not counting instructions and what accompanies them.
    BesideInstructions(u64),
}

impl Default for Needs {
    fn default() -> Self {
        Self { timeline: true, minor_events: true, executions: true, operands: true, ..Self::records_only() }
    }
}

impl Needs {
    /// Asks for waves, records and damage, and for nothing that takes extra work.
    pub fn records_only() -> Self {
        Self {
            timeline: false,
            minor_events: false,
            executions: false,
            operands: false,
            max_instructions: None,
            max_events: MaxEvents::All,
            companions_per_instruction: 0.0,
            kept_waves: false,
            overlapping_captures: false,
            streams_in_turn: false,
        }
    }

    pub(super) fn has_budget(&self) -> bool {
        self.max_instructions.is_some() || self.max_events != MaxEvents::All
    }
}
