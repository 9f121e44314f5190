//! What our times for one input are held against, and how they are printed.

use crate::inputs::Inputs;
use crate::timing::{amd, instructions};

pub fn print_ratio(what: &str, seconds: f64, against: &str, reference: f64) {
    println!("{what:<52} {seconds:8.3} s  {:6.2} x {against} ({reference:.3} s)", reference / seconds);
}

/// AMD's decoder if that is at hand, and else the number of instructions.
pub struct Yardstick<'a> {
    folder: &'a str,
    has_amd: bool,
}

impl<'a> Yardstick<'a> {
    pub fn new(inputs: &Inputs, folder: &'a str) -> Self {
        Self { folder, has_amd: inputs.are_real }
    }

    /// One run of AMD's decoder. Without that, the result is of no use.
    pub fn measure(&self) -> f64 {
        if self.has_amd { amd(self.folder) } else { f64::NAN }
    }

    /// `measured` is the best that [`Self::measure`] gave.
    pub fn print(&self, what: &str, seconds: f64, measured: f64) {
        if self.has_amd {
            return print_ratio(what, seconds, "AMD", measured);
        }
        let millions = instructions(self.folder) as f64 / seconds / 1e6;
        println!("{what:<52} {seconds:8.3} s  {millions:6.1} million instructions a second");
    }
}
