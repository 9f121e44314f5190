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
    /// How many jobs may wait. It is 0 if there is no other thread to take them.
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
            1 => 0,
            threads => (JOBS_PER_THREAD * threads / producers.max(1)).clamp(SHORTEST_BACKLOG, LONGEST_BACKLOG),
        };
        let compression = Compression::new(level.min(Compression::best().level()));
        let spool = Spool::new(spool_folder);
        Self { compression, backlog, jobs: VecDeque::new(), spool, spool_folder: spool_folder.map(Path::to_owned) }
    }

    /// Another of its kind, with no chunks yet. It may have only the shortest backlog.
    pub fn sibling(&self) -> Self {
        let spool = Spool::new(self.spool_folder.as_deref());
        let backlog = self.backlog.min(SHORTEST_BACKLOG);
        Self { backlog, jobs: VecDeque::new(), spool, spool_folder: self.spool_folder.clone(), ..*self }
    }

    pub fn push(&mut self, chunk: Vec<u8>) {
        let job = Arc::new(Job::new(chunk, self.compression));
        if self.backlog > 0 && !job.is_done() {
            // The reference is weak, so that a task which no thread gets round to does not keep the chunk alive.
            let job = Arc::downgrade(&job);
            rayon::spawn(move || {
                if let Some(job) = job.upgrade() {
                    job.try_run();
                }
            });
        }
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
    packet: OnceLock<Vec<u8>>,
}

impl Job {
    fn new(chunk: Vec<u8>, compression: Compression) -> Self {
        Self { chunk, compression, is_claimed: AtomicBool::new(false), packet: OnceLock::new() }
    }

    fn is_done(&self) -> bool {
        self.compression == Compression::none() || self.packet.get().is_some()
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
        if self.compression == Compression::none() {
            return &self.chunk;
        }
        self.packet.get_or_init(|| {
            let compressed = deflate(&self.chunk, self.compression).expect("memory accepts any write");
            packets::encode(TracePacket { compressed_packets: Some(compressed), ..Default::default() })
        })
    }
}
