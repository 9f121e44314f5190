//! Gives each process of a job paths of its own, by rocprofv3's placeholders or else by its rank.

use std::env;
use std::path::{Path, PathBuf};

use crate::cli::outcome::Failure;

/// The variables in which launchers give a process its rank and the number of ranks.
const LAUNCHERS: [(&str, &str); 5] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PMIX_RANK", "PMIX_SIZE"),
    // A batch script has the rank 0 too, but only a step has its size.
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

fn number_in(variable: &str) -> Option<u64> {
    env::var(variable).ok()?.parse().ok()
}

/// This process's rank, if it may be one of several.
fn rank() -> Option<u64> {
    // The first launcher that is present decides, since one may set another's variables too.
    let (rank, size) = LAUNCHERS.into_iter().find(|&(rank, _)| number_in(rank).is_some())?;
    let is_one_of_several = number_in(size).map_or(!rank.starts_with("SLURM"), |size| size > 1);
    number_in(rank).filter(|_| is_one_of_several)
}

/// The name in `env{NAME}` or `q{NAME}`.
fn variable_in(key: &str) -> Option<&str> {
    key.strip_prefix("env{").or(key.strip_prefix("q{"))?.strip_suffix('}')
}

fn tells_ranks_apart(key: &str) -> bool {
    matches!(key, "pid" | "rank") || LAUNCHERS.iter().any(|&(rank, _)| variable_in(key) == Some(rank))
}

fn value_of(key: &str) -> Option<String> {
    if let Some(variable) = variable_in(key) {
        return Some(env::var(variable).unwrap_or_default());
    }
    Some(match key {
        "pid" => std::process::id().to_string(),
        "rank" => rank().unwrap_or(0).to_string(),
        "job" => number_in("SLURM_JOB_ID").unwrap_or(0).to_string(),
        #[cfg(unix)]
        "hostname" => rustix::system::uname().nodename().to_string_lossy().into(),
        _ => return None,
    })
}

/// `path` with its placeholders filled in. If none of them tells ranks apart, `-rankN` is added to its stem.
pub fn own_path(path: &Path, has_extension: bool) -> Result<PathBuf, Failure> {
    let pattern = regex::Regex::new(r"%([a-z_]+|(?:env|q)\{\w+\})%").expect("the pattern is valid");
    let text = path.to_string_lossy();
    let (mut filled, mut is_distinct) = (text.to_string(), false);
    for found in pattern.captures_iter(&text) {
        let (placeholder, [key]) = found.extract();
        // rocprofv3 would fill it in, and the folder would then not be found.
        let value = value_of(key).ok_or_else(|| {
            Failure::Usage(format!("{placeholder} is unknown; use %pid%, %rank%, %job%, %hostname% or %env{{NAME}}%"))
        })?;
        filled = filled.replace(placeholder, &value);
        is_distinct |= tells_ranks_apart(key);
    }
    let path = if filled == text { path.to_owned() } else { filled.into() };

    let is_special = path == Path::new("-") || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
    let Some(rank) = rank().filter(|_| !is_distinct && !is_special) else { return Ok(path) };
    let extension = path.extension().filter(|_| has_extension);
    let mut name = if extension.is_some() { path.file_stem() } else { path.file_name() }.unwrap_or_default().to_owned();
    name.push(format!("-rank{rank}"));
    Ok(path.with_file_name(name).with_added_extension(extension.unwrap_or_default()))
}
