//! One type for each of the three clocks.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

macro_rules! clock_unit {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// Subtraction stops at 0, since damaged input can put times out of order.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(pub u64);

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl std::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
                items.fold(Self(0), Add::add)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

clock_unit! {
    /// A time or a duration in shader clock cycles. Each stream counts from its own start.
    Cycles
}
clock_unit! {
    /// A time or a duration in nanoseconds.
    Nanos
}
clock_unit! {
    /// A reading of the GPU's realtime counter, which all shader engines share.
    Ticks
}

impl Cycles {
    /// Later than any time in a stream.
    pub const MAX: Self = Self(u64::MAX);
}
