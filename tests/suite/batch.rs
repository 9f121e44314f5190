//! `--out-dir`.

use crate::support::simulate::Simulation;
use crate::support::{Folder, read};

/// Four captures, two of whose names would collide.
fn runs() -> Folder {
    let folder = Folder::with_sample("runs/sample");
    ["runs/a/b", "runs/a_b", "runs/c"]
        .into_iter()
        .for_each(|subfolder| Simulation::new("gfx1100", "control").write(&folder, subfolder));
    folder
}

#[test]
fn shards_together_give_the_files_of_one_run() {
    let folder = runs();
    let table = folder.run("runs --out-dir all").expect(0, &["wrote 4 traces"]).out;
    (1..=3).for_each(|task| _ = folder.run(&format!("runs --out-dir parts --shard {task}/3")).ok());
    assert_eq!((folder.names("all").len(), folder.names("parts")), (4, folder.names("all")));
    for name in folder.names("all") {
        assert!(
            table.contains(&name) && read(folder.path("all").join(&name)) == read(folder.path("parts").join(&name))
        );
    }
    folder.run("runs --out-dir parts --shard 0/3").expect(2, &["from 1 to N"]);
}

#[test]
fn a_batch_goes_on_past_a_bad_capture_and_can_resume() {
    let folder = runs();
    let ran = folder
        .write("runs/b/bad.att", "junk junk")
        .run("runs --out-dir out")
        .expect(1, &["bad.att: is not a thread trace", "1 failed"]);
    assert!(ran.out.contains("FAILED") && folder.names("out").len() == 4);
    let kept = format!("out/{}", folder.names("out")[0]);
    folder.write(&kept, "earlier").write("runs/b/bad.att", Simulation::new("gfx942", "gemm").stream(0));
    folder.run("runs --out-dir out --skip-existing").expect(0, &["wrote 1 trace", "4 skipped"]);
    assert_eq!(read(folder.path(&kept)), b"earlier");
    folder.run("runs --out-dir gemm --kernel gemm --format otlp").expect(0, &["wrote 1 trace", "4 skipped"]);
    assert_eq!(folder.names("gemm"), ["sample_synthetic_agent_1_dispatch_1.otlp"]);
}
