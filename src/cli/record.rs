//! `record`: run a program under `rocprofv3 --att`, then convert and merge.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use clap::Args;
use sqtt2perfetto::HostClock;

use crate::args::{ClockName, Selection, Timeline};
use crate::convert::Convert;
use crate::inputs::Inputs;
use crate::output::{self, Format};
use crate::{Failure, Outcome, messages};

/// `--kernel-trace` gives the host times, the JSON has them with the kernels' names, and the pftrace is merged.
const PROFILER_FLAGS: [&str; 5] = ["--att", "--kernel-trace", "--output-format", "json", "pftrace"];
/// These would move the files that are to be converted.
const RESERVED_FLAGS: [&str; 6] = ["-d", "-o", "-f", "--output-directory", "--output-file", "--output-format"];

#[derive(Args)]
#[command(override_usage = "sqtt2perfetto record [OPTIONS] [ROCPROFV3 OPTIONS] -- APP [ARGUMENTS]")]
pub struct Record {
    /// The trace to write [default: the raw folder's name with .pftrace]
    #[arg(short, long, value_name = "OUTPUT")]
    output: Option<PathBuf>,
    /// A new folder for rocprofv3's files, which are kept [default: ./sqtt-DATE-TIME]
    #[arg(short = 'd', long, value_name = "DIR")]
    raw_dir: Option<PathBuf>,
    /// The profiler [default: rocprofv3 on the PATH, else in $ROCM_PATH/bin or /opt/rocm/bin]
    #[arg(long, value_name = "PROGRAM")]
    rocprofv3: Option<PathBuf>,
    /// Exit with status 3 if anything was damaged or lost
    #[arg(long)]
    strict: bool,
    /// From the first option that is not listed here, all up to `--` goes to rocprofv3; then comes the program
    #[arg(value_name = "APP", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    timeline: Timeline,
}

impl Record {
    pub fn run(self) -> Outcome {
        self.selection.start_threads()?;
        self.selection.options()?;
        let (passed, app) = self.split()?;
        let profiler = self.profiler()?;
        let folder = self
            .raw_dir
            .clone()
            .unwrap_or_else(|| jiff::Timestamp::now().strftime("sqtt-%Y%m%d-%H%M%S").to_string().into());
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Failure::Usage(format!(
                "{} is not empty, and an earlier run would be mixed in; name a new folder with -d",
                folder.display()
            )));
        }
        std::fs::create_dir_all(&folder).map_err(|error| output::cannot_write(&folder, error))?;
        let mut command = Command::new(&profiler);
        command.args(PROFILER_FLAGS).arg("-d").arg(&folder).args(passed).arg("--").args(app);
        let status =
            command.status().map_err(|error| Failure::Failed(format!("cannot run {}: {error}", profiler.display())))?;
        messages::say(&format!("rocprofv3's files are in {}", folder.display()));
        if status.success() {
            return self.convert(folder);
        }
        // A program that crashes late may still have left a capture.
        let _ = self.convert(folder);
        messages::say(&format!("error: rocprofv3 or the program failed ({status})"));
        Ok(exit_code(status))
    }

    /// The options for rocprofv3, and the program with its arguments.
    fn split(&self) -> Result<(&[OsString], &[OsString]), Failure> {
        let (passed, app) = match self.rest.iter().position(|argument| argument == "--") {
            _ if !self.rest[0].as_encoded_bytes().starts_with(b"-") => (&[][..], &self.rest[..]),
            Some(dashes) if dashes + 1 < self.rest.len() => (&self.rest[..dashes], &self.rest[dashes + 1..]),
            _ => {
                return Err(Failure::Usage(
                    "name the program after `--`, as in: sqtt2perfetto record -- python train.py".into(),
                ));
            }
        };
        match passed
            .iter()
            .filter_map(|flag| flag.to_str()?.split('=').next())
            .find(|flag| RESERVED_FLAGS.contains(flag))
        {
            Some(flag) => Err(Failure::Usage(format!(
                "{flag} cannot be passed to rocprofv3; put our own -o and -d before its options"
            ))),
            None => Ok((passed, app)),
        }
    }

    fn profiler(&self) -> Result<PathBuf, Failure> {
        let in_rocm = PathBuf::from(std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("bin/rocprofv3");
        let candidates = self.rocprofv3.clone().map_or(vec!["rocprofv3".into(), in_rocm], |given| vec![given]);
        candidates.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
            Failure::Failed(format!(
                "{} was not found. It comes with ROCm 7 (package rocprofiler-sdk) and needs rocprof-trace-decoder beside \
                 it; add ROCm's bin folder to the PATH, or name the program with --rocprofv3",
                candidates[0].display()
            ))
        })
    }

    fn convert(&self, folder: PathBuf) -> Outcome {
        let output = self
            .output
            .clone()
            .unwrap_or_else(|| folder.components().collect::<PathBuf>().with_added_extension("pftrace"));
        let wants_merge =
            self.timeline.clock != Some(ClockName::Cycles) && Format::by_extension(&output) == Format::Perfetto;
        let merge = if wants_merge { self.mergeable(&folder)? } else { None };
        let (selection, timeline) = (self.selection.clone(), self.timeline.clone());
        Convert {
            paths: vec![folder],
            output: Some(output),
            merge,
            strict: self.strict,
            selection,
            timeline,
            ..Convert::default()
        }
        .convert()
    }

    /// rocprofv3's own trace, if there is just one and the captures can be aligned with it.
    fn mergeable(&self, folder: &Path) -> Result<Option<PathBuf>, Failure> {
        let inputs = Inputs::open(&[folder.into()], &self.selection)?;
        let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
        let mut traces: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with("_results.pftrace")).collect();
        let timed = |capture| {
            sqtt2perfetto::survey(capture, &Default::default())
                .is_ok_and(|info| info.host_time.clock == HostClock::Boot)
        };
        let obstacle = match traces.len() {
            1 if inputs.captures.iter().all(timed) => return Ok(traces.pop()),
            1 => "a capture has no dispatch times to align it by",
            0 => "it wrote none",
            _ => "several processes wrote one; choose one with --merge",
        };
        messages::say(&format!("note: rocprofv3's own trace is not merged in, because {obstacle}"));
        Ok(None)
    }
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(crate::FAILED)
}
