//! The figures that can be compared between two builds of a kernel.

use std::fmt;

use super::section::{Section, Unit};
use crate::analysis::cause::WaveCause;
use crate::analysis::figures::FindingId;
use crate::analysis::keys::{IdleCause, Key, Phase, Pipe};
use crate::model::{Class, Grouped, State};

/// A figure that does not depend on how many waves were traced. It displays as its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Figure {
    /// The mean length of a dispatch.
    CyclesPerDispatch,
    /// The mean number of its waves on the traced shader engines.
    WavesPerDispatch,
    /// The mean life of a traced wave.
    CyclesPerWave,
    /// The mean number of its records.
    InstructionsPerWave,
    /// The mean number of waves on a SIMD while it has any.
    WavesPerSimd,
    /// The vector registers that a wave is allotted.
    Vgprs,
    /// The scalar registers that a wave is allotted.
    Sgprs,
    /// The LDS that a workgroup is allotted.
    LdsBytes,
    /// The registers of both kinds that the compiler spilled.
    Spills,
    /// The median number of passes through a loop. Loops are numbered from 1, in order of address.
    MedianTrips(usize),
    /// The median length of a pass through that loop.
    MedianCyclesPerIteration(usize),
    /// The 95th percentile of that length.
    P95CyclesPerIteration(usize),
    /// The ceiling of a finding, as a percentage. It is 100 if nothing bounds the finding.
    Ceiling(FindingId),
    /// The cycles of a dispatch before the mean CU's first wave.
    Ramp,
    /// Those in which it has any wave.
    Occupied,
    /// Those between two of its waves.
    Between,
    /// Those after its last.
    Tail,
    /// The cycles of a dispatch in which the main pipe works.
    MainPipeBusy,
    /// Those in which its SIMD has no wave, between two that it has.
    MainPipeWithoutWaves,
    /// Those in which it idles with this cause.
    Exposed(WaveCause),
    /// A wave's cycles with this cause.
    WaveTime(WaveCause),
    /// The percentage of the critical path that instructions of this class have.
    Critical(Class),
    /// A wave's cycles in a state.
    State(State),
    /// A wave's cycles at waits or barriers with this cause.
    Wait(IdleCause),
    /// A wave's cycles in a phase.
    Phase(Phase),
    /// The percentage of the time in which a unit works.
    PipeBusy(Pipe),
    /// The percentage of the time in which the matrix unit idles with this cause.
    MatrixIdle(IdleCause),
    /// A wave's cycles on a source line, as `file.py:12`. A line that an edit moved has its later number.
    Line(String),
    /// A wave's cycles in the instructions with this mnemonic.
    Mnemonic(String),
}

impl Figure {
    /// The group that it is listed in.
    pub fn section(&self) -> Section {
        match self {
            Self::CyclesPerDispatch | Self::CyclesPerWave | Self::InstructionsPerWave | Self::WavesPerSimd => {
                Section::Totals
            }
            Self::WavesPerDispatch => Section::Totals,
            Self::Vgprs | Self::Sgprs | Self::LdsBytes | Self::Spills => Section::Resources,
            Self::MedianTrips(_) | Self::MedianCyclesPerIteration(_) | Self::P95CyclesPerIteration(_) => Section::Loops,
            Self::Ceiling(_) => Section::Findings,
            Self::Ramp | Self::Occupied | Self::Between | Self::Tail => Section::CuTime,
            Self::MainPipeBusy | Self::MainPipeWithoutWaves | Self::Exposed(_) => Section::MainPipe,
            Self::WaveTime(_) => Section::WaveTime,
            Self::Critical(_) => Section::Critical,
            Self::State(_) | Self::Wait(_) | Self::Phase(_) => Section::Time,
            Self::PipeBusy(_) => Section::Pipes,
            Self::MatrixIdle(_) => Section::MatrixIdle,
            Self::Line(_) => Section::Lines,
            Self::Mnemonic(_) => Section::Mnemonics,
        }
    }

    /// What it is given in.
    pub fn unit(&self) -> Unit {
        match self {
            Self::WavesPerDispatch | Self::InstructionsPerWave | Self::WavesPerSimd | Self::MedianTrips(_) => {
                Unit::Count
            }
            Self::Vgprs | Self::Sgprs | Self::LdsBytes | Self::Spills => Unit::Count,
            Self::Ceiling(_) | Self::Critical(_) | Self::PipeBusy(_) | Self::MatrixIdle(_) => Unit::Percent,
            _ => Unit::Cycles,
        }
    }

    /// A value of it for people, or a dash.
    pub fn format(&self, value: Option<f64>) -> String {
        const WHOLE_NUMBERS_FROM: f64 = 100.0;
        match value {
            None => "-".into(),
            Some(value) if self.unit() == Unit::Percent => format!("{value:.1}"),
            Some(value) if value < WHOLE_NUMBERS_FROM && value.fract() != 0.0 => format!("{value:.1}"),
            Some(value) => Grouped(value.round() as u64).to_string(),
        }
    }

    /// Its key in the report and in a [`Condition`](super::Condition). Unlike its name, this never changes.
    pub fn key(&self) -> String {
        match self {
            Self::CyclesPerDispatch => "dispatch_cycles".into(),
            Self::WavesPerDispatch => "waves_per_dispatch".into(),
            Self::CyclesPerWave => "cycles_per_wave".into(),
            Self::InstructionsPerWave => "instructions_per_wave".into(),
            Self::WavesPerSimd => "waves_per_simd".into(),
            Self::Vgprs => "vgprs".into(),
            Self::Sgprs => "sgprs".into(),
            Self::LdsBytes => "lds_bytes".into(),
            Self::Spills => "spills".into(),
            Self::MedianTrips(number) => format!("loop.{number}.trips"),
            Self::MedianCyclesPerIteration(number) => format!("loop.{number}.cycles"),
            Self::P95CyclesPerIteration(number) => format!("loop.{number}.p95"),
            Self::Ceiling(id) => format!("finding.{}", id.key()),
            Self::Ramp | Self::Occupied | Self::Between | Self::Tail => format!("cu_time.{self}"),
            Self::MainPipeBusy => "main_pipe.busy".into(),
            Self::MainPipeWithoutWaves => "main_pipe.no_wave".into(),
            Self::Exposed(cause) => format!("exposed.{}", cause.key()),
            Self::WaveTime(cause) => format!("wave_time.{}", cause.key()),
            Self::Critical(class) => format!("critical.{}", class.name().to_lowercase()),
            Self::State(state) => format!("states.{}", state.name()),
            Self::Wait(cause) => format!("waits.{}", cause.key()),
            Self::Phase(phase) => format!("phases.{}", phase.key()),
            Self::PipeBusy(pipe) => format!("pipes.{}", pipe.name()),
            Self::MatrixIdle(cause) => format!("matrix_idle.{}", cause.key()),
            Self::Line(name) => format!("line.{name}"),
            Self::Mnemonic(name) => format!("mnemonic.{name}"),
        }
    }

    /// The figure with this [`Self::key`].
    pub fn with_key(key: &str) -> Option<Self> {
        let candidates = match key.split_once('.') {
            Some(("line", name)) if !name.is_empty() => vec![Self::Line(name.into())],
            Some(("mnemonic", name)) if !name.is_empty() => vec![Self::Mnemonic(name.into())],
            Some(("loop", rest)) => Self::of_loop(rest.split('.').next()?.parse().ok()?).into(),
            _ => Self::common(),
        };
        candidates.into_iter().find(|figure| figure.key() == key)
    }

    /// The figures of the loop with this number.
    pub fn of_loop(number: usize) -> [Self; 3] {
        [Self::MedianTrips(number), Self::MedianCyclesPerIteration(number), Self::P95CyclesPerIteration(number)]
    }

    /// All figures that belong to no loop, line or mnemonic.
    pub fn common() -> Vec<Self> {
        let mut all = vec![Self::CyclesPerDispatch, Self::CyclesPerWave, Self::InstructionsPerWave, Self::WavesPerSimd];
        all.extend([Self::WavesPerDispatch, Self::Vgprs, Self::Sgprs, Self::LdsBytes, Self::Spills]);
        all.extend(FindingId::ALL.iter().copied().map(Self::Ceiling));
        all.extend([Self::Ramp, Self::Occupied, Self::Between, Self::Tail]);
        all.extend([Self::MainPipeBusy, Self::MainPipeWithoutWaves]);
        all.extend(WaveCause::KEYS.iter().copied().map(Self::Exposed));
        all.extend(WaveCause::KEYS.iter().copied().map(Self::WaveTime));
        all.extend(Class::ALL.map(Self::Critical));
        all.extend(State::KEYS.iter().copied().map(Self::State));
        all.extend(IdleCause::WAITS.iter().copied().map(Self::Wait));
        all.extend(Phase::ALL.iter().copied().map(Self::Phase));
        all.extend(Pipe::ALL.iter().copied().map(Self::PipeBusy));
        all.extend(IdleCause::ALL.iter().copied().map(Self::MatrixIdle));
        all
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CyclesPerDispatch => f.pad("cycles per dispatch"),
            Self::WavesPerDispatch => f.pad("waves per dispatch"),
            Self::CyclesPerWave => f.pad("cycles per wave"),
            Self::InstructionsPerWave => f.pad("instructions per wave"),
            Self::WavesPerSimd => f.pad("waves per SIMD"),
            Self::Vgprs => f.pad("VGPRs"),
            Self::Sgprs => f.pad("SGPRs"),
            Self::LdsBytes => f.pad("LDS bytes"),
            Self::Spills => f.pad("spills"),
            Self::MedianTrips(number) => f.pad(&format!("loop {number}: median trips")),
            Self::MedianCyclesPerIteration(number) => f.pad(&format!("loop {number}: median cycles per iteration")),
            Self::P95CyclesPerIteration(number) => f.pad(&format!("loop {number}: 95th percentile")),
            Self::Ceiling(id) => f.pad(&FindingId::name_of(id.key())),
            Self::Ramp => f.pad("ramp"),
            Self::Occupied => f.pad("occupied"),
            Self::Between => f.pad("between"),
            Self::Tail => f.pad("tail"),
            Self::MainPipeBusy => f.pad("busy"),
            Self::MainPipeWithoutWaves => f.pad(IdleCause::NoWave.name()),
            Self::Exposed(cause) | Self::WaveTime(cause) => f.pad(&cause.to_string()),
            Self::Critical(class) => f.pad(class.name()),
            Self::State(state) => f.pad(state.name()),
            Self::Wait(cause) | Self::MatrixIdle(cause) => f.pad(cause.name()),
            Self::Phase(phase) => f.pad(phase.name()),
            Self::PipeBusy(pipe) => f.pad(pipe.name()),
            Self::Line(name) | Self::Mnemonic(name) => f.pad(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_figure_is_found_by_its_key_alone() {
        let named = [Figure::Line("a.b.py:7".into()), Figure::Mnemonic("s_nop".into())];
        for figure in Figure::common().into_iter().chain(Figure::of_loop(12)).chain(named) {
            assert_eq!(Figure::with_key(&figure.key()), Some(figure));
        }
        assert_eq!(["loop.1", "loop.x.trips", "line.", "finding.x"].map(Figure::with_key), [const { None }; 4]);
    }
}
