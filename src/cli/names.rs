//! Gives each capture of a run a name of its own, for its files and for the `capture` column.

use std::collections::HashMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::Source;
use crate::cli::output;

pub struct Named {
    /// It is safe as a file's name, and empty if there is no capture to name.
    pub name: String,
    pub source: crate::Result<Source>,
}

/// Names each capture after its subfolder and its own name. Names that would collide, even on a file system that
/// ignores case, each get a hash of their path. All shards see the same list, and so choose the same names.
pub fn named(sources: Vec<crate::Result<Source>>) -> Vec<Named> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for source in sources.iter().flatten() {
        *uses.entry(stem(source).to_lowercase()).or_default() += 1;
    }
    let name = |source: &Source| {
        let stem = stem(source);
        if uses[&stem.to_lowercase()] > 1 { format!("{stem}+{}", path_hash(source)) } else { stem }
    };
    sources.into_iter().map(|source| Named { name: source.as_ref().map(name).unwrap_or_default(), source }).collect()
}

fn stem(source: &Source) -> String {
    let subfolder = source.subfolder().unwrap_or(Path::new(""));
    output::file_stem(&subfolder.join(source.name()).to_string_lossy())
}

/// The start of the hash of its first file's path, in hex.
fn path_hash(source: &Source) -> String {
    const BYTES_SHOWN: usize = 6;
    let path = source.files().next().unwrap_or(Path::new(""));
    let hash = Sha256::digest(path.as_os_str().as_encoded_bytes());
    hash[..BYTES_SHOWN].iter().map(|byte| format!("{byte:02x}")).collect()
}
