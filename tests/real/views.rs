//! The views of real captures.

use crate::support::Folder;
use crate::support::annotated::expect_columns_to_add_up;
use crate::support::laws::{list, traced_kernels};
use crate::support::shared::complete;

#[test]
#[ignore = "needs the complete corpus"]
fn an_annotated_loop_has_its_source_and_adds_up() {
    let (folder, capture) = (Folder::new(), complete("gfx950-triton-gemm-e"));
    let text = folder.run(&format!("annotate {capture}")).ok().out;
    let (_, from_loop) = text.split_once("┌ loop 1 (gemm_afp4wfp4.py:89): trips 31").unwrap();
    assert!(from_loop.split('└').next().unwrap().contains("gemm_afp4wfp4.py:97  a = tl.load(a_ptrs)"));
    expect_columns_to_add_up(&text, traced_kernels(&folder.run(&format!("report --json {capture}")).ok().json())[0]);
}

#[test]
#[ignore = "needs the complete corpus"]
fn undoing_the_triton_edit_fails_a_gate_with_folders_and_with_saved_reports() {
    let folder = Folder::new();
    let [a, b] = ["a", "b"].map(|name| complete(&format!("gfx950-triton-gemm-{name}")));
    for (name, capture) in [("a.json", &a), ("b.json", &b)] {
        folder.write(name, folder.run(&format!("report --json {capture}")).ok().bytes);
    }
    for (a, b) in [(a.as_str(), b.as_str()), ("a.json", "b.json")] {
        let gate = |inputs: String| folder.run(&format!("report --diff {inputs} --fail-if dispatch_cycles>+3%"));
        gate(format!("{b} {a}")).expect(4, &["459,000 to 536,288"]);
        assert!(gate(format!("{a} {b}")).ok().out.contains("barriers 9 → 11"));
    }
}

#[test]
#[ignore = "needs the complete corpus"]
fn the_short_json_and_the_page_stay_small() {
    let names = std::fs::read_dir(complete("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name.starts_with("gfx") || name.starts_with("decoded")) {
        let folder = Folder::new();
        let short = folder.run(&format!("report --json --top 5 --html r.html {}", complete(&name))).ok();
        let kernels: usize =
            list(&short.json()["captures"]).iter().map(|capture| list(&capture["kernels"]).len()).sum();
        assert!(short.bytes.len() < 12_000 * kernels.max(1), "{name}: {}", short.bytes.len());
        assert!(folder.path("r.html").metadata().unwrap().len() < 2_000_000, "{name}");
    }
}
