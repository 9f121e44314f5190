//! The decoder of gfx9. Instruction tokens come from one CU, and name only a SIMD and a slot.

mod count;
mod decoder;
mod ops;
#[cfg(test)]
mod order_tests;
mod slots;
mod stall_marks;
mod states;
#[cfg(test)]
mod tests;
mod traced_cu;
mod wave;

pub(super) use decoder::Gfx9Decoder;
pub(crate) use traced_cu::guess_traced_cu;
