//! Parsers for the values of options. Each error completes clap's "invalid value for ...".

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::{Chip, Cycles};

/// The numbers of a list such as `0,2-3`.
#[derive(Clone)]
pub struct Numbers(pub Vec<u32>);

#[derive(Clone, Copy)]
pub enum Limit {
    All,
    AtMost(u64),
}

impl Limit {
    /// The limit as the library's options hold it.
    pub fn count(self) -> Option<u64> {
        match self {
            Self::All => None,
            Self::AtMost(count) => Some(count),
        }
    }
}

/// Decimal or `0x` hex, with `_` or `,` between digits.
pub fn number(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace(['_', ','], "").to_ascii_lowercase();
    let parsed = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    parsed.map_err(|_| format!("`{text}` is not a whole number"))
}

pub fn numbers(text: &str) -> Result<Numbers, String> {
    let mut numbers = Vec::new();
    for part in text.split(',') {
        numbers.extend(range(part).ok_or("expected numbers and ranges, such as 0,2-3")?);
    }
    Ok(Numbers(numbers))
}

/// `FIRST-LAST`, or one number.
fn range(text: &str) -> Option<RangeInclusive<u32>> {
    // A range is kept as a list of its numbers.
    const LONGEST_RANGE: u32 = 1 << 16;
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first: u32 = first.trim().parse().ok()?;
    let last: u32 = last.trim().parse().ok()?;
    if last < first || last - first >= LONGEST_RANGE {
        return None;
    }
    Some(first..=last)
}

/// `START:END`, where either may be left out.
pub fn window(text: &str) -> Result<Range<Cycles>, String> {
    let (start, end) = text.split_once(':').ok_or("expected START:END, such as 1000:5000")?;
    let start = if start.is_empty() { Cycles(0) } else { cycles(start)? };
    let end = if end.is_empty() { Cycles::MAX } else { cycles(end)? };
    if end <= start {
        return Err("the end must come after the start".into());
    }
    Ok(start..end)
}

fn cycles(text: &str) -> Result<Cycles, String> {
    // This is beyond any timeline, and leaves room to add a stream's offset.
    const LATEST: u64 = i64::MAX as u64;
    Ok(Cycles(number(text)?.min(LATEST)))
}

pub fn limit(text: &str) -> Result<Limit, String> {
    if text == "all" { Ok(Limit::All) } else { number(text).map(Limit::AtMost) }
}

/// The rate in Hz of a clock that is given in MHz.
pub fn hertz(text: &str) -> Result<u64, String> {
    const PLAUSIBLE_MEGAHERTZ: RangeInclusive<f64> = 1.0..=100_000.0;
    match text.parse::<f64>() {
        Ok(megahertz) if PLAUSIBLE_MEGAHERTZ.contains(&megahertz) => Ok((megahertz * 1e6) as u64),
        _ => Err("expected MHz, such as 2100".into()),
    }
}

pub fn date(text: &str) -> Result<SystemTime, String> {
    // As nanoseconds, these times fit into the outputs' 64 bits with centuries to spare.
    const UNIX_SECONDS: Range<i64> = 0..4_000_000_000;
    if text == "now" {
        return Ok(SystemTime::now());
    }
    match text.parse::<jiff::Timestamp>() {
        Ok(time) if UNIX_SECONDS.contains(&time.as_second()) => {
            Ok(SystemTime::UNIX_EPOCH + Duration::from_nanos(time.as_nanosecond() as u64))
        }
        _ => Err("expected `now`, or a time between 1970 and 2096 with its zone, such as 2026-03-01T12:00:00Z".into()),
    }
}

pub fn chip(text: &str) -> Result<&'static Chip, String> {
    Chip::named(text).ok_or_else(|| "expected a chip as LLVM names it, such as gfx942, gfx950 or gfx1201".into())
}

pub fn source_map(text: &str) -> Result<(PathBuf, PathBuf), String> {
    let (old, new) = text.split_once('=').ok_or("expected OLD=NEW, such as /app/kernels=./kernels")?;
    Ok((old.into(), new.into()))
}
