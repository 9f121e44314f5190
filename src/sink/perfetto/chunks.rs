//! Compresses chunks of packets on whichever threads are free, and keeps them in order.
//!
//! The producer never waits for a job that has not started: it runs such a job itself. So this cannot deadlock,
//! however few threads the pool has.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use flate2::Compression;

use super::deflate::deflate;
use super::packets;
use crate::Spool;
use crate::proto::perfetto::TracePacket;

/// All streams together may have about this many jobs waiting for each thread, within the bounds below for each.
const JOBS_PER_THREAD: usize = 4;
const SHORTEST_BACKLOG: usize = 4;
const LONGEST_BACKLOG: usize = 32;

pub(super) struct Chunks {
    compression: Compression,
    /// How many jobs may wait. With 0, the producer does each at once.
    backlog: usize,
    /// The chunks that are not yet in the spool, oldest first.
    jobs: VecDeque<Arc<Job>>,
    spool: Spool,
    spool_folder: Option<PathBuf>,
}

impl Chunks {
    /// There are `producers` of these at work side by side.
    pub fn new(level: u32, producers: usize, spool_folder: Option<&Path>) -> Self {
        let backlog = match rayon::current_num_threads() {
            threads if threads == 1 || level == 0 => 0,
            threads => (JOBS_PER_THREAD * threads / producers.max(1)).clamp(SHORTEST_BACKLOG, LONGEST_BACKLOG),
        };
        let compression = Compression::new(level.min(Compression::best().level()));
        let spool = Spool::new(spool_folder);
        Self { compression, backlog, jobs: VecDeque::new(), spool, spool_folder: spool_folder.map(Path::to_owned) }
    }

    /// One for a shard, with no chunks yet.
    pub fn for_shard(&self) -> Self {
        // With two threads, the other is busy with shards too. Offering it no chunks makes a conversion 4 % quicker.
        let backlog = if rayon::current_num_threads() <= 2 { 0 } else { self.backlog.min(SHORTEST_BACKLOG) };
        let spool = Spool::new(self.spool_folder.as_deref());
        Self { backlog, jobs: VecDeque::new(), spool, spool_folder: self.spool_folder.clone(), ..*self }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if self.backlog == 0 {
            self.jobs.push_back(Arc::new(Job::done(chunk, self.compression)));
            return;
        }
        let job = Arc::new(Job::waiting(chunk, self.compression));
        // The reference is weak, so that a task which no thread gets round to does not keep the chunk alive.
        let offered = Arc::downgrade(&job);
        rayon::spawn(move || {
            if let Some(job) = offered.upgrade() {
                job.try_run();
            }
        });
        self.jobs.push_back(job);
    }

    /// Spools what is done, and works off the backlog if it is too long.
    #[inline]
    pub fn catch_up(&mut self) -> io::Result<()> {
        if self.jobs.is_empty() { Ok(()) } else { self.reduce_to(self.backlog) }
    }

    /// Compresses and spools all that is left.
    pub fn finish(&mut self) -> io::Result<()> {
        self.reduce_to(0)?;
        self.spool.set_aside()
    }

    pub fn copy_to(mut self, out: &mut impl Write) -> io::Result<()> {
        self.reduce_to(0)?;
        self.spool.copy_to(out)
    }

    fn reduce_to(&mut self, backlog: usize) -> io::Result<()> {
        while let Some(oldest) = self.jobs.front() {
            if !oldest.is_done() {
                if self.jobs.len() <= backlog {
                    break;
                }
                // Doing any job is better than waiting for the oldest.
                let ran_one = self.jobs.iter().any(|job| job.try_run());
                if ran_one {
                    continue;
                }
            }
            self.spool.write_all(oldest.result())?;
            self.jobs.pop_front();
        }
        Ok(())
    }
}

struct Job {
    chunk: Vec<u8>,
    compression: Compression,
    is_claimed: AtomicBool,
    packed: OnceLock<Vec<u8>>,
}

impl Job {
    fn waiting(chunk: &[u8], compression: Compression) -> Self {
        Self { chunk: chunk.to_vec(), compression, is_claimed: AtomicBool::new(false), packed: OnceLock::new() }
    }

    fn done(chunk: &[u8], compression: Compression) -> Self {
        let packed = OnceLock::from(pack(chunk, compression));
        Self { chunk: Vec::new(), compression, is_claimed: AtomicBool::new(true), packed }
    }

    fn is_done(&self) -> bool {
        self.packed.get().is_some()
    }

    /// Runs the job unless another thread has begun to. Returns whether it did.
    fn try_run(&self) -> bool {
        let was_claimed = self.is_claimed.swap(true, Ordering::Relaxed);
        if !was_claimed {
            self.result();
        }
        !was_claimed
    }

    /// Runs the job, or waits for the thread that is running it.
    fn result(&self) -> &[u8] {
        self.packed.get_or_init(|| pack(&self.chunk, self.compression))
    }
}

/// A chunk as it stands in the trace.
fn pack(chunk: &[u8], compression: Compression) -> Vec<u8> {
    if compression == Compression::none() {
        return chunk.to_vec();
    }
    let compressed = deflate(chunk, compression).expect("memory accepts any write");
    packets::encode(TracePacket { compressed_packets: Some(compressed), ..Default::default() })
}
