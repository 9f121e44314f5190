//! The `.sqtt_funcmap` section, which names the words that a code object's kernels send with `s_ttracedata`.
//!
//! The format is that of `docs/markers/SPEC.md` in AMD's rocprof-trace-decoder. No real capture with markers was at hand.

use super::kernel_names::kernel_named;
use crate::model::{MarkerMap, printable};

/// Rows that are malformed or of an unknown kind are passed over.
pub(super) fn parse(section: &[u8]) -> MarkerMap {
    let mut map = MarkerMap::default();
    for row in String::from_utf8_lossy(section).split(['\n', '\0']) {
        add_row(&mut map, row.trim_end());
    }
    map.names.retain(|_, marker| !marker.name.is_empty());
    map
}

fn add_row(map: &mut MarkerMap, row: &str) -> Option<()> {
    let (kind, rest) = row.split_once(':')?;
    if kind == "M" {
        let setting = |name| rest.split(';').find_map(|pair| pair.strip_prefix(name)?.parse::<u32>().ok());
        let (bits, shift) = (setting("shader_clock_bits=")?, setting("shader_clock_shift=")?);
        map.clock_bits = Some(bits).filter(|bits| (1..=29).contains(bits) && shift <= 32 - bits)?;
        return Some(());
    }
    let (id, rest) = rest.split_once(':')?;
    let (id, name) = (id.parse().ok()?, rest.split('@').next()?);
    match kind {
        "F" => map.names.entry(id).or_default().name = kernel_named(name).name.into(),
        "U" | "P" => map.names.entry(id).or_default().name = printable(name).into(),
        "R" => {
            map.names.entry(id).or_default().payload_words = rest.strip_prefix("extra_payload_count=")?.parse().ok()?
        }
        _ => {}
    }
    Some(())
}
