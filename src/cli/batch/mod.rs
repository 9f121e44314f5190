//! `--out-dir`: one trace for each capture, in parallel, going on past a bad one.

mod jobs;
mod results;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;
use sqtt2perfetto::{InputOptions, Options, Source, Summary};

use crate::outcome::{Failure, Outcome};
use crate::writer::TraceWriter;
use crate::{cures, messages, replacement};
use jobs::{Job, Shard, shard};
use results::{JobResult, Status};

#[derive(Args, Default)]
#[command(next_help_heading = "Batch")]
pub struct BatchArgs {
    /// Write one trace for each capture into this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "merge"])]
    pub out_dir: Option<PathBuf>,
    /// Pass over captures whose trace is already there
    #[arg(long, requires = "out_dir")]
    skip_existing: bool,
    /// Convert only the Kth of every N captures, counting from 1
    #[arg(long, value_name = "K/N", value_parser = shard, requires = "out_dir")]
    shard: Option<Shard>,
}

/// How each capture of a batch is read and written.
pub struct Conversion<'a> {
    pub input_options: InputOptions,
    pub writer: &'a TraceWriter<'a>,
    pub folder: &'a Path,
}

impl BatchArgs {
    pub fn run(
        &self,
        sources: Vec<sqtt2perfetto::Result<Source>>,
        conversion: &Conversion,
        options: &Options,
        strict: bool,
    ) -> Outcome {
        let mut jobs = jobs::named(sources, conversion.writer.format);
        if let Some(shard) = self.shard {
            jobs = shard.select(jobs);
        }
        let folder = conversion.folder;
        std::fs::create_dir_all(folder).map_err(|error| Failure::cannot_write(folder, &error))?;
        replacement::remove_leftovers(folder, jobs.iter().map(|job| job.trace_name.as_str()));
        let results = messages::with_progress(options, |options| {
            in_parallel(&jobs, |job| JobResult {
                trace_name: job.trace_name.clone(),
                status: self.run_job(job, conversion, options),
            })
        });
        results::report(&results, folder, strict)
    }

    fn run_job(&self, job: &Job, conversion: &Conversion, options: &Options) -> Status {
        let source = match &job.source {
            Ok(source) => source,
            Err(error) => return Status::Failed(cures::explain(error)),
        };
        let path = conversion.folder.join(&job.trace_name);
        if self.skip_existing && path.metadata().is_ok_and(|file| file.len() > 0) {
            return Status::Skipped("already there");
        }
        match conversion.convert(source, &path, options) {
            Ok(summary) => Status::Converted(summary),
            Err(Failure::NothingSelected(_)) => Status::Skipped("excluded by the filters"),
            Err(Failure::Failed(problem) | Failure::Usage(problem)) => Status::Failed(problem),
            Err(Failure::PipeClosed) => Status::Failed("its pipe was closed".into()),
        }
    }
}

impl Conversion<'_> {
    fn convert(&self, source: &Source, path: &Path, options: &Options) -> Result<Summary, Failure> {
        let capture = source.open(&self.input_options)?;
        let written = self.writer.write(&[capture], options, Some(path))?;
        Ok(written.summary)
    }
}

/// Runs all jobs on the pool, and gives their results in order.
///
/// No more captures are open at a time than there are threads. A parallel iterator would not keep to that, because a
/// thread that waits for one of its capture's streams would start another capture meanwhile.
fn in_parallel(jobs: &[Job], run: impl Fn(&Job) -> JobResult + Sync) -> Vec<JobResult> {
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
        for _ in 0..rayon::current_num_threads().min(jobs.len()) {
            scope.spawn(feed_pool);
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
