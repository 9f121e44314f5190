//! Gives each capture of a run a name of its own, for its files and for the `capture` column.

use std::collections::HashMap;
use std::path::{self, Path};

use sha2::{Digest, Sha256};

use crate::Source;
use crate::cli::output;

pub struct Named {
    /// It is safe as a file's name, and empty if there is no capture to name.
    pub name: String,
    pub source: crate::Result<Source>,
}

/// What the names are for.
#[derive(Clone, Copy)]
pub enum Naming {
    /// The hash is of the path as it was typed. Users' folders of traces hold these names, so they must not change.
    Traces,
    /// A folder of tables is queried as a whole, where a capture must be neither missed nor there twice.
    Tables,
}

impl Naming {
    /// Names each capture after its subfolder and its own name. Names that would collide, even on a file system that
    /// ignores case, each get a hash of their path. All shards see the same list, and so choose the same names.
    pub fn apply(self, sources: Vec<crate::Result<Source>>) -> Vec<Named> {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for source in sources.iter().flatten() {
            *uses.entry(self.stem(source).to_lowercase()).or_default() += 1;
        }
        let name = |source: &Source| {
            let stem = self.stem(source);
            if uses[&stem.to_lowercase()] > 1 { format!("{stem}+{}", self.path_hash(source)) } else { stem }
        };
        let named =
            |source: crate::Result<Source>| Named { name: source.as_ref().map(name).unwrap_or_default(), source };
        sources.into_iter().map(named).collect()
    }

    fn stem(self, source: &Source) -> String {
        let subfolder = source.subfolder().unwrap_or(Path::new(""));
        self.safe_name(&subfolder.join(source.name()).to_string_lossy())
    }

    /// What a capture is called in an output, as long as no other capture has the same name.
    pub fn safe_name(self, name: &str) -> String {
        let stem = output::file_stem(name);
        match self {
            Self::Traces => stem,
            // pyarrow and Spark pass over a file whose name starts with an underscore.
            Self::Tables => output::file_stem(stem.trim_start_matches(['_', '.', '-'])),
        }
    }

    /// The start of the hash of its first file's path, in hex.
    fn path_hash(self, source: &Source) -> String {
        const BYTES_SHOWN: usize = 6;
        let typed = source.files().next().unwrap_or(Path::new(""));
        let path = match self {
            Self::Traces => typed.into(),
            Self::Tables => path::absolute(typed).unwrap_or_else(|_| typed.into()),
        };
        let hash = Sha256::digest(path.as_os_str().as_encoded_bytes());
        hash[..BYTES_SHOWN].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
