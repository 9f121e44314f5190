//! The commands that deal with other programs: `open`, `record`, `--merge` and `demo`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use crate::inputs::with_host_times;
use crate::support::trace::Trace;
use crate::support::{Folder, read};

fn get(port: &str, path: &str, host: &str) -> (String, Vec<u8>) {
    let mut connection = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    write!(connection, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = Vec::new();
    connection.read_to_end(&mut response).unwrap();
    let body = response.split_off(response.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(response).unwrap(), body)
}

#[test]
fn open_serves_one_trace_once_and_nothing_else() {
    let folder = Folder::new();
    folder.run("SAMPLE t.pftrace").ok();
    for input in ["SAMPLE", "t.pftrace"] {
        let mut child = folder
            .process(&format!("open {input} --no-browser --port 0"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| Some(line.strip_prefix("serving http://127.0.0.1:")?.split('/').next()?.to_owned()))
            .unwrap();
        for (path, host) in [
            ("/", "localhost"),
            ("/status", "localhost"),
            ("/t.pftrace", "localhost"),
            ("/../trace.pftrace", "localhost"),
            ("/trace.pftrace", "elsewhere.example"),
        ] {
            assert!(get(&port, path, host).0.starts_with("HTTP/1.1 404"), "{path}");
        }
        let (head, body) = get(&port, "/trace.pftrace", "127.0.0.1:9001");
        assert!(
            head.contains("Access-Control-Allow-Origin: https://ui.perfetto.dev")
                && body == read(folder.path("t.pftrace"))
        );
        let output = child.wait_with_output().unwrap();
        let url = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success()
                && url.starts_with(
                    "https://ui.perfetto.dev/#!/?url=http://127.0.0.1:9001/trace.pftrace&startupCommands="
                )
        );
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    folder
        .run(&format!("open SAMPLE --port {}", taken.local_addr().unwrap().port()))
        .expect(1, &["cannot listen", "Stop the other"]);
}

#[test]
fn merging_keeps_both_traces_apart_or_says_why_not() {
    let folder = with_host_times();
    // One of our own traces has the very ids that a second one would take.
    folder.run("SAMPLE other.pftrace").ok();
    let (other, alone) = (Trace::parse(&read(folder.path("other.pftrace"))), folder.convert("c --clock real"));
    let merged = folder.run("c -o - --merge other.pftrace").ok().bytes;
    let ours = Trace::parse(merged.strip_prefix(&read(folder.path("other.pftrace"))[..]).unwrap());
    assert!(ours.slices.len() == alone.slices.len() && ours.tracks.keys().all(|uuid| !other.tracks.contains_key(uuid)));
    folder.run("SAMPLE -o x.pftrace --merge other.pftrace").expect(1, &["no host times", "--kernel-trace"]);
    folder.run("c -o x.pftrace --merge c/7_kernel_trace.csv").expect(1, &["not a whole Perfetto trace"]);
    assert!(!folder.path("x.pftrace").exists());
}

#[test]
fn record_runs_the_profiler_without_a_shell_then_merges() {
    let folder = with_host_times();
    folder.run("SAMPLE c/7_results.pftrace").ok();
    let stand_in = "printf '%s\\n' \"$@\" >arguments; cp -r c \"$7/host\"; while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"";
    folder.script("rocprofv3", stand_in);
    folder
        .run("record --rocprofv3 ./rocprofv3 -d raw --att-target-cu 0 -- true $HOME; -- x")
        .expect(0, &["wrote raw.pftrace", "dispatch times"]);
    let arguments = String::from_utf8(read(folder.path("arguments"))).unwrap().replace('\n', " ");
    assert_eq!(
        arguments,
        "--att --kernel-trace --output-format json pftrace -d raw --att-target-cu 0 -- true $HOME; -- x "
    );
    assert!(read(folder.path("raw.pftrace")).starts_with(&read(folder.path("raw/host/7_results.pftrace"))));

    folder.run("record --rocprofv3 ./rocprofv3 -d raw -- true").expect(2, &["is not empty"]);
    folder.script("failing", "exit 7");
    folder.run("record --rocprofv3 ./rocprofv3 -d second -- ./failing").expect(7, &["failed"]);
    folder.run("record --rocprofv3 ./absent -- true").expect(1, &["was not found", "ROCm"]);
    folder.run("record --hip-trace -o x -- true").expect(2, &["-o cannot be passed"]);
}

#[test]
fn demo_writes_the_sample() {
    let folder = Folder::new();
    folder.run("demo").expect(0, &["synthetic"]);
    assert!(read(folder.path("demo.pftrace")) == folder.run("SAMPLE -o -").bytes);
}
