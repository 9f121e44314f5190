//! The code objects that the caller names, which may lie in bundles, programs or libraries.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::capture::Capture;
use super::options::InputOptions;
use crate::code::{Bundled, CodeFile, unbundle};
use crate::error::{Error, Result};
use crate::host::Bytes;
use crate::model::{CodeProblem, GpuAddress, InputProblem, listed};

type Unbundled = Option<Arc<[Bundled]>>;

/// What each named file holds. Clones share it, so that a library is unpacked once for all captures.
#[derive(Clone, Default)]
pub(super) struct BundleCache(Arc<Mutex<HashMap<PathBuf, Unbundled>>>);

impl fmt::Debug for BundleCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BundleCache").finish_non_exhaustive()
    }
}

impl BundleCache {
    fn open(&self, path: &Path, spool_folder: Option<&Path>) -> Result<Unbundled, InputProblem> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(objects) = known.get(path) {
            return Ok(objects.clone());
        }
        // A pipe can be read only once, and that is left to whoever opens it as a code object.
        if !path.is_file() {
            return Ok(None);
        }
        let objects = unbundle(&Bytes::read(path, spool_folder)?, spool_folder);
        let objects = objects.map_err(InputProblem::UnusableCodeObject)?.map(Arc::from);
        known.insert(path.into(), objects.clone());
        Ok(objects)
    }
}

/// Adds a file that the caller named. If it was also found beside the streams, it takes the place of that entry.
pub(super) fn add(capture: &mut Capture, path: &Path, base: Option<GpuAddress>, options: &InputOptions) -> Result<()> {
    let real_path = path.canonicalize().map_err(|error| Error::input(path, error))?;
    let is_same_file =
        |file: &mut CodeFile| !file.explicit && file.path.canonicalize().is_ok_and(|found| found == real_path);
    let replaced = Arc::make_mut(&mut capture.code).extract_if(.., is_same_file).last();
    // With its id, the streams' load markers would place it, but an address from the caller outranks them.
    let id = if base.is_none() { replaced.and_then(|file| file.id) } else { None };
    let file = CodeFile { path: path.into(), id, base, explicit: true, ..CodeFile::default() };

    let bundled = options.bundles.open(&real_path, options.spool_folder.as_deref());
    let Some(bundled) = bundled.map_err(|problem| Error::input(path, problem))? else {
        capture.add_code(file);
        return Ok(());
    };
    let refusal = |problem| Error::input(path, InputProblem::UnusableCodeObject(problem));
    let objects = for_chip_of(capture, &bundled).map_err(refusal)?;
    if base.is_some() && objects.len() > 1 {
        return Err(refusal(CodeProblem::SeveralInBundle { count: objects.len() }));
    }
    let id = id.filter(|_| objects.len() == 1);
    for object in objects {
        capture.add_code(CodeFile { embedded: Some(object.bytes.clone()), id, ..file.clone() });
    }
    Ok(())
}

/// Those for the capture's very chip, or else for its generation, or else for chips that this version does not know.
fn for_chip_of<'a>(capture: &Capture, bundled: &'a [Bundled]) -> Result<Vec<&'a Bundled>, CodeProblem> {
    let traced = capture.generation();
    let tests: [&dyn Fn(&&Bundled) -> bool; 3] = [
        &|object| object.chip.is_some() && object.chip == capture.metadata.chip,
        &|object| object.chip.is_some_and(|chip| chip.generation == traced),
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
