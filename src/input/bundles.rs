//! The code objects in the bundles, programs and libraries that the caller names.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::code::{Bundled, CodeFile, unbundle};
use crate::host::Bytes;
use crate::model::{Chip, CodeProblem, Generation, InputProblem, listed};

#[derive(Clone)]
enum Contents {
    Bundled(Arc<[Bundled]>),
    /// A pipe can be read only once, so its one code object is kept.
    Piped(Bytes),
    /// The file is left to whoever opens it as a code object.
    Plain,
}

/// What each named file holds. Clones share it, so that a library is unpacked once for all captures.
#[derive(Clone, Default)]
pub(super) struct BundleCache(Arc<Mutex<HashMap<PathBuf, Contents>>>);

impl fmt::Debug for BundleCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BundleCache").finish_non_exhaustive()
    }
}

impl BundleCache {
    /// `file` itself, or if it holds code objects, those that can have run on the traced chip.
    pub fn expand(
        &self,
        file: CodeFile,
        (traced, chip): (Generation, Option<&Chip>),
        spool_folder: Option<&Path>,
    ) -> Result<Vec<CodeFile>, InputProblem> {
        let bundled = match self.open(&file.path, spool_folder)? {
            Contents::Bundled(bundled) => bundled,
            Contents::Piped(bytes) => return Ok(vec![CodeFile { embedded: Some(bytes), ..file }]),
            Contents::Plain => return Ok(vec![file]),
        };
        let objects = for_chip(&bundled, traced, chip).map_err(InputProblem::UnusableCodeObject)?;
        if file.base.is_some() && objects.len() > 1 {
            return Err(InputProblem::UnusableCodeObject(CodeProblem::SeveralInBundle { count: objects.len() }));
        }
        let id = file.id.filter(|_| objects.len() == 1);
        Ok(objects.iter().map(|object| CodeFile { embedded: Some(object.bytes.clone()), id, ..file.clone() }).collect())
    }

    fn open(&self, path: &Path, spool_folder: Option<&Path>) -> Result<Contents, InputProblem> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contents) = known.get(path) {
            return Ok(contents.clone());
        }
        if path.is_dir() {
            return Ok(Contents::Plain);
        }
        let bytes = Bytes::read(path, spool_folder)?;
        let contents = match unbundle(&bytes, spool_folder).map_err(InputProblem::UnusableCodeObject)? {
            Some(objects) => Contents::Bundled(objects.into()),
            None if path.is_file() => Contents::Plain,
            None => Contents::Piped(bytes),
        };
        known.insert(path.into(), contents.clone());
        Ok(contents)
    }
}

/// Those for the very chip, or else for its generation, or else for chips that this version does not know.
///
/// If the traced chip is not known, it may be one of those, so they rank with its generation.
fn for_chip<'a>(
    bundled: &'a [Bundled],
    traced: Generation,
    chip: Option<&Chip>,
) -> Result<Vec<&'a Bundled>, CodeProblem> {
    let tests: [&dyn Fn(&&Bundled) -> bool; 3] = [
        &|object| object.chip.is_some() && object.chip == chip,
        &|object| object.chip.map_or(chip.is_none(), |known| known.generation == traced),
        &|object| object.chip.is_none(),
    ];
    let mut choices = tests.into_iter().map(|suits| bundled.iter().filter(suits).collect::<Vec<_>>());
    choices.find(|objects| !objects.is_empty()).ok_or_else(|| {
        let mut chips: Vec<_> = bundled.iter().filter_map(|object| Some(object.chip?.name)).collect();
        chips.sort_unstable();
        chips.dedup();
        CodeProblem::NotInBundle { chips: listed(chips), traced }
    })
}
