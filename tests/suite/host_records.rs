//! Which of rocprofv3's dispatch records a capture is paired with, and merging by them.

use serde_json::{Value, json};

use crate::support::emit::{Script, place};
use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran, generation, read};

const START: u64 = 5_000_000_000;

fn record(id: u64) -> Value {
    json!({
        "start_timestamp": START * id,
        "end_timestamp": START * id + 9000,
        "dispatch_info": {
            "dispatch_id": id,
            "kernel_id": 4,
            "agent_id": { "handle": 1 },
            "grid_size": { "x": 4096, "y": 1, "z": 1 },
            "workgroup_size": { "x": 256, "y": 1, "z": 1 },
        },
    })
}

fn changed(mut value: Value, pointer: &str, new: Value) -> Value {
    *value.pointer_mut(pointer).unwrap() = new;
    value
}

fn write_results(folder: &Folder, config: Value, records: &[Value]) {
    let agents = [1, 2].map(|handle| json!({ "id": { "handle": handle }, "type": 2, "name": "gfx942" }));
    let symbols =
        [(4, "tiled_gemm"), (5, "my_region")].map(|(id, name)| json!({ "kernel_id": id, "kernel_name": name }));
    let process = json!({
        "metadata": { "config": config },
        "agents": agents,
        "kernel_symbols": symbols,
        "buffer_records": { "kernel_dispatch": records },
    });
    folder.write("c/7_results.json", json!({ "rocprofiler-sdk-tool": [process] }).to_string());
}

fn capture() -> Folder {
    let folder = Folder::new();
    Simulation { trips: 40, ..Simulation::new("gfx942", "gemm") }.write(&folder, "c");
    folder.run("SAMPLE other.pftrace").ok();
    folder
}

fn merge(folder: &Folder) -> Ran {
    folder.run("c -o - --merge other.pftrace")
}

#[test]
fn a_record_that_the_trace_contradicts_gives_no_host_time_and_says_why() {
    let folder = capture();
    let long = changed(record(1), "/end_timestamp", json!(START + 1_000_000));
    write_results(&folder, json!({}), std::slice::from_ref(&long));
    merge(&folder).expect(0, &["dispatch times"]);
    for (pointer, new, reason) in [
        ("/dispatch_info/agent_id/handle", 2, "another GPU"),
        ("/dispatch_info/workgroup_size/x", 64, "another size"),
        ("/dispatch_info/grid_size/x", 256, "fewer waves"),
        ("/dispatch_info/kernel_id", 5, "another kernel"),
        ("/end_timestamp", START + 10, "is shorter"),
    ] {
        write_results(&folder, json!({}), &[changed(long.clone(), pointer, json!(new)), record(2)]);
        folder.run("c -o - --clock real").expect(0, &[reason, "modification time"]);
        merge(&folder).expect(1, &["cannot be merged", reason]);
    }
    for option in ["selected_regions", "att_no_intercept"] {
        write_results(&folder, json!({ option: true }), std::slice::from_ref(&long));
        merge(&folder).expect(1, &["no dispatch ids"]);
    }
}

#[test]
fn a_renamed_kernel_keeps_its_host_time() {
    let folder = capture();
    let long = changed(record(1), "/end_timestamp", json!(START + 1_000_000));
    write_results(&folder, json!({}), &[changed(long, "/dispatch_info/kernel_id", json!(5))]);
    merge(&folder).expect(0, &["dispatch times"]);
}

#[test]
fn consecutive_kernels_pass_over_the_launches_of_other_gpus() {
    let mut script = Script::new(generation("gfx942"));
    for time in [100, 500] {
        script.dispatch(time, 0, 0x1000);
        script.wave_start(time + 100, place(5, 0, 0), &[]);
        script.wave_end(time + 200, place(5, 0, 0));
    }
    let folder = Folder::new();
    folder.write("c/7_1_shader_engine_0_1.att", script.assemble(0));
    let elsewhere = changed(record(2), "/dispatch_info/agent_id/handle", json!(2));
    write_results(&folder, json!({}), &[record(1), elsewhere, record(3)]);
    let dispatches = &folder.run("info --json c").ok().json()["captures"][0]["dispatches"];
    assert_eq!([&dispatches[0]["number"], &dispatches[1]["number"]], [1, 3]);
}

#[test]
fn a_capture_without_waves_is_merged_with_a_record_or_without() {
    let folder = capture();
    let mut script = Script::new(generation("gfx942"));
    script.dispatch(100, 0, 0x1000);
    folder.write("c/7_1_shader_engine_0_2.att", script.assemble(0));
    let long = changed(record(1), "/end_timestamp", json!(START + 1_000_000));
    write_results(&folder, json!({}), &[long.clone(), record(2)]);
    let (start_of_second, _) = *folder.convert("c --clock real").counters["SE 0"].last().unwrap();
    assert!(start_of_second.abs_diff(2 * START) < 1000, "{start_of_second}");
    assert!(!merge(&folder).ok().err.contains("neither waves nor a host time"));
    write_results(&folder, json!({}), &[long]);
    merge(&folder).expect(0, &["neither waves nor a host time"]);
}

#[test]
fn text_that_is_not_utf_8_does_not_keep_a_trace_from_being_merged() {
    let folder = capture();
    write_results(&folder, json!({}), &[changed(record(1), "/end_timestamp", json!(START + 1_000_000))]);
    // This packet declares a track whose name is the byte 0xFF.
    let other = [read(folder.path("other.pftrace")), b"\x0a\x08\xe2\x03\x05\x08\x07\x12\x01\xff".to_vec()].concat();
    folder.write("other.pftrace", &other);
    assert!(merge(&folder).ok().bytes.starts_with(&other));
}
