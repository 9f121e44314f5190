//! `record`: run a program under `rocprofv3 --att`, then convert and merge.

mod placeholders;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use clap::Args;
use walkdir::WalkDir;

use crate::cli::args::{ClockName, Selection, Timeline};
use crate::cli::convert::Convert;
use crate::cli::format::Format;
use crate::cli::inputs::Inputs;
use crate::cli::outcome::{FAILED, Failure, Outcome};
use crate::cli::output::{self, Output};
use crate::cli::{interrupt, messages};
use crate::{Capture, HostClock, Options};

/// `--kernel-trace` gives the host times, the JSON has them with the kernels' names, and the pftrace is merged.
const PROFILER_FLAGS: [&str; 5] = ["--att", "--kernel-trace", "--output-format", "json", "pftrace"];
/// These would move the files that are to be converted, or are meant for us.
const RESERVED_FLAGS: [&str; 8] =
    ["-d", "-o", "-f", "-j", "--output-directory", "--output-file", "--output-format", "--jobs"];
const DECODER_HINT: &str = "rocprofv3 left no file. If it said that it lacks its decoder: before ROCm 7.13, install the \
    library from https://github.com/ROCm/rocprof-trace-decoder/releases, or name its folder with --att-library-path";

#[derive(Args)]
#[command(override_usage = "sqtt2perfetto record [OPTIONS] [ROCPROFV3 OPTIONS] -- APP [ARGUMENTS]")]
pub struct Record {
    /// The trace to write [default: the raw folder's name with .pftrace]
    #[arg(short, long, value_name = "OUTPUT")]
    output: Option<PathBuf>,
    /// A new folder for rocprofv3's files, which are kept. It may hold %pid% or %rank%, as may OUTPUT [default: ./sqtt-DATE-TIME]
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

/// The arguments that follow our own options.
struct PassedArguments<'a> {
    for_profiler: &'a [OsString],
    /// The program, and then its arguments.
    app: &'a [OsString],
}

impl Record {
    /// The parser takes `-j1` for the first of rocprofv3's options. This splits it, and says whether there was one.
    pub fn split_joined_option(&self, arguments: &mut Vec<OsString>) -> bool {
        let position = arguments.len() - self.rest.len();
        let joined = self.rest[0].to_str().and_then(|first| first.split_at_checked(2));
        let Some((option @ ("-j" | "-o" | "-d"), value)) = joined else { return false };
        if value.is_empty() || arguments[position - 1] == "--" {
            return false;
        }
        arguments.splice(position..=position, [option.into(), value.strip_prefix('=').unwrap_or(value).into()]);
        true
    }

    pub fn run(self) -> Outcome {
        // All that can be refused is refused before the program runs, which may take hours.
        self.selection.start_threads()?;
        let options = self.selection.options()?;
        let passed = self.passed_arguments()?;
        let profiler = self.find_profiler()?;
        let folder = self.create_folder()?;
        let output = self.checked_output(&folder)?;

        let mut command = Command::new(&profiler);
        command.args(PROFILER_FLAGS).arg("-d").arg(&folder).args(passed.for_profiler).arg("--").args(passed.app);
        let (status, was_interrupted) = interrupt::wait_for(&mut command)
            .map_err(|error| Failure::cannot(&format!("run {}", profiler.display()), &error))?;
        if !status.success() && !was_interrupted && is_empty(&folder) {
            messages::note(DECODER_HINT);
        }
        messages::say(&format!("rocprofv3's files are in {}", folder.display()));

        // A program that crashes late may still have left a capture.
        let converted = self.convert(folder, output, options);
        if status.success() {
            return converted;
        }
        if let Err(failure) = converted {
            failure.report();
        }
        let what = if was_interrupted { "the program was interrupted" } else { "rocprofv3 or the program failed" };
        messages::error(&format!("{what} ({status})"));
        Ok(exit_code(status))
    }

    fn passed_arguments(&self) -> Result<PassedArguments<'_>, Failure> {
        // clap has taken away a `--` that directly follows our own options.
        let starts_with_option = self.rest[0].as_encoded_bytes().starts_with(b"-");
        if !starts_with_option {
            return Ok(PassedArguments { for_profiler: &[], app: &self.rest });
        }

        let mut halves = self.rest.splitn(2, |argument| argument == "--");
        let for_profiler = halves.next().unwrap_or_default();
        let app = halves.next().unwrap_or_default();
        if app.is_empty() {
            return Err(Failure::Usage(
                "name the program after `--`, as in: sqtt2perfetto record -- python train.py".into(),
            ));
        }
        for argument in for_profiler {
            let argument = argument.to_string_lossy();
            let (flag, _value) = argument.split_once('=').unwrap_or((&argument, ""));
            let flag = if flag.starts_with("--") { flag } else { flag.get(..2).unwrap_or(flag) };
            if RESERVED_FLAGS.contains(&flag) {
                return Err(Failure::Usage(format!(
                    "{flag} cannot be passed to rocprofv3; put our own -o, -d and -j before its options"
                )));
            }
        }
        Ok(PassedArguments { for_profiler, app })
    }

    fn find_profiler(&self) -> Result<PathBuf, Failure> {
        let candidates = match &self.rocprofv3 {
            Some(given) => vec![given.clone()],
            None => {
                let rocm = std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into());
                vec!["rocprofv3".into(), Path::new(&rocm).join("bin/rocprofv3")]
            }
        };
        candidates.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
            Failure::Failed(format!(
                "{} was not found. It comes with ROCm 7 (package rocprofiler-sdk), and before 7.13 needs the library \
                 from https://github.com/ROCm/rocprof-trace-decoder/releases; add ROCm's bin folder to the PATH, or name the program with --rocprofv3",
                candidates[0].display()
            ))
        })
    }

    /// The empty folder for rocprofv3's files.
    fn create_folder(&self) -> Result<PathBuf, Failure> {
        let folder = match &self.raw_dir {
            Some(given) => given.clone(),
            None => jiff::Timestamp::now().strftime("sqtt-%Y%m%d-%H%M%S").to_string().into(),
        };
        let folder = placeholders::own_path(&folder, false)?;
        if !is_empty(&folder) {
            return Err(Failure::Usage(format!(
                "{} is not empty, and an earlier run would be mixed in; name a new folder with -d",
                folder.display()
            )));
        }
        std::fs::create_dir_all(&folder).map_err(|error| Failure::cannot_write(&folder, &error))?;
        Ok(folder)
    }

    /// The trace's path, if a trace may be written there.
    fn checked_output(&self, folder: &Path) -> Result<PathBuf, Failure> {
        let path = match &self.output {
            Some(given) => placeholders::own_path(given, true)?,
            None => {
                // Going through the components drops a slash at the end.
                let path = folder.components().as_path().with_added_extension("pftrace");
                output::keep_other_files(&path, Format::Perfetto)?;
                path
            }
        };
        // Opening a named pipe would wait for its reader, and closing it would end that.
        let is_pipe_or_device = path.metadata().is_ok_and(|existing| !existing.is_file() && !existing.is_dir());
        if !is_pipe_or_device {
            Output::create(&path, Format::by_extension(&path).content())?;
        }
        Ok(path)
    }

    fn convert(&self, folder: PathBuf, output: PathBuf, options: Options) -> Outcome {
        let wants_merge =
            self.timeline.clock != Some(ClockName::Cycles) && Format::by_extension(&output) == Format::Perfetto;
        let merge = if wants_merge { self.trace_to_merge(&folder, &options)? } else { None };
        let convert = Convert {
            paths: vec![folder],
            output: Some(output),
            merge,
            strict: self.strict,
            selection: self.selection.clone(),
            timeline: self.timeline.clone(),
            ..Convert::default()
        };
        convert.convert(options)
    }

    /// rocprofv3's own trace, if there is just one and the captures can be aligned with it.
    fn trace_to_merge(&self, folder: &Path, options: &Options) -> Result<Option<PathBuf>, Failure> {
        let inputs = Inputs::open(&[folder.into()], &self.selection)?;
        let mut traces = profiler_traces(folder);
        let obstacle = match traces.len() {
            1 if all_have_host_times(&inputs.captures, options) => return Ok(traces.pop()),
            1 => "a capture has no dispatch times to align it by",
            0 => "it wrote none",
            _ => "several processes wrote one; to choose one, convert the folder again with --merge FILE",
        };
        messages::note(&format!("rocprofv3's own trace is not merged in, because {obstacle}"));
        Ok(None)
    }
}

fn is_empty(folder: &Path) -> bool {
    !folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

fn profiler_traces(folder: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.to_string_lossy().ends_with("_results.pftrace")).collect()
}

/// Whether there is a host time for some capture, and for all that have waves.
fn all_have_host_times(captures: &[Capture], options: &Options) -> bool {
    // The survey of a capture that the filters exclude would fail.
    let mut unfiltered = options.clone();
    unfiltered.filter = Default::default();
    unfiltered.code_cache.get_or_insert_default();
    let mut is_any_placed = false;
    for capture in captures {
        let Ok(info) = crate::survey(capture, &unfiltered) else { return false };
        let is_placed = info.host_time.clock == HostClock::Boot;
        if !is_placed && info.streams.iter().any(|stream| stream.waves > 0) {
            return false;
        }
        is_any_placed |= is_placed;
    }
    is_any_placed
}

/// The status as a shell reports it.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        const KILLED_BY_SIGNAL: u8 = 128;
        return KILLED_BY_SIGNAL + signal as u8;
    }
    status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(FAILED)
}
