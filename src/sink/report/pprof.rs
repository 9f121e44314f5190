//! The report as a profile in pprof's format, for flame graphs.
//!
//! A stack is the kernel, its loops, the source lines from the kernel's own to the innermost, and the instruction.

use std::collections::HashMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::assembly::Assembly;
use super::phrases::loop_name;
use crate::analysis::{CaptureFigures, InstructionFigures, KernelFigures, WaveCause};
use crate::proto::pprof::{Function, Label, Line, Location, Profile, Sample, ValueType};
use crate::{Cycles, SourceLine};

const SAMPLE_TYPES: [&str; 3] = ["total", "exposed", "critical"];

/// A box of the flame graph.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    name: String,
    line: Option<SourceLine>,
}

impl Frame {
    fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), line: None }
    }
}

#[derive(Default)]
struct Builder {
    profile: Profile,
    strings: HashMap<String, i64>,
    frames: HashMap<Frame, u64>,
}

pub(super) fn write(out: impl Write, captures: &[CaptureFigures]) -> io::Result<()> {
    let mut builder = Builder::default();
    // The format wants the empty string first.
    builder.string("");
    for name in SAMPLE_TYPES {
        let sample_type = ValueType { r#type: builder.string(name), unit: builder.string("cycles") };
        builder.profile.sample_type.push(sample_type);
    }
    builder.profile.default_sample_type = builder.string(SAMPLE_TYPES[0]);
    for capture in captures {
        for kernel in &capture.kernels {
            builder.add_kernel(&capture.name, kernel);
        }
    }
    let mut compressed = GzEncoder::new(out, Compression::default());
    compressed.write_all(&builder.profile.encode_to_vec())?;
    compressed.finish()?.flush()
}

fn stack(assembly: &Assembly, instruction: &InstructionFigures) -> Vec<Frame> {
    let kernel = assembly.kernel;
    let name = format!("{:#x} {}", instruction.location.elf_address, assembly.text(instruction));
    let mut frames = vec![Frame { name, line: instruction.source.first().cloned() }];
    for line in &instruction.source {
        let name = format!("{} {}", line.short(), kernel.text_of(line).unwrap_or(&line.function));
        frames.push(Frame { name: name.trim_end().into(), line: Some(line.clone()) });
    }
    frames.extend(kernel.loops_around(instruction).map(|figures| Frame::named(loop_name(kernel, figures))));
    frames.push(Frame::named(kernel.name()));
    frames
}

impl Builder {
    fn add_kernel(&mut self, capture: &str, kernel: &KernelFigures) {
        let Some(pipe) = &kernel.main_pipe else { return };
        let assembly = Assembly::of(kernel);
        for each in kernel.executed() {
            self.add_sample(capture, stack(&assembly, each), [each.time.cycles(), each.time.exposed(), each.critical]);
        }

        // The critical path does not tell start-up from the other time that is no instruction's.
        let rest = kernel.critical_without_address();
        let without_address = kernel.cycles_without_address();
        let (starting, unknown) = if without_address == Cycles(0) { (rest, Cycles(0)) } else { (Cycles(0), rest) };
        let start_up = [kernel.wave_time[WaveCause::StartUp], pipe.idle[WaveCause::StartUp], starting];
        for (name, values) in
            [("start-up", start_up), ("without an address", [without_address, pipe.without_address, unknown])]
        {
            self.add_sample(capture, vec![Frame::named(name), Frame::named(kernel.name())], values);
        }
    }

    /// The stack begins with its leaf.
    fn add_sample(&mut self, capture: &str, stack: Vec<Frame>, values: [Cycles; 3]) {
        if values == [Cycles(0); 3] {
            return;
        }
        let sample = Sample {
            location_id: stack.into_iter().map(|frame| self.location(frame)).collect(),
            value: values.map(|cycles| i64::try_from(cycles.0).unwrap_or(i64::MAX)).into(),
            label: vec![Label { key: self.string("capture"), str: self.string(capture) }],
        };
        self.profile.sample.push(sample);
    }

    /// Viewers label a box with its function, so each frame is a function of its own. They share their ids.
    fn location(&mut self, frame: Frame) -> u64 {
        if let Some(&id) = self.frames.get(&frame) {
            return id;
        }
        let id = self.frames.len() as u64 + 1;
        let (file, line) = frame.line.as_ref().map_or(("", 0), |line| (&*line.file, line.line));
        let function = Function { id, name: self.string(&frame.name), filename: self.string(file) };
        self.profile.function.push(function);
        self.profile.location.push(Location { id, line: vec![Line { function_id: id, line: line.into() }] });
        self.frames.insert(frame, id);
        id
    }

    fn string(&mut self, text: &str) -> i64 {
        let table = &mut self.profile.string_table;
        *self.strings.entry(text.into()).or_insert_with(|| {
            table.push(text.into());
            table.len() as i64 - 1
        })
    }
}
