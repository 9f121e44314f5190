//! Reads the output of `annotate` as a person would who checks its sums.

use std::collections::HashMap;

use serde_json::Value;

use super::laws::{number, sum};

/// The two columns at the start of `text`.
pub fn figures(text: &str) -> Option<[f64; 2]> {
    let mut cells =
        text.split_whitespace().map(|cell| cell.replace(',', "").parse().ok().filter(|_| cell.contains('.')));
    Some([cells.next()??, cells.next()??])
}

/// Each loop's rows add up to its pass. With the passes, all rows add up to a wave's life, and that is the ledger's.
#[track_caller]
pub fn expect_columns_to_add_up(text: &str, kernel: &Value) {
    let (listing, totals) = text.split_once("The mean wave").unwrap();
    let mut open = vec![Sum::default()];
    let mut passes = HashMap::new();
    for line in listing.lines() {
        let row = line.trim_start_matches(['│', ' ']);
        if row.starts_with('┌') {
            open.push(Sum::default());
        } else if let Some(rest) = row.strip_prefix('└') {
            let pass = figures(rest).unwrap();
            open.pop().unwrap().expect(pass, line);
            passes.insert(rest.split_once("pass of ").unwrap().1.split(',').next().unwrap(), pass);
        } else if let Some(cycles) = row.strip_prefix("0x").and_then(|rest| figures(rest.split_once(' ')?.1)) {
            open[line.matches('│').count()].add(cycles, 0.05);
        }
    }

    let mut life = Sum::default();
    for line in totals.lines().skip(1).take_while(|line| !line.starts_with("Exposed")) {
        let (label, cycles) = (line[..30].trim(), figures(&line[30..]).unwrap());
        match label.split_once(", ") {
            Some((name, count)) => {
                let count: f64 = count.trim_end_matches(" passes").parse().unwrap();
                let slack = 0.05 * (count + passes[name][0]);
                Sum { cycles: passes[name].map(|pass| pass * count), slack }.expect(cycles, line);
            }
            None if label == "outside loops" => open[0].expect(cycles, line),
            None if label == "its life" => {
                life.expect(cycles, line);
                let ledgers = [number(&kernel["traced_cycles"]), sum(&kernel["main_pipe"]["idle"])];
                let waves = number(&kernel["traced_waves"]) as f64;
                return Sum { cycles: ledgers.map(|total| total as f64 / waves), slack: 0.0 }.expect(cycles, line);
            }
            None => {}
        }
        life.add(cycles, 0.05);
    }
    panic!("there is no total: {text}");
}

/// Figures with one decimal, and how far their rounding may have moved them.
#[derive(Default)]
struct Sum {
    cycles: [f64; 2],
    slack: f64,
}

impl Sum {
    fn add(&mut self, cycles: [f64; 2], slack: f64) {
        self.cycles = [self.cycles[0] + cycles[0], self.cycles[1] + cycles[1]];
        self.slack += slack;
    }

    #[track_caller]
    fn expect(&self, printed: [f64; 2], line: &str) {
        let is_near = |column: usize| (self.cycles[column] - printed[column]).abs() <= self.slack + 0.051;
        assert!(is_near(0) && is_near(1), "{:?} against {line}", self.cycles);
    }
}
