//! Code objects in offload bundles, and those for chips that this version does not know.

use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran};

/// The byte of an ELF header that names the chip.
const E_FLAGS: usize = 48;

fn code(chip: &'static str, kernel: &'static str) -> Vec<u8> {
    Simulation::new(chip, kernel).code_object()
}

/// A bundle with an empty entry for the host, and then these.
fn bundle(objects: &[Vec<u8>]) -> Vec<u8> {
    const NAME: &[u8] = b"hipv4-amdgcn-amd-amdhsa--any";
    const FIRST_OBJECT: usize = 4096;
    let mut head = [b"__CLANG_OFFLOAD_BUNDLE__", &(1 + objects.len() as u64).to_le_bytes()[..]].concat();
    let mut offset = FIRST_OBJECT;
    for length in [0].into_iter().chain(objects.iter().map(Vec::len)) {
        head.extend([offset, length, NAME.len()].map(|number| (number as u64).to_le_bytes()).concat());
        head.extend(NAME);
        offset += length;
    }
    head.resize(FIRST_OBJECT, 0);
    [head, objects.concat()].concat()
}

fn compressed(bundle: &[u8], version: u8, is_zstd: bool) -> Vec<u8> {
    let sizes_and_hash = vec![0; [12, 16, 24][usize::from(version) - 1]];
    let body = if is_zstd {
        compress_to_vec(bundle, CompressionLevel::Fastest)
    } else {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bundle).unwrap();
        encoder.finish().unwrap()
    };
    [&b"CCOB"[..], &[version, 0, is_zstd.into(), 0], &sizes_and_hash, &body].concat()
}

fn check_with(file: &[u8], address: &str) -> Ran {
    let folder = Folder::new();
    folder.write("c/in.bin", Simulation::new("gfx942", "gemm").stream(0)).write("code", file);
    folder.run(&format!("check --json c/in.bin --code-object code{address}"))
}

#[test]
fn the_code_for_the_traced_chip_is_taken_out_of_every_form_of_bundle() {
    let first = bundle(&[code("gfx1100", "control"), code("gfx942", "control")]);
    let second = bundle(&[code("gfx1100", "gemm"), code("gfx942", "gemm")]);
    let mut forms = vec![second.clone(), [first.clone(), vec![0; 99], second.clone()].concat()];
    for (version, is_zstd) in [(1, false), (1, true), (2, false), (2, true), (3, true)] {
        forms.push([compressed(&first, version, is_zstd), vec![0; 7], compressed(&second, version, is_zstd)].concat());
    }
    for (index, form) in forms.iter().enumerate() {
        let totals = check_with(form, "").ok().json();
        assert!(
            totals["instructions"] == totals["instructions_with_address"] && totals["instructions"] != 0,
            "{index}"
        );
    }
}

#[test]
fn a_bundle_that_cannot_serve_says_why() {
    let whole = bundle(&[code("gfx942", "control"), code("gfx942", "gemm")]);
    check_with(&bundle(&[code("gfx1100", "gemm")]), "").expect(1, &["no code for a gfx9 chip, only for gfx1100"]);
    let folder = Folder::with_sample("c/a");
    folder.write("c/b/k.att", Simulation::new("gfx1100", "gemm").stream(0)).write("code", &whole);
    folder.run("check c --code-object code").expect(1, &["no code for a gfx11 chip"]);
    check_with(&whole, "@0x1000").expect(1, &["2 code objects", "leave the address out"]);
    check_with(&whole[..5000], "").expect(1, &["bundle is broken", "cut off"]);
    check_with(&compressed(&whole, 2, true)[..200], "").expect(1, &["bundle is broken"]);
    check_with(b"CCOB\x09\0\x01\0", "").expect(1, &["version 9"]);
}

#[test]
fn a_chip_that_is_not_known_is_not_silently_taken_for_another() {
    let (folder, simulation) = (Folder::new(), Simulation::new("gfx1100", "gemm"));
    let mut for_gfx1170 = simulation.code_object();
    for_gfx1170[E_FLAGS] = 0x5D;
    folder.write("c/7_1_shader_engine_0_1.att", simulation.stream(0));
    let agents = "Agent_Type,Logical_Node_Id,Name,Max_Engine_Clk_Fcompute\nGPU,1,gfx1170,2000\n";
    folder.write("c/7_agent_info.csv", agents).run("check c").expect(0, &["gfx1170 is unknown", "those of gfx1100"]);
    folder
        .write("c/7_gfx1170_code_object_id_1.out", for_gfx1170)
        .run("check c")
        .expect(0, &["was built for is unknown"]);
}

#[test]
fn code_for_an_unknown_chip_is_tried_beside_that_for_a_known_one() {
    let mut for_gfx1170 = code("gfx1100", "gemm");
    for_gfx1170[E_FLAGS] = 0x5D;
    let folder = Folder::new();
    folder.write("in.bin", Simulation::new("gfx1100", "gemm").stream(0));
    folder.write("code", bundle(&[code("gfx1100", "control"), for_gfx1170]));
    let totals = folder.run("check --json in.bin --code-object code").ok().json();
    assert!(totals["instructions"] == totals["instructions_with_address"] && totals["instructions"] != 0);
}

#[test]
fn the_relatives_of_gfx1250_are_known() {
    let simulation = Simulation::new("gfx1250", "gemm");
    for (id, name) in [(0x5A, "gfx1251"), (0x5B, "gfx12-5-generic")] {
        let (folder, mut code) = (Folder::new(), simulation.code_object());
        code[E_FLAGS] = id;
        folder.write("in.bin", simulation.stream(0)).write("code", code);
        assert_eq!(folder.run("info --json in.bin --code-object code").ok().json()["captures"][0]["chip"], name);
    }
}
