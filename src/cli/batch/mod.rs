//! `--out-dir`: files for each capture, in parallel, going on past a bad one.

mod product;
mod results;
mod shard;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;

pub use self::product::Product;
use self::results::{JobResult, Status};
use self::shard::{Shard, shard};
use crate::cli::names::Named;
use crate::cli::outcome::{Failure, Outcome};
use crate::cli::{cures, messages};
use crate::{InputOptions, Options, Source, Summary};

/// A process may usually have 1,024 files open, and the inputs and spools need theirs too.
const MOST_OPEN_OUTPUTS: usize = 256;

#[derive(Args, Default)]
#[command(next_help_heading = "Batch")]
pub struct BatchArgs {
    /// Write each capture by itself into this folder
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Pass over captures whose output is already there
    #[arg(long, requires = "out_dir")]
    skip_existing: bool,
    /// Take only the Kth of every N captures, counting from 1
    #[arg(long, value_name = "K/N", value_parser = shard, requires = "out_dir")]
    shard: Option<Shard>,
}

/// How each capture of a batch is read and written.
pub struct Conversion<'a, P> {
    pub input_options: InputOptions,
    pub product: &'a P,
    pub folder: &'a Path,
}

impl BatchArgs {
    pub fn run<P: Product>(
        &self,
        mut jobs: Vec<Named>,
        conversion: &Conversion<P>,
        options: &Options,
        strict: bool,
    ) -> Outcome {
        let Conversion { product, folder, .. } = *conversion;
        if let Some(shard) = self.shard {
            jobs = shard.select(jobs);
        }
        product.prepare(folder, jobs.iter().map(|job| job.name.as_str()))?;
        let most_at_once = MOST_OPEN_OUTPUTS / product.folders(folder).len();
        let results = messages::with_progress(options, |options| {
            in_parallel(&jobs, most_at_once, |job| JobResult {
                file_name: if job.source.is_ok() { product.file_name(&job.name) } else { "-".into() },
                status: self.run_job(job, conversion, options),
            })
        });
        results::report::<P>(&results, folder, strict)
    }

    fn run_job(&self, job: &Named, conversion: &Conversion<impl Product>, options: &Options) -> Status {
        let source = match &job.source {
            Ok(source) => source,
            Err(error) => return Status::Failed(cures::explain(error)),
        };
        if self.skip_existing && conversion.product.is_there(conversion.folder, &job.name) {
            return Status::Skipped("already there");
        }
        match conversion.convert(source, &job.name, options) {
            Ok(summary) => Status::Converted(summary),
            Err(Failure::NothingSelected(_)) => Status::Skipped("excluded by the filters"),
            Err(failure) => Status::Failed(failure.message().into()),
        }
    }
}

impl<P: Product> Conversion<'_, P> {
    fn convert(&self, source: &Source, name: &str, options: &Options) -> Result<Summary, Failure> {
        self.product.write_capture(&source.open(&self.input_options)?, name, self.folder, options)
    }
}

/// Runs all jobs on the pool, and gives their results in order.
///
/// No more captures are open at a time than there are threads. A parallel iterator would not keep to that, because a
/// thread that waits for one of its capture's streams would start another capture meanwhile.
fn in_parallel(jobs: &[Named], most_at_once: usize, run: impl Fn(&Named) -> JobResult + Sync) -> Vec<JobResult> {
    let results: Vec<OnceLock<JobResult>> = jobs.iter().map(|_| OnceLock::new()).collect();
    let next_job = AtomicUsize::new(0);
    let feed_pool = || {
        loop {
            let index = next_job.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else { break };
            // The scope moves the job onto the pool, so that no more threads work than were asked for.
            results[index].get_or_init(|| rayon::scope(|_| run(job)));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(jobs.len()).min(most_at_once) {
            scope.spawn(feed_pool);
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
