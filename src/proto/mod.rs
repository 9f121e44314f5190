//! The messages of `proto/`, as `build.rs` generates them.
#![allow(clippy::enum_variant_names, dead_code, reason = "generated")]

pub(crate) mod otlp {
    include!("otlp.rs");
}

pub(crate) mod perfetto {
    include!("perfetto.rs");
}

pub(crate) mod pprof {
    include!("pprof.rs");
}
