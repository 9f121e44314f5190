//! The options that say what to read, and what to keep of it.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::counters::Counters;
use super::raw::Raw;
use super::values::{Numbers, chip, number, numbers, source_map, window};
use crate::cli::cures;
use crate::cli::outcome::Failure;
use crate::{Chip, Cycles, Filter, InputOptions, Options};

/// What to read, and what to keep of it.
#[derive(Args, Clone, Default)]
pub struct Selection {
    /// All input options are clones of this, so that the two sides of a diff read a pipe or a bundle only once.
    #[arg(skip)]
    shared: InputOptions,

    /// Threads [default: all]
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Keep these shader engines, such as 0,2-3
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Filters")]
    se: Vec<Numbers>,
    /// Keep these CUs (WGPs on RDNA)
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Filters")]
    cu: Vec<Numbers>,
    /// Keep these SIMDs
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Filters")]
    simd: Vec<Numbers>,
    /// Keep these wave slots
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Filters")]
    slot: Vec<Numbers>,
    /// Keep kernels whose name matches
    #[arg(long, value_name = "REGEX", help_heading = "Filters")]
    kernel: Option<String>,
    /// Keep these dispatches, by the numbers that `info` prints
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Filters")]
    dispatch: Vec<Numbers>,
    /// Keep this window, counted from the start of the timeline; either end may be left out
    #[arg(long, value_name = "A:B", value_parser = window, help_heading = "Filters")]
    cycles: Option<Range<Cycles>>,
    /// Keep the idle time before the first dispatch and after the last wave
    #[arg(long, help_heading = "Filters")]
    no_trim: bool,

    /// Add a code object; without an address, its place is worked out from the waves
    #[arg(long, value_name = "FILE[@ADDRESS]", help_heading = "Code")]
    code_object: Vec<PathBuf>,
    /// Use no code, be it in code objects or in code.json
    #[arg(long, conflicts_with = "code_object", help_heading = "Code")]
    no_code: bool,
    /// The chip that ran the capture, such as gfx950 [default: from its files, else a guess]
    #[arg(long, value_name = "NAME", value_parser = chip, help_heading = "Code")]
    chip: Option<&'static Chip>,
    /// Seek source files whose recorded path starts with OLD under NEW
    #[arg(long, value_name = "OLD=NEW", value_parser = source_map, help_heading = "Code")]
    source_map: Vec<(PathBuf, PathBuf)>,
    /// Read no source files, so that no output quotes them
    #[arg(long, conflicts_with = "source_map", help_heading = "Code")]
    no_source: bool,

    #[command(flatten)]
    pub counters: Counters,
    #[command(flatten)]
    raw: Raw,
}

impl Selection {
    /// Starts the one pool of threads. Each command calls this once, before anything else.
    pub fn start_threads(&self) -> Result<(), Failure> {
        self.threads().build_global().map_err(cannot_start_threads)
    }

    /// A pool for one piece of work, in a process that is not ours.
    pub fn own_threads(&self) -> Result<ThreadPool, Failure> {
        self.threads().build().map_err(cannot_start_threads)
    }

    fn threads(&self) -> ThreadPoolBuilder {
        const MOST_THREADS: usize = 1024;
        match self.jobs {
            Some(jobs) => ThreadPoolBuilder::new().num_threads(jobs.get().min(MOST_THREADS)),
            None => ThreadPoolBuilder::new(),
        }
    }

    pub fn control_file(&self) -> Option<PathBuf> {
        self.raw.control.clone()
    }

    pub fn joins_chunks(&self) -> bool {
        self.raw.joins_chunks()
    }

    /// A command calls this once, so that all its runs share their code objects.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::default();
        options.code_cache = Some(Arc::default());
        options.filter = self.filter()?;
        options.no_trim = self.no_trim;
        options.counters = self.counters.names();
        options.cures = cures::cures();
        Ok(options)
    }

    fn filter(&self) -> Result<Filter, Failure> {
        let mut filter = Filter::default();
        filter.se = joined(&self.se);
        filter.cu = joined(&self.cu);
        filter.simd = joined(&self.simd);
        filter.slot = joined(&self.slot);
        filter.dispatch = joined(&self.dispatch);
        filter.cycles = self.cycles.clone();
        if let Some(pattern) = &self.kernel
            && let Err(error) = filter.set_kernel(pattern)
        {
            // The lines before the last draw the pattern, with a mark under the fault.
            let text = error.to_string();
            let reason = text.lines().last().unwrap_or_default().replace("error: ", "");
            return Err(Failure::Usage(format!("--kernel is no regular expression: {reason}")));
        }
        Ok(filter)
    }

    pub fn input_options(&self) -> Result<InputOptions, Failure> {
        let mut options = self.shared.clone();
        for given in &self.code_object {
            options.code_objects.push(path_and_address(given)?);
        }
        options.no_code = self.no_code;
        options.chip = self.chip;
        options.source_maps = self.source_map.clone();
        options.no_source = self.no_source;
        self.raw.add_to(&mut options)?;
        Ok(options)
    }
}

fn cannot_start_threads(error: ThreadPoolBuildError) -> Failure {
    Failure::Failed(format!("cannot start threads ({error}); try a smaller -j"))
}

/// The numbers of an option that may be given several times.
fn joined<T: From<u32>>(lists: &[Numbers]) -> Vec<T> {
    lists.iter().flat_map(|list| &list.0).map(|&number| number.into()).collect()
}

/// Splits `FILE[@ADDRESS]` at the last `@`, unless the whole is the name of a file.
fn path_and_address(given: &Path) -> Result<(PathBuf, Option<u64>), Failure> {
    if !given.is_file()
        && let Some(text) = given.to_str()
        && let Some((path, address)) = text.rsplit_once('@')
    {
        return match number(address) {
            Ok(address) => Ok((path.into(), Some(address))),
            Err(_) => Err(Failure::Usage(format!(
                "--code-object {text}: there is no such file, and {address} is no address such as 0x7f2a00000000"
            ))),
        };
    }
    Ok((given.into(), None))
}
