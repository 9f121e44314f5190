//! What further threads gain on one stream, and what bounds that gain.

use crate::CONVERT_ALL;
use crate::inputs::Inputs;
use crate::timing::{medians_in_turns, ours, side_by_side};
use crate::yardstick::{Yardstick, print_ratio};

/// Each of these is measured if the machine has that many cores.
const MORE_THREADS: [usize; 3] = [4, 8, 16];

pub fn threads(inputs: &Inputs) {
    let [(_, gfx9), (_, gfx11), _] = inputs.long_streams();
    let commands =
        [("check", "check"), ("report", "report"), ("convert", "-o /dev/null"), ("convert all", CONVERT_ALL)];
    for (stream, folder) in [("long gfx9", gfx9), ("long gfx11", gfx11)] {
        for (name, command) in commands {
            compare_threads(inputs, &format!("{name} -j2, {stream}"), &format!("{command} {folder}"), &folder);
        }
    }
}

fn compare_threads(inputs: &Inputs, name: &str, arguments: &str, folder: &str) {
    let yardstick = Yardstick::new(inputs, folder);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let on_threads = |jobs: usize| ours(&format!("{arguments} -j{jobs}"));
    let [theirs, decoding, pair, one, two, more @ ..] = medians_in_turns(7, || {
        let theirs = yardstick.measure();
        let decoding = ours(&format!("check --no-code {folder} -j1"));
        let pair = side_by_side(2, &format!("{arguments} -j1"));
        let [one, two] = [1, 2].map(on_threads);
        let [four, eight, sixteen] = MORE_THREADS.map(|jobs| if jobs <= cores { on_threads(jobs) } else { f64::NAN });
        [theirs, decoding, pair, one, two, four, eight, sixteen]
    });
    yardstick.print(name, two, theirs);
    print_ratio("  the same", two, "-j1", one);
    // Two cores may share their caches or a whole physical core. No program can gain more than two processes do.
    let ideal = pair / 2.0;
    print_ratio("  half the time of two processes with -j1", ideal, "-j1", one);
    let print_share = |what: &str, share: f64| println!("{what:<52} {:8.0} %", 100.0 * share);
    // This is Amdahl's law, solved for the share. So it includes what the threads cost.
    print_share("  serial share, by the gain of -j2", 2.0 * two / one - 1.0);
    print_share("  the same against two processes", (two - ideal) / (one - ideal));
    print_share("  share of framing and wave machines", decoding / one);
    for (jobs, seconds) in MORE_THREADS.into_iter().zip(more).filter(|&(jobs, _)| jobs <= cores) {
        print_ratio(&format!("  -j{jobs}"), seconds, "-j1", one);
    }
}
