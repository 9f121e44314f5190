//! Rewrites `src/proto/` from `proto/` under the `regenerate-proto` feature. Ordinary builds use the committed
//! files, because compiling protoc takes minutes.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=proto");
    #[cfg(feature = "regenerate-proto")]
    {
        println!("cargo::rerun-if-changed=src/proto");
        prost_build::Config::new()
            .protoc_executable(protobuf_src::protoc())
            .out_dir("src/proto")
            .compile_protos(&["proto/perfetto.proto", "proto/otlp.proto"], &["proto"])?;
    }
    Ok(())
}
