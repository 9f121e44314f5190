//! Changes single bytes of real captures, and counts the changes that matter and go unnoticed.

use std::path::Path;

use sqtt2perfetto::Options;

use crate::support::shared::{complete, files};
use crate::support::{Folder, Random, read};

/// A capture, the ending of the file that is changed, and that of its code.
const SUBJECTS: [(&str, &str, &str); 8] = [
    ("gfx1200-three-kernels", "engine_0_3.att", "kernel_3.hsaco"),
    ("gfx1100-three-kernels", "engine_0_3.att", "kernel_3.hsaco"),
    ("gfx1200-gemm", "engine_0_1.att", ".hsaco"),
    ("gfx1100-radv", "probe_branch_cost.rgp", "probe_branch_cost.rgp"),
    ("gfx1100-radv", "probe_four_wave.rgp", "probe_four_wave.rgp"),
    ("gfx950-three-kernels", "engine_0_3.att", "kernel_3.hsaco"),
    ("gfx942-loads-4-waves", "engine_0_6.att", ".out"),
    ("gfx950-triton-gemm-e", "engine_0_20.att", ".out"),
];
const CHANGES: usize = 1000;

/// The waves, the instructions, the cycles and the longest launch, if the capture opens and is called sound.
fn figures_if_sound(path: &Path) -> Option<[u64; 4]> {
    let options = Options::default();
    let captures = sqtt2perfetto::open(path).ok()?;
    let summary = sqtt2perfetto::run(&captures, &options, &mut ()).ok().filter(|summary| summary.is_sound())?;
    let info = sqtt2perfetto::survey(&captures[0], &options).ok()?;
    let launches = info.dispatches.iter().map(|dispatch| (dispatch.span.end.cycles - dispatch.span.start.cycles).0);
    let [waves, instructions] = [summary.captures[0].waves, summary.captures[0].instructions];
    Some([waves, instructions, info.span.end.cycles.0, launches.max().unwrap_or(0)])
}

#[test]
#[ignore = "needs the complete corpus"]
fn a_changed_byte_that_matters_is_nearly_always_noticed() {
    // One seed alone could pass by luck.
    let seeds = std::env::var("SQTT_SEED").map(|seed| vec![seed.parse().unwrap()]);
    seeds.unwrap_or(vec![1, 2, 3]).into_iter().for_each(change_bytes);
}

fn change_bytes(seed: u64) {
    let mut random = Random(seed);
    let (mut sound, mut much_longer, mut off) = (0, Vec::new(), Vec::new());
    for (capture, stream, code) in SUBJECTS {
        let folder = Folder::new();
        let name_of = |path: &str| Path::new(path).file_name().unwrap().display().to_string();
        for path in files(&complete(capture), code) {
            folder.write(&name_of(&path), read(&path));
        }
        let source = files(&complete(capture), stream).remove(0);
        let (name, intact) = (name_of(&source), read(&source));
        let right = figures_if_sound(&folder.write(&name, &intact).path(&name)).unwrap();
        for _ in 0..CHANGES / SUBJECTS.len() {
            let (offset, bits) = (random.below(intact.len() as u64) as usize, 1 + random.below(255) as u8);
            let mut changed = intact.clone();
            changed[offset] ^= bits;
            let Some(found) = figures_if_sound(&folder.write(&name, changed).path(&name)) else { continue };
            sound += 1;
            let case = format!("{capture} {name} byte {offset} ^ {bits}: {found:?} for {right:?}");
            if found[3] > 2 * right[3] {
                much_longer.push(case.clone());
            }
            if found[..3].iter().zip(right).any(|(&found, right)| 20 * found.abs_diff(right) > right) {
                off.push(case);
            }
        }
    }
    println!("{sound} are called sound; of those, these are off by over 5 %: {off:#?}");
    assert!(much_longer.is_empty() && off.len() <= 5, "{much_longer:#?}");
}
