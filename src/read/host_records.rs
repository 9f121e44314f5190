//! Pairs the dispatches that the streams saw with the profiler's records of them.
//!
//! The number in a stream's name is usually its first dispatch's id. With some of rocprofv3's options it only counts
//! the files, so a record is believed only while nothing speaks against it.

use std::ops::Range;

use crate::code::kernel_named;
use crate::input::{HostDispatch, Metadata};
use crate::model::{DispatchInfo, Nanos, RecordDoubt};

/// A dispatch's id and record, or why the record of that id is not believed.
pub(super) type Pairing<'a> = Result<(u64, &'a HostDispatch), RecordDoubt>;

/// The pairing of each dispatch, as far as the profiler has records.
pub(super) fn pair<'a>(metadata: &'a Metadata, dispatches: &[DispatchInfo]) -> Vec<Pairing<'a>> {
    // Without a number in the stream's name, ours are not the profiler's.
    let Some(first) = metadata.first_dispatch else { return Vec::new() };
    let Some(first_record) = metadata.dispatches.get(&first) else { return Vec::new() };
    if metadata.numbers_count_files {
        return vec![Err(RecordDoubt::NumbersCountFiles)];
    }
    if first_record.agent.zip(metadata.agent).is_some_and(|(recorded, traced)| recorded != traced) {
        return vec![Err(RecordDoubt::OtherGpu)];
    }
    // Ids count the launches on all GPUs, and a capture sees those of one.
    let on_this_gpu = metadata.dispatches.range(first..).filter(|(_, record)| record.is_on_gpu_of(first_record));
    let judge = |(dispatch, (&id, record))| doubt(metadata, dispatch, record).map_or(Ok((id, record)), Err);
    dispatches.iter().zip(on_this_gpu).map(judge).collect()
}

fn doubt(metadata: &Metadata, dispatch: &DispatchInfo, record: &HostDispatch) -> Option<RecordDoubt> {
    let sizes = record.workgroup_size.zip(dispatch.dispatch.known_workgroup_size());
    if sizes.is_some_and(|(recorded, traced)| recorded != traced) {
        return Some(RecordDoubt::OtherWorkgroup);
    }
    if let Some((most, waves_per_workgroup)) = workgroups(record).zip(dispatch.waves_per_workgroup())
        && dispatch.waves > most.saturating_mul(2 * u64::from(waves_per_workgroup))
    {
        // The factor allows for a wrong guess of the wave size, and for waves that were saved and restored.
        return Some(RecordDoubt::SmallerGrid);
    }
    let name = &dispatch.kernel.as_ref()?.name;
    let has_name = |record: &HostDispatch| record.kernel.as_ref().is_some_and(|own| kernel_named(own).name == *name);
    if record.kernel.is_none() || has_name(record) {
        return None;
    }
    // A kernel that rocprofv3 renamed after a marker has its own name in no record.
    let was_renamed = sizes.is_some() && !metadata.distinct_kernels().any(has_name);
    (!was_renamed).then_some(RecordDoubt::OtherKernel)
}

fn workgroups(record: &HostDispatch) -> Option<u64> {
    let along_axes = record.grid?.into_iter().zip(record.workgroup_size?);
    Some(along_axes.map(|(items, size)| u64::from(items.div_ceil(size.max(1)))).fold(1, u64::saturating_mul))
}

/// Whether waves that ran for `waves` cannot have been those of a launch that the host timed as `on_host`.
pub(super) fn is_too_short(on_host: &Range<Nanos>, waves: &Range<Nanos>) -> bool {
    // The clock rate may be an assumption, and the host's times are good to about a microsecond.
    const SLACK_NANOS: u64 = 2000;
    (waves.end - waves.start).0 / 2 > (on_host.end - on_host.start).0.saturating_add(SLACK_NANOS)
}
