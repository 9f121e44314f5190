//! Passes a series of items through stages that run side by side, on rayon's current pool.
//!
//! Each stage takes every item, in order, so no result depends on the threads. The items lie in a ring, which bounds how
//! far the first stage can get ahead of the last. A worker that finds nothing to do soon returns to the pool.

use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::Duration;

use super::crew::Crew;
use crate::{Error, Result};

/// A short ring stays in the caches. On two threads, 8 items make `check` up to a fifth quicker than 16.
const ITEMS_PER_THREAD: usize = 4;
const MOST_ITEMS: usize = 16;
/// How long an idle worker stays awake. On a busy host, waking a thread can take longer than the ring lasts, and this
/// makes `check`, and `report` from gfx10 on, 5 to 30 % quicker on two cores. A conversion is as quick as without.
const PATIENCE: Duration = Duration::from_micros(500);

/// Works on one item. Only the first stage may break, to say that it had no further item to fill in.
pub(super) type Work<'a, T> = Box<dyn FnMut(&RwLock<T>) -> Result<ControlFlow<()>> + Send + 'a>;

/// Why a stage can expect that the lock around an item is not poisoned.
pub(super) const POISONED: &str = "no stage gets an item on which another has panicked";

/// What the first stage gives, by whether it has filled in an item.
pub(super) fn continue_if(has_item: bool) -> ControlFlow<()> {
    if has_item { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

/// Runs until the first stage breaks and the others have caught up, or until any fails.
///
/// A stage gets an item once all stages of the level before are done with it. Those of one level may share it.
pub(super) fn run<T: Default + Send + Sync>(levels: Vec<Vec<Work<'_, T>>>) -> Result<()> {
    let mut stages = Vec::new();
    for (level, works) in levels.into_iter().filter(|works| !works.is_empty()).enumerate() {
        stages.extend(works.into_iter().map(|work| Stage::new(level, work)));
    }
    let threads = rayon::current_num_threads();
    let items = MOST_ITEMS.min(ITEMS_PER_THREAD * threads);
    let board = Board { stages, items, has_all_items: false, error: None };
    let ring = (0..items).map(|_| RwLock::default()).collect();
    let relay = Relay { ring, board: Mutex::new(board), crew: Crew::new(threads) };
    rayon::scope(|scope| relay.work(scope));
    relay.board().error.take().map_or(Ok(()), Err)
}

struct Relay<'a, T> {
    ring: Vec<RwLock<T>>,
    board: Mutex<Board<'a, T>>,
    crew: Crew,
}

/// How far each stage has got.
struct Board<'a, T> {
    /// These are in order of level.
    stages: Vec<Stage<'a, T>>,
    /// How many items can be under way.
    items: usize,
    has_all_items: bool,
    error: Option<Error>,
}

struct Stage<'a, T> {
    level: usize,
    /// The worker that runs the stage has taken this.
    work: Option<Work<'a, T>>,
    items_done: usize,
    /// The thread that took it last.
    thread: Option<usize>,
}

impl<'a, T> Stage<'a, T> {
    fn new(level: usize, work: Work<'a, T>) -> Self {
        Self { level, work: Some(work), items_done: 0, thread: None }
    }
}

impl<'a, T: Send + Sync> Relay<'a, T> {
    /// A worker stays with a stage for as long as that has items, since the stage's state is then in its cache.
    fn work<'scope>(&'scope self, scope: &rayon::Scope<'scope>) {
        let mut board = self.board();
        while let Some((stage, mut work)) = board.take_stage(rayon::current_thread_index()) {
            while board.backlog(stage) > 0 {
                // One waiting item is enough. Waiting for two makes `check` 2 to 10 % slower.
                if board.waiting_stages().next().is_some() && self.crew.call() {
                    scope.spawn(|scope| self.work(scope));
                }
                let item = &self.ring[board.stages[stage].items_done % self.ring.len()];
                drop(board);
                let outcome = work(item);
                board = self.board();
                board.note(stage, outcome);
            }
            board.stages[stage].work = Some(work);
        }
        let patience = board.patience();
        drop(board);
        self.crew.leave(patience);
    }

    fn board(&self) -> MutexGuard<'_, Board<'a, T>> {
        self.board.lock().expect("no stage runs under this lock")
    }
}

impl<'a, T> Board<'a, T> {
    /// How many items a stage could take now.
    fn backlog(&self, stage: usize) -> usize {
        let Stage { level, items_done, .. } = self.stages[stage];
        let is_first = level == 0;
        if self.error.is_some() || (is_first && self.has_all_items) {
            return 0;
        }
        // The first stage fills the places in the ring that all others are done with.
        let feeders = self.stages.iter().filter(|other| is_first || other.level + 1 == level);
        let done_by_all = feeders.map(|feeder| feeder.items_done).min().unwrap_or(0);
        done_by_all + if is_first { self.items } else { 0 } - items_done
    }

    /// The stages that have a backlog and no worker.
    fn waiting_stages(&self) -> impl Iterator<Item = usize> {
        (0..self.stages.len()).filter(|&stage| self.stages[stage].work.is_some() && self.backlog(stage) > 0)
    }

    /// Gives `thread` a waiting stage. It prefers those that it was the last to run, and then the longest backlog.
    ///
    /// Where two cores share no cache, leaving a stage's state on one of them makes a conversion 4 to 5 % quicker.
    fn take_stage(&mut self, thread: Option<usize>) -> Option<(usize, Work<'a, T>)> {
        let preference = |&stage: &usize| (self.stages[stage].thread == thread, self.backlog(stage));
        let stage = self.waiting_stages().max_by_key(preference)?;
        self.stages[stage].thread = thread;
        Some((stage, self.stages[stage].work.take()?))
    }

    /// Only a stage that runs can call a worker. Those that were called may not have started, so they do not count.
    fn patience(&self) -> Duration {
        if self.stages.iter().any(|stage| stage.work.is_none()) { PATIENCE } else { Duration::ZERO }
    }

    fn note(&mut self, stage: usize, outcome: Result<ControlFlow<()>>) {
        match outcome {
            Ok(ControlFlow::Continue(())) => self.stages[stage].items_done += 1,
            Ok(ControlFlow::Break(())) => self.has_all_items = true,
            Err(error) => self.error = self.error.take().or(Some(error)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[derive(Default)]
    struct Item {
        number: usize,
        /// How many stages of the middle level have had it.
        visits: AtomicUsize,
    }

    /// Passes 1,000 items through three stages side by side, and gives what the last stage saw of them.
    fn relay(threads: usize, failing_at: usize) -> (Result<()>, Vec<(usize, usize)>) {
        let mut numbers = 0..1000;
        let fill: Work<Item> = Box::new(|item| {
            let Some(number) = numbers.next() else { return Ok(ControlFlow::Break(())) };
            *item.write().unwrap() = Item { number, ..Item::default() };
            Ok(ControlFlow::Continue(()))
        });
        let visit = || -> Work<Item> {
            Box::new(move |item| {
                let item = item.read().unwrap();
                item.visits.fetch_add(1, Ordering::Relaxed);
                if item.number == failing_at { Err(Error::Cancelled) } else { Ok(ControlFlow::Continue(())) }
            })
        };
        let mut seen = Vec::new();
        let collect: Work<Item> = Box::new(|item| {
            let item = item.read().unwrap();
            seen.push((item.number, item.visits.load(Ordering::Relaxed)));
            Ok(ControlFlow::Continue(()))
        });
        let levels = vec![vec![fill], vec![], vec![visit(), visit(), visit()], vec![collect]];
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let result = pool.install(|| run(levels));
        (result, seen)
    }

    #[test]
    fn the_last_stage_gets_each_item_in_order_and_after_all_others() {
        for threads in [1, 2, 16] {
            let (result, seen) = relay(threads, usize::MAX);
            assert!(result.is_ok());
            assert_eq!(seen, Vec::from_iter((0..1000).map(|number| (number, 3))));
        }
    }

    #[test]
    fn a_thread_prefers_the_stage_that_it_had_to_a_busier_one() {
        let stage = |level, items_done| Stage { items_done, ..Stage::<()>::new(level, Box::new(|_| unreachable!())) };
        let stages = vec![stage(0, 8), stage(1, 2), stage(1, 3)];
        let mut board = Board { stages, items: 8, has_all_items: true, error: None };
        let take_two_items = |thread| {
            let (stage, work) = board.take_stage(Some(thread)).unwrap();
            board.stages[stage].work = Some(work);
            board.stages[stage].items_done += 2;
            stage
        };
        // The backlogs are 6 and 5 at first. Thread 0 stays with its stage until that has none, and then takes the other.
        // Thread 1 has no stage yet, and takes the busier one.
        assert_eq!([0, 0, 1, 0, 0].map(take_two_items), [1, 1, 2, 1, 2]);
    }

    #[test]
    fn an_idle_worker_stays_awake_only_while_a_stage_runs() {
        let stages = vec![Stage::<()>::new(0, Box::new(|_| unreachable!()))];
        let mut board = Board { stages, items: 8, has_all_items: false, error: None };
        assert_eq!(board.patience(), Duration::ZERO);
        let _running = board.take_stage(None).unwrap();
        assert_eq!(board.patience(), PATIENCE);
    }

    #[test]
    fn an_error_stops_all_stages() {
        for threads in [1, 2, 16] {
            let (result, seen) = relay(threads, 100);
            assert!(matches!(result, Err(Error::Cancelled)));
            let under_way = MOST_ITEMS.min(ITEMS_PER_THREAD * threads);
            assert!((100 - under_way..=100).contains(&seen.len()), "{}", seen.len());
        }
    }
}
