//! The decoder of gfx10 and later. The generations differ mostly by the tables in [`ops`] and [`crate::token::rdna`].

mod decoder;
mod executions;
mod ops;
#[cfg(test)]
mod run_tests;
mod states;
#[cfg(test)]
mod tests;
mod traced_simd;
mod wave;

pub(super) use decoder::RdnaDecoder;
