//! Adds the text around a kernel's source lines to its figures.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::KernelFigures;
use crate::{CaptureInfo, CaptureSummary, SourceFile, SourceLine, SourceProblem, Warning, printable};

/// Generated code can have a whole program on one line.
const LONGEST_LINE: usize = 500;
/// This many lines are kept on either side of one that an instruction names.
const CONTEXT: u32 = 8;

/// There is one warning at most for missing files, and one for files that may have changed. Each is about the
/// costliest line that it applies to.
pub(super) fn add(kernels: &mut [KernelFigures], capture: &CaptureInfo, summary: &mut CaptureSummary) {
    let mut missing = None;
    let mut local = None;
    for kernel in kernels {
        let mut files = BTreeMap::new();
        // Line 0 stands for code that the compiler made up.
        let lines = kernel.costliest_lines().into_iter().chain(kernel.costliest_kernel_lines());
        for line in lines.map(|figures| figures.source).filter(|line| line.line > 0) {
            match file_with(&line, capture) {
                Ok(file) => {
                    if !file.is_copy() {
                        local.get_or_insert_with(|| Warning::LocalSourceText { path: file.path().into() });
                    }
                    files.insert(line.file, file);
                }
                Err(SourceProblem::Unwanted) => return,
                Err(problem) => {
                    missing.get_or_insert_with(|| Warning::NoSourceText { file: line.file.to_string(), problem });
                }
            }
        }
        for (path, file) in files {
            kernel.source_text.insert(path.clone(), excerpt(&file, &path, kernel));
        }
    }
    for warning in missing.into_iter().chain(local) {
        summary.warn(warning, &capture.cures);
    }
}

fn file_with(line: &SourceLine, capture: &CaptureInfo) -> Result<Arc<SourceFile>, SourceProblem> {
    let file = capture.sources.file_of(line)?;
    file.line(line.line).ok_or(SourceProblem::NoSuchLine { line: line.line })?;
    Ok(file)
}

fn excerpt(file: &SourceFile, path: &str, kernel: &KernelFigures) -> BTreeMap<u32, String> {
    let lines = kernel.instructions.values().flat_map(|instruction| &instruction.source);
    let named: BTreeSet<_> = lines.filter(|line| *line.file == *path && line.line > 0).map(|line| line.line).collect();
    let around = named.into_iter().flat_map(|line| line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT));
    let wanted: BTreeSet<_> = around.collect();
    wanted.into_iter().filter_map(|number| Some((number, as_shown(file.line(number)?)))).collect()
}

fn as_shown(line: &str) -> String {
    let code = line.trim();
    let indent = line[..line.len() - line.trim_start().len()].replace('\t', "    ");
    let text = if code.is_empty() { String::new() } else { indent + &code.replace('\t', " ") };
    printable(&text[..text.floor_char_boundary(LONGEST_LINE)])
}
