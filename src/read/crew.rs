//! Counts the workers of a relay, and keeps an idle one awake for the next call.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(super) struct Crew {
    /// Those that are at work or have been called. No data is handed over through this.
    workers: AtomicUsize,
    most_workers: usize,
}

impl Crew {
    /// The caller is the first worker.
    pub fn new(most_workers: usize) -> Self {
        Self { workers: AtomicUsize::new(1), most_workers }
    }

    /// Says whether another worker may start, and if so counts it.
    pub fn call(&self) -> bool {
        let one_more = |workers| (workers < self.most_workers).then_some(workers + 1);
        self.workers.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    /// Counts the caller out. It then stays awake until another is called or leaves, or until its `patience` ends. So
    /// only the latest to leave keeps a core busy.
    pub fn leave(&self, patience: Duration) {
        let others = self.workers.fetch_sub(1, Relaxed) - 1;
        let start = Instant::now();
        while self.workers.load(Relaxed) == others && start.elapsed() < patience {
            std::thread::yield_now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_that_leaves_makes_room_for_one_more() {
        let crew = Crew::new(3);
        assert_eq!([(); 3].map(|()| crew.call()), [true, true, false]);
        crew.leave(Duration::ZERO);
        assert_eq!([(); 2].map(|()| crew.call()), [true, false]);
    }

    #[test]
    fn a_worker_stays_awake_until_another_is_called_or_leaves() {
        // This only turns a hang into a failure.
        const ENDLESS: Duration = Duration::from_secs(100);
        let changes: [fn(&Crew); 2] = [|crew| assert!(crew.call()), |crew| crew.leave(Duration::ZERO)];
        for change in changes {
            let crew = Crew::new(2);
            assert!(crew.call());
            let start = Instant::now();
            std::thread::scope(|scope| {
                let idle = scope.spawn(|| crew.leave(ENDLESS));
                while crew.workers.load(Relaxed) == 2 {
                    std::thread::yield_now();
                }
                std::thread::sleep(Duration::from_millis(20));
                assert!(!idle.is_finished());
                change(&crew);
            });
            assert!(start.elapsed() < ENDLESS);
        }
    }
}
