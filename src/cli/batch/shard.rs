//! Divides the captures of a batch among tasks.

/// One of several tasks that are given the same inputs.
#[derive(Clone, Copy)]
pub struct Shard {
    /// Tasks count from 1.
    task: usize,
    tasks: usize,
}

pub fn shard(text: &str) -> Result<Shard, String> {
    if let Some((task, tasks)) = text.split_once('/')
        && let Ok(task) = task.parse()
        && let Ok(tasks) = tasks.parse()
        && (1..=tasks).contains(&task)
    {
        return Ok(Shard { task, tasks });
    }
    Err("expected K/N with K from 1 to N, such as 2/8".into())
}

impl Shard {
    pub fn select<T>(self, jobs: Vec<T>) -> Vec<T> {
        jobs.into_iter().skip(self.task - 1).step_by(self.tasks).collect()
    }
}
