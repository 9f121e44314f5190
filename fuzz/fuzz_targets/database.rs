#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| sqtt2perfetto_fuzz::database(input));
