//! The commands that deal with other programs: `open`, `--merge` and `demo`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::inputs::with_host_times;
use crate::support::trace::Trace;
use crate::support::{Folder, read};

/// Starts `open`, and gives the port that it listens on.
fn start_open(folder: &Folder, input: &str) -> (Child, String) {
    let mut command = folder.process(&format!("open {input} --no-browser --port 0"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        if let Some(after_host) = line.unwrap().strip_prefix("serving http://127.0.0.1:") {
            let (port, _path) = after_host.split_once('/').unwrap();
            return (child, port.into());
        }
    }
    panic!("it ended without serving: {:?}", child.wait());
}

fn request(port: &str, method: &str, path: &str, host: &str) -> TcpStream {
    let mut connection = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    connection.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    write!(connection, "{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    connection
}

fn get(port: &str, path: &str, host: &str) -> (String, Vec<u8>) {
    head_and_body(request(port, "GET", path, host))
}

fn head_and_body(mut connection: TcpStream) -> (String, Vec<u8>) {
    let mut response = Vec::new();
    connection.read_to_end(&mut response).unwrap();
    let blank_line = b"\r\n\r\n";
    let head_length = response.windows(blank_line.len()).position(|window| window == blank_line).unwrap();
    let body = response.split_off(head_length + blank_line.len());
    (String::from_utf8(response).unwrap(), body)
}

#[test]
fn open_serves_one_trace_once_and_nothing_else() {
    let folder = Folder::new();
    folder.run("SAMPLE t.pftrace").ok();
    for input in ["SAMPLE", "t.pftrace"] {
        let (child, port) = start_open(&folder, input);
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
        assert!(head.contains("Access-Control-Allow-Origin: https://ui.perfetto.dev"), "{head}");
        assert!(body == read(folder.path("t.pftrace")));

        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        let url = String::from_utf8(output.stdout).unwrap();
        let expected = "https://ui.perfetto.dev/#!/?url=http://127.0.0.1:9001/trace.pftrace&startupCommands=";
        assert!(url.starts_with(expected), "{url}");
    }
}

#[test]
fn open_is_not_used_up_by_a_foreign_page_or_by_a_download_that_is_given_up() {
    let folder = Folder::new();
    folder.run("SAMPLE t.pftrace --max-events 200").ok();
    let (mut child, port) = start_open(&folder, "t.pftrace");
    for header in ["Origin: https://elsewhere.example", "Sec-Fetch-Site: cross-site"] {
        assert!(get(&port, "/trace.pftrace", &format!("localhost\r\n{header}")).0.starts_with("HTTP/1.1 403"));
    }
    let mut given_up = request(&port, "GET", "/trace.pftrace", "localhost");
    given_up.read_exact(&mut [0; 10]).unwrap();
    drop(given_up);
    // The server needs a moment in which it could wrongly end.
    std::thread::sleep(Duration::from_millis(300));
    let (_, body) = get(&port, "/trace.pftrace", "localhost\r\nOrigin: https://ui.perfetto.dev");
    assert!(body == read(folder.path("t.pftrace")) && child.wait().unwrap().success());
}

#[test]
fn open_warns_that_filters_do_not_apply_to_a_trace() {
    let folder = Folder::new();
    folder.run("SAMPLE t.pftrace").ok();
    let mut command = folder.process("open t.pftrace --se 0 --no-browser --port 0");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(first_line.contains("the filters do not apply"), "{first_line}");
}

#[test]
fn open_has_a_smaller_budget_and_hints_at_chromes_prompt_if_nothing_comes() {
    let folder = Folder::new();
    folder.write("a.att", crate::budget::rounds_of_waves(300, 900));
    let mut command = folder.process("open a.att --no-browser --port 0 --compression 0");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let before_hint: Vec<_> = lines.take_while(|line| !line.contains("Chrome")).collect();
    assert!(child.try_wait().unwrap().is_none(), "{before_hint:?}");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(before_hint.concat().contains("left out"), "{before_hint:?}");
    assert!(!folder.run("a.att -o /dev/null --compression 0").ok().err.contains("left out"));
}

#[test]
fn open_says_when_its_port_is_taken() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    Folder::new().run(&format!("open SAMPLE --port {port}")).expect(1, &["cannot listen", "Stop the other"]);
}

#[test]
fn open_ends_only_when_a_large_trace_has_been_sent_whole() {
    let folder = Folder::new();
    let small = folder.run("SAMPLE -o -").ok().bytes;
    // This is far more than the sockets' buffers hold.
    let trace = small.repeat((64 << 20) / small.len());
    folder.write("large.pftrace", &trace);
    let (mut child, port) = start_open(&folder, "large.pftrace");

    // A browser opens connections in advance, and asks for permission first.
    let _silent = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    let (head, _) = head_and_body(request(&port, "OPTIONS", "/trace.pftrace", "localhost"));
    assert!(head.starts_with("HTTP/1.1 204"), "{head}");
    assert!(head.contains("Access-Control-Allow-Private-Network: true"), "{head}");
    assert!(head_and_body(request(&port, "POST", "/trace.pftrace", "localhost")).0.starts_with("HTTP/1.1 405"));

    let mut given_up = request(&port, "GET", "/trace.pftrace", "localhost");
    given_up.read_exact(&mut [0; 1000]).unwrap();
    drop(given_up);

    let (head, body) = get(&port, "/trace.pftrace", "localhost");
    assert!(head.contains(&format!("Content-Length: {}", trace.len())), "{head}");
    assert!(body == trace);
    assert!(child.wait().unwrap().success());
}

#[test]
fn merging_keeps_both_traces_apart_or_says_why_not() {
    let folder = with_host_times();
    // One of our own traces has the very ids that a second one would take.
    folder.run("SAMPLE other.pftrace").ok();
    let other = read(folder.path("other.pftrace"));
    let merged = folder.run("c -o - --merge other.pftrace").ok().bytes;
    let ours = Trace::parse(merged.strip_prefix(&other[..]).unwrap());
    assert_eq!(ours.slices.len(), folder.convert("c --clock real").slices.len());
    let other_tracks = Trace::parse(&other).tracks;
    assert!(ours.tracks.keys().all(|uuid| !other_tracks.contains_key(uuid)));

    folder.run("SAMPLE -o x.pftrace --merge other.pftrace").expect(1, &["no host times", "--kernel-trace"]);
    folder
        .run("c -o x.pftrace --merge c/7_kernel_trace.csv")
        .expect(1, &["not a whole Perfetto trace", "--merge takes"]);
    assert!(!folder.path("x.pftrace").exists());
}

#[test]
fn demo_writes_the_sample() {
    let folder = Folder::new();
    folder.run("demo").expect(0, &["synthetic"]);
    assert!(read(folder.path("demo.pftrace")) == folder.run("SAMPLE -o -").bytes);
}
