//! Generates the protobuf messages from `proto/`, under the `regenerate-proto` feature.
//!
//! The crate always compiles the committed files in `src/proto/`, because compiling protoc takes minutes. New files go
//! to Cargo's `OUT_DIR`, and are copied elsewhere only if `SQTT_PROTO_OUT` names a folder. So this renews the committed
//! ones:
//!
//! ```sh
//! SQTT_PROTO_OUT=src/proto cargo check --lib --no-default-features --features regenerate-proto && cargo fmt
//! ```

use std::io;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=proto");
    #[cfg(feature = "regenerate-proto")]
    generate()?;
    Ok(())
}

#[cfg(feature = "regenerate-proto")]
fn generate() -> io::Result<()> {
    use std::path::PathBuf;
    use std::{env, fs};

    prost_build::Config::new()
        .protoc_executable(protobuf_src::protoc())
        .compile_protos(&["proto/perfetto.proto", "proto/otlp.proto", "proto/pprof.proto"], &["proto"])?;

    println!("cargo::rerun-if-env-changed=SQTT_PROTO_OUT");
    let Some(folder) = env::var_os("SQTT_PROTO_OUT").filter(|folder| !folder.is_empty()) else { return Ok(()) };
    let folder = PathBuf::from(folder);
    let generated = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::create_dir_all(&folder)?;
    for name in ["otlp.rs", "perfetto.rs", "pprof.rs"] {
        let copy = folder.join(name);
        fs::copy(generated.join(name), &copy)?;
        // A copy that has been edited or removed must be written again.
        println!("cargo::rerun-if-changed={}", copy.display());
    }
    Ok(())
}
