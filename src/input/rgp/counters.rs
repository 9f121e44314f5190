//! The derived counters of a classic RGP file: named series, ready to plot.

use super::fields::Fields;
use crate::limits;
use crate::model::{CounterSeries, Ticks};

type Series = Vec<CounterSeries<Ticks>>;

/// The description of a group, counter or component.
struct Entry<'a> {
    name: String,
    bytes: &'a [u8],
}

impl Entry<'_> {
    /// The indices that follow its description.
    fn members(&self) -> Option<impl Iterator<Item = u32>> {
        let start = self.bytes.size(4)? + self.bytes.size(8)? + self.bytes.size(12)?;
        Some((0..self.bytes.size(16)?).map_while(move |index| self.bytes.u32(start + 4 * index)))
    }
}

fn unit(code: Option<u8>) -> &'static str {
    ["", "%", "cycles", "", "bytes", "items"].get(usize::from(code.unwrap_or(0))).unwrap_or(&"")
}

/// Gives nothing if the chunk is shorter than it declares. `earlier` counts towards the limits.
pub(super) fn derived(chunk: &[u8], earlier: &Series) -> Result<Option<Series>, String> {
    let [samples, groups, counters, components] = [24, 28, 32, 36].map(|offset| chunk.size(offset).unwrap_or(0));
    let series = earlier.len() as u64 + groups + counters + components;
    let earlier_samples: usize = earlier.iter().map(|series| series.samples.len()).sum();
    if series > limits::COUNTER_SERIES as u64
        || earlier_samples as u64 + samples * series > limits::COUNTER_SAMPLES as u64
    {
        return Err(format!(
            "declares {series} counters of {samples} samples, past the limit of {} counters or {} samples in all",
            limits::COUNTER_SERIES,
            limits::COUNTER_SAMPLES
        ));
    }
    Ok(read(chunk, samples, [groups, counters, components]))
}

fn read(chunk: &[u8], samples: u64, counts: [u64; 3]) -> Option<Series> {
    let ticks = chunk.size(16)?;
    let mut offset = ticks + 8 * samples;
    let mut next_entry = || {
        let bytes = chunk.get(offset as usize..)?.get(..chunk.size(offset)? as usize)?;
        offset += bytes.len() as u64;
        Some(Entry { name: bytes.text(bytes.size(4)?, bytes.size(8)?).unwrap_or_default(), bytes })
    };
    let [_groups, counters, components] =
        counts.map(|count| (0..count).map(|_| next_entry()).collect::<Option<Vec<_>>>());
    let (counters, components) = (counters?, components?);

    let mut names: Vec<_> =
        counters.iter().map(|entry| (entry.name.clone(), unit(entry.bytes.get(20).copied()))).collect();
    for (index, component) in (0..).zip(&components) {
        // Components' names repeat, so each is qualified with its counter's.
        let owner = counters
            .iter()
            .find(|counter| counter.members().is_some_and(|members| members.take(64).any(|member| member == index)));
        let name = owner.map_or_else(|| component.name.clone(), |owner| format!("{}: {}", owner.name, component.name));
        names.push((name, unit(component.bytes.get(16).copied())));
    }
    let series = (0..).zip(names).map(|(run, (name, unit)): (u64, _)| {
        let sample = |index| {
            let value = f64::from_bits(chunk.u64(offset + 8 * (run * samples + index))?);
            Some((Ticks(chunk.u64(ticks + 8 * index)?), if value.is_finite() { value } else { 0.0 }))
        };
        Some(CounterSeries { name, unit, samples: (0..samples).map(sample).collect::<Option<_>>()? })
    });
    series.collect()
}
