//! The groups in which compared figures are listed.

/// A group of [`Figure`](super::Figure)s. Sections sort in the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Section {
    /// The figures of whole dispatches and waves.
    Totals,
    /// Registers and LDS.
    Resources,
    /// The figures of each loop.
    Loops,
    /// The ceilings of the findings.
    Findings,
    /// The dispatch's length by the parts of CU time.
    CuTime,
    /// The part of that from a CU's first wave to its last, by what the main pipe does.
    MainPipe,
    /// A wave's cycles by cause.
    WaveTime,
    /// The critical path by class of instruction.
    Critical,
    /// A wave's cycles by state, wait and phase.
    Time,
    /// How busy each unit is.
    Pipes,
    /// Why the matrix unit idles.
    MatrixIdle,
    /// A wave's cycles by source line.
    Lines,
    /// A wave's cycles by mnemonic.
    Mnemonics,
}

/// What a figure is given in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Cycles.
    Cycles,
    /// A percentage of some time.
    Percent,
    /// A number of things, which two runs of one build agree on.
    Count,
}

impl Unit {
    /// Its key in the report.
    pub fn key(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Percent => "percent",
            Self::Count => "count",
        }
    }
}

impl Section {
    /// Its key in the report.
    pub fn key(self) -> &'static str {
        match self {
            Self::Totals => "totals",
            Self::Resources => "resources",
            Self::Loops => "loops",
            Self::Findings => "findings",
            Self::CuTime => "cu_time",
            Self::MainPipe => "main_pipe",
            Self::WaveTime => "wave_time",
            Self::Critical => "critical",
            Self::Time => "time",
            Self::Pipes => "pipes",
            Self::MatrixIdle => "matrix_idle",
            Self::Lines => "lines",
            Self::Mnemonics => "mnemonics",
        }
    }

    /// Its heading for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Totals => "Totals",
            Self::Resources => "Resources",
            Self::Loops => "Loops, in order of address",
            Self::Findings => "Findings, ceiling in %",
            Self::CuTime => "CU time, cycles of the dispatch",
            Self::MainPipe => "Main pipe, cycles of the dispatch (modelled)",
            Self::WaveTime => "Wave time, cycles per wave",
            Self::Critical => "Critical path, %",
            Self::Time => "Cycles per wave",
            Self::Pipes => "Pipes busy, % (modelled)",
            Self::MatrixIdle => "Matrix idle, %",
            Self::Lines => "Source lines, cycles per wave",
            Self::Mnemonics => "Mnemonics, cycles per wave",
        }
    }

    /// Whether it can be long, and so has its largest changes first.
    pub fn is_ranked(self) -> bool {
        matches!(self, Self::MainPipe | Self::WaveTime | Self::Critical | Self::Lines | Self::Mnemonics)
    }

    /// Whether its figures are set side by side only if both sides have them all.
    pub(super) fn needs_both_sides(self) -> bool {
        self.is_ranked() || matches!(self, Self::Findings | Self::CuTime)
    }
}
