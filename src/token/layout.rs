//! How a token is declared: a prefix, a length and named bit ranges.

macro_rules! listed_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "the names are those of docs/formats.md")]
        pub enum $name { $($variant),* }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in snake case.
            pub fn name(self) -> &'static str {
                static NAMES: std::sync::LazyLock<Vec<String>> =
                    std::sync::LazyLock::new(|| vec![$(snake_case(stringify!($variant))),*]);
                &NAMES[self as usize]
            }
        }
    };
}

fn snake_case(name: &str) -> String {
    let words = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip(1).collect()
}

listed_enum! {
    /// The kinds of token, over all generations.
    Kind {
        Unknown BadStamp Nop Header Time TimeMedium Stamp Misc
        WaveStart WaveStartExt WaveAlloc WaveEnd
        Inst InstPc Issue Valu Immed ImmedMask WaveReady AluExec MemExec NewPc
        Data DataShort Popcount1 Popcount3 Util Perf LdsConfig
        Reg RegCs RegCsPriv RegInit Event EventCs EventGfx1 EventSync
    }
}

listed_enum! {
    /// The names of bit ranges, over all tokens.
    Field {
        Delta Array Cu Simd Slot Slots Pipe Me Queue Gfx Count Grouped Group Last Alloc DynVgpr
        Version Arrays Cus StartMode DpRate Slots20 Derate Mode Excluded Popcounts DoubleBuffer NoBarrierWait FastTrans
        Type Value Lost Realtime TimeLost Spm Rinse Save StallOn StallOff DidtOn DidtOff First Cluster
        Twice Op Code Codes Scalar Vector Other Vmem Pc Error Exec Privileged
        Address Compute Context Dropped Class Write Vmid Sync Bottom Id Stage
        Bank Count0 Count1 Count2 Count3 Entry0 Entry1 Entry2 Counters Cu1 Split0 Split1
    }
}

/// A range of a token's bits. The empty range reads as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    pub low: u8,
    pub width: u8,
}

impl Bits {
    pub const fn mask(self) -> u64 {
        (1 << self.width) - 1
    }

    #[inline(always)]
    pub const fn of(self, word: u128) -> u64 {
        (word >> self.low) as u64 & self.mask()
    }

    /// For a range within a token's first 32 bits.
    pub const fn short(self) -> ShortBits {
        ShortBits { low: self.low as u32, mask: self.mask() as u32 }
    }
}

/// [`Bits`] with the mask worked out, for the frequent tokens.
#[derive(Clone, Copy, Default)]
pub(crate) struct ShortBits {
    low: u32,
    mask: u32,
}

impl ShortBits {
    #[inline(always)]
    pub const fn of(self, word: u32) -> u32 {
        word >> self.low & self.mask
    }

    pub const fn is_present(self) -> bool {
        self.mask != 0
    }
}

/// The declaration of a token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub kind: Kind,
    /// The token's lowest bits.
    pub prefix: u8,
    pub prefix_bits: u8,
    /// The length in bits.
    pub length: u8,
    /// Added to [`Field::Delta`].
    pub bias: u8,
    fields: [Bits; Field::ALL.len()],
}

impl Layout {
    /// `prefix` is binary, high bit first.
    pub const fn new(kind: Kind, prefix: &str, length: u8) -> Self {
        let Ok(value) = u8::from_str_radix(prefix, 2) else { panic!("a prefix is up to 8 binary digits") };
        let fields = [Bits { low: 0, width: 0 }; Field::ALL.len()];
        Self { kind, prefix: value, prefix_bits: prefix.len() as u8, length, bias: 0, fields }
    }

    pub const fn with(mut self, field: Field, high: u8, low: u8) -> Self {
        assert!(self.prefix_bits <= low && low <= high && high < self.length, "a field lies within its token");
        self.fields[field as usize] = Bits { low, width: high - low + 1 };
        self
    }

    pub const fn biased(mut self, bias: u8) -> Self {
        self.bias = bias;
        self
    }

    #[inline(always)]
    pub const fn bits(&self, field: Field) -> Bits {
        self.fields[field as usize]
    }

    pub fn matches(&self, first_byte: u8) -> bool {
        u32::from(first_byte ^ self.prefix).trailing_zeros() >= self.prefix_bits.into()
    }

    /// The token's fields, lowest first.
    pub fn fields(&self) -> Vec<Field> {
        let mut present: Vec<_> = Field::ALL.iter().copied().filter(|&field| self.bits(field).width > 0).collect();
        present.sort_by_key(|&field| self.bits(field).low);
        present
    }
}

/// `layout!(Kind "prefix" length, Field high:low, Flag bit, …)`
macro_rules! layout {
    ($kind:ident $prefix:literal $length:literal $(, $field:ident $high:literal $(: $low:literal)?)*) => {
        $crate::token::layout::Layout::new($crate::token::Kind::$kind, $prefix, $length)
            $(.with($crate::token::Field::$field, $high, [$($low,)? $high][0]))*
    };
}
pub(super) use layout;

/// Stands for a prefix that no token has. Decoding goes on 8 bits later.
pub(super) static UNKNOWN: Layout = layout!(Unknown "0" 8);
/// Stands for a time stamp that cannot be right.
pub(super) static BAD_STAMP: Layout = layout!(BadStamp "0" 8);
