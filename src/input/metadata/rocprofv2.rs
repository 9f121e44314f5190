//! rocprofv2's `*_kernel.txt`: `NAME dispatch[N] GPU[ID]: SYMBOL`, then `BASE SIZE ID FILE` for each code object.

use std::path::Path;

use super::{HostDispatch, Problem, Process, read_text};

pub(super) fn read(path: &Path, process: &mut Process) -> Result<(), Problem> {
    let text = read_text(path)?;
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let (number, symbol) = lines.next().and_then(title).ok_or("its first line names no dispatch")?;
    process.only_dispatch = Some(number);
    process.add_dispatch(number, HostDispatch { kernel: Some(symbol.into()), ..HostDispatch::default() });
    for (base, id, file) in lines.filter_map(code_object) {
        process.load_bases.insert(id, base);
        process.code_ids.insert(file.into(), id);
    }
    Ok(())
}

fn title(line: &str) -> Option<(u64, &str)> {
    let (number, rest) = line.split_once("dispatch[")?.1.split_once(']')?;
    Some((number.parse().ok()?, rest.split_once(':')?.1.trim()))
}

fn code_object(line: &str) -> Option<(u64, u64, &str)> {
    let [base, _size, id, file] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
    Some((u64::from_str_radix(base.trim_start_matches("0x"), 16).ok()?, id.parse().ok()?, file))
}
