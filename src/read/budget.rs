//! Shares out the events that a sink can show, and chooses the windows of time that hold them.
//!
//! The survey's estimate of the events serves if it is close enough. Else they are counted in a pass of their own. Each
//! layer of each capture gets one window, which grows outwards from its median event, where a kernel is in full swing.

use std::ops::Range;

use super::census::{Census, Layer};
use super::needs::{MaxEvents, Needs};
use super::plan::Plan;
use crate::Result;
use crate::decode::{RecordCount, Volume};
use crate::model::{CaptureInfo, Cycles, StreamInfo};

/// A stream draws up to this many curves over time.
const CURVES_PER_STREAM: u64 = 6;
/// It has about this many tracks and slices however little of it is shown.
const ROWS_PER_STREAM: u64 = 32;
/// The curves may take one part in this many of the budget.
const PARTS_FOR_CURVES: u64 = 10;
/// An estimate serves if a window has to leave no more than one part in this many of its share for the error.
const PARTS_FOR_ERROR: u64 = 20;

/// How many events each layer may have over all captures.
struct Shares {
    by_layer: [u64; Layer::ALL.len()],
    /// How many may accompany the instructions.
    companions: u64,
}

pub(super) fn place_windows(plans: &mut [Plan], needs: &Needs) -> Result<()> {
    let streams: u64 = plans.iter().map(|plan| plan.streams.len() as u64).sum();
    let mut limit = needs.max_events;
    if let MaxEvents::InAll(most) | MaxEvents::BesideInstructions(most) = &mut limit {
        let points = (*most / PARTS_FOR_CURVES / CURVES_PER_STREAM / streams).clamp(1, CaptureInfo::MOST_CURVE_POINTS);
        *most = most.saturating_sub((points * CURVES_PER_STREAM + ROWS_PER_STREAM) * streams);
        for plan in plans.iter_mut() {
            plan.info_mut().curve_points = points;
        }
    }

    let at_most = Layer::ALL.map(|layer| plans.iter().map(|plan| layer.upper_bound(plan)).sum());
    if Shares::of(at_most, needs, limit).by_layer == at_most {
        return Ok(());
    }
    let parts = Census::parts_for(streams);
    let mut censuses = Vec::new();
    for plan in plans.iter() {
        let estimate = Census::estimate(plan, &whole_span(plan), parts);
        censuses.push(estimate.map_or_else(|| Census::take(plan, &whole_span(plan), parts), Ok)?);
    }
    if is_too_rough(&censuses, &Shares::of(totals(&censuses), needs, limit)) {
        for (plan, census) in plans.iter().zip(&mut censuses).filter(|(_, census)| census.is_estimate()) {
            *census = Census::take(plan, &whole_span(plan), parts)?;
        }
    }
    let shares = Shares::of(totals(&censuses), needs, limit);
    for layer in Layer::ALL {
        let granted = shares.by_capture(&censuses, layer);
        for ((plan, census), share) in plans.iter_mut().zip(&censuses).zip(granted) {
            let by_stream = place_window(plan, census, layer, share, parts)?;
            if layer == Layer::Instructions && shares.companions < u64::MAX {
                let per_instruction = shares.companions as f64 / shares.by_layer[layer as usize].max(1) as f64;
                for (stream, instructions) in plan.info_mut().streams.iter_mut().zip(by_stream) {
                    stream.most_companions = (instructions as f64 * per_instruction) as u64;
                }
                count_detail_by_shard(plan);
            }
        }
    }
    Ok(())
}

fn count_detail_by_shard(plan: &mut Plan) {
    for stream in 0..plan.streams.len() {
        let Some(volumes) = &plan.streams[stream].volumes else { continue };
        let detail = &plan.info.streams[stream].detail;
        let reaches_in = |volume: &&Volume| volume.span.start < detail.end && volume.span.end >= detail.start;
        let mut records = RecordCount::default();
        for volume in volumes.iter().filter(reaches_in) {
            records.add(volume.records);
        }
        plan.info_mut().streams[stream].detail_by_shard = Some(records.by_shard);
    }
}

fn whole_span(plan: &Plan) -> Range<Cycles> {
    plan.info.span.start.cycles..plan.info.span.end.cycles + Cycles(1)
}

fn totals(censuses: &[Census]) -> [u64; Layer::ALL.len()] {
    Layer::ALL.map(|layer| censuses.iter().map(|census| census.total(layer)).sum())
}

/// Whether an estimate would cut a layer that may fit, or leave much of a share unused.
fn is_too_rough(censuses: &[Census], shares: &Shares) -> bool {
    Layer::ALL.into_iter().any(|layer| {
        censuses.iter().zip(shares.by_capture(censuses, layer)).any(|(census, share)| {
            let (total, error) = (census.total(layer), census.error(layer));
            let may_fit = total <= share.saturating_add(error + total / RecordCount::PARTS_FOR_DOUBT);
            census.is_estimate() && total > share && (may_fit || error > share / PARTS_FOR_ERROR)
        })
    })
}

impl Shares {
    fn by_capture(&self, censuses: &[Census], layer: Layer) -> Vec<u64> {
        let wanted: Vec<_> = censuses.iter().map(|census| census.total(layer)).collect();
        fair_shares(&wanted, self.by_layer[layer as usize])
    }

    fn of([instructions, waves, others]: [u64; 3], needs: &Needs, limit: MaxEvents) -> Self {
        let mut instructions = instructions.min(needs.max_instructions.unwrap_or(u64::MAX));
        let per_instruction = 1.0 + needs.companions_per_instruction;
        let room_beside = match limit {
            MaxEvents::All => u64::MAX,
            MaxEvents::BesideInstructions(most) => most,
            // Instructions are what users come for, so they have first call on two thirds.
            MaxEvents::InAll(most) => most.saturating_sub((instructions as f64 * per_instruction) as u64).max(most / 3),
        };
        let granted = fair_shares(&[waves, others], room_beside);
        let mut companions = u64::MAX;
        if let MaxEvents::InAll(most) = limit {
            let room = most - granted[0] - granted[1];
            instructions = instructions.min((room as f64 / per_instruction) as u64);
            companions = room.saturating_sub(instructions);
        }
        Self { by_layer: [instructions, granted[0], granted[1]], companions }
    }
}

/// Shares `budget` equally, and passes on what the small claims do not need.
fn fair_shares(claims: &[u64], mut budget: u64) -> Vec<u64> {
    let mut by_size: Vec<_> = (0..claims.len()).collect();
    by_size.sort_by_key(|&index| claims[index]);
    let mut shares = vec![0; claims.len()];
    for (served, index) in by_size.into_iter().enumerate() {
        shares[index] = claims[index].min(budget / (claims.len() - served) as u64);
        budget -= shares[index];
    }
    shares
}

/// Narrows a layer to `share` events, if it has more. Gives how many each stream then has.
fn place_window(plan: &mut Plan, census: &Census, layer: Layer, share: u64, parts: u64) -> Result<Vec<u64>> {
    if census.total(layer) <= share {
        return Ok(census.totals_by_stream(layer));
    }
    let share = share - census.error(layer);
    let mut finer = None;
    while let Some(span) = finer.as_ref().unwrap_or(census).histogram(layer).closer_look(share) {
        finer = Some(Census::take(plan, &span, parts)?);
    }
    let census = finer.as_ref().unwrap_or(census);
    let window = census.histogram(layer).window(share);
    set_window(plan.info_mut(), layer, &window);
    Ok(census.most_by_stream(layer, &window))
}

fn set_window(info: &mut CaptureInfo, layer: Layer, window: &Range<Cycles>) {
    for stream in &mut info.streams {
        let StreamInfo { clock, detail, wave_window, event_window, .. } = stream;
        let of_stream = match layer {
            Layer::Instructions => detail,
            Layer::Waves => wave_window,
            Layer::Others => event_window,
        };
        *of_stream = clock.stream_time(window.start)..clock.stream_time(window.end);
    }
    let moment = |cycles| info.streams[0].clock.at_cycles(cycles).clamped_to(&info.span);
    let moments = Some(moment(window.start)..moment(window.end));
    match layer {
        Layer::Instructions => info.detail = moments,
        Layer::Waves => info.wave_window = moments,
        Layer::Others => info.event_window = moments,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_claims_leave_their_rest_to_large_ones() {
        assert_eq!(fair_shares(&[900, 10, 500], 400), [195, 10, 195]);
        assert_eq!(fair_shares(&[30, 10], 400), [30, 10]);
    }

    #[test]
    fn instructions_come_first_but_leave_a_third() {
        let needs = Needs { companions_per_instruction: 1.0, ..Needs::default() };
        let shares = |totals| Shares::of(totals, &needs, MaxEvents::InAll(900));
        assert_eq!(shares([5000, 5000, 5000]).by_layer, [300, 150, 150]);
        assert_eq!(shares([5000, 20, 0]).by_layer, [440, 20, 0]);
        assert_eq!(shares([50, 5000, 0]).by_layer, [50, 800, 0]);
        assert_eq!(shares([50, 100, 0]).companions, 750);
    }
}
