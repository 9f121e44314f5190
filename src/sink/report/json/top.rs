//! Cuts the lists of a document short, for a reader with little room.

use std::cmp::Reverse;

use serde_json::{Map, Value};

/// These have one number for each dimension.
const NO_LISTS: [&str; 2] = ["workgroup_size", "grid_size"];
/// A diff pairs these by their order, so what is kept of them stays in it.
const IN_ORDER: [&str; 3] = ["captures", "kernels", "loops"];

/// Keeps the `most` weightiest items of each list. An object counts what it has lost in `left_out`.
pub fn cut(value: &mut Value, most: usize) {
    let Value::Object(fields) = value else { return };
    let mut left_out = Map::new();
    for (key, field) in fields.iter_mut().filter(|(key, _)| !NO_LISTS.contains(&key.as_str())) {
        let Value::Array(items) = field else {
            cut(field, most);
            continue;
        };
        let all = items.len();
        let mut numbered: Vec<_> = items.drain(..).enumerate().collect();
        // The sort is stable, so a list without weights keeps its order.
        numbered.sort_by_cached_key(|(_, item)| Reverse(weight(key, item)));
        numbered.truncate(most.min(worth_keeping(key)));
        if IN_ORDER.contains(&key.as_str()) {
            numbered.sort_by_key(|&(position, _)| position);
        }
        items.extend(numbered.into_iter().map(|(_, item)| item));
        if items.len() < all {
            left_out.insert(key.clone(), (all - items.len()).into());
        }
        items.iter_mut().for_each(|item| cut(item, most));
    }
    if !left_out.is_empty() {
        fields.insert("left_out".into(), left_out.into());
    }
}

/// Code is ranked by its exposed cycles, since only those can be gained.
fn weight(list: &str, item: &Value) -> u64 {
    let number = |key: &str| item[key].as_u64().unwrap_or(0);
    let length = |key: &str| item[key].as_array().map_or(0, Vec::len) as u64;
    match list {
        "captures" => item["kernels"].as_array().into_iter().flatten().map(|kernel| weight("kernels", kernel)).sum(),
        "kernels" if let Some(first) = item["changes"].get(0) => {
            let [before, after] = ["before", "after"].map(|side| first[side].as_f64().unwrap_or(0.0));
            (after - before).abs() as u64
        }
        "kernels" => number("dispatch_cycles").saturating_mul(length("dispatches")),
        "code" | "lines" | "kernel_lines" => number("exposed"),
        "loops" | "markers" => number("cycles"),
        "barriers" => number("count").saturating_mul(number("mean_spread")),
        _ => 0,
    }
}

/// `pipes` has the sums over the SIMDs. Of the accesses that a wait retired, the first is the one that it blocked on.
fn worth_keeping(list: &str) -> usize {
    match list {
        "simds" => 0,
        "waits_for" | "barriers" => 1,
        _ => usize::MAX,
    }
}
