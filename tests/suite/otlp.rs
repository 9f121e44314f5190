//! OTLP files, and sending to a server of our own on loopback.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use http_body_util::{BodyExt, Full};
use hyper::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::support::simulate::Simulation;
use crate::support::{Folder, Ran};

const PARENT: &str = "00-0123456789abcdef0123456789abcdef-00000000000000aa-01";

fn spans(lines: &str) -> Vec<Value> {
    let batches = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    batches.flat_map(|batch| batch["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()).collect()
}

fn attribute<'a>(span: &'a Value, key: &str) -> &'a Value {
    let found = span["attributes"].as_array().unwrap().iter().find(|attribute| attribute["key"] == key);
    found.unwrap()["value"].as_object().unwrap().values().next().unwrap()
}

fn of_kind<'a>(spans: &'a [Value], kind: &str) -> Vec<&'a Value> {
    spans.iter().filter(|span| attribute(span, "sqtt.kind") == kind).collect()
}

fn export(folder: &Folder, arguments: &str) -> Ran {
    folder.run(&format!("{arguments} -o - --format otlp-json")).ok()
}

#[test]
fn spans_nest_from_capture_to_marker() {
    let folder = Folder::new();
    Simulation::new("gfx942", "control").write(&folder, "c");
    let spans = spans(
        &export(&folder, "c --start-time 2026-01-01T00:00:00Z")
            .expect(0, &["host time is from the start time that was given"])
            .out,
    );
    assert_eq!(["capture", "dispatch", "wave", "marker"].map(|kind| of_kind(&spans, kind).len()), [1, 1, 16, 32]);
    let by_id: HashMap<_, _> = spans.iter().map(|span| (&span["spanId"], span)).collect();
    let time = |span: &Value, key: &str| span[key].as_str().unwrap().parse::<u64>().unwrap();
    for span in &spans[1..] {
        let parent = by_id[&span["parentSpanId"]];
        assert!(
            time(parent, "startTimeUnixNano") <= time(span, "startTimeUnixNano")
                && time(span, "endTimeUnixNano") <= time(parent, "endTimeUnixNano")
        );
    }
    assert_eq!((by_id.len(), time(&spans[0], "startTimeUnixNano")), (spans.len(), 1_767_225_600_000_000_000));
    assert!(attribute(&spans[1], "sqtt.pipe.scalar").as_f64() > Some(0.0));
}

#[test]
fn ids_are_reproducible_and_differ_between_traces() {
    let folder = Folder::new();
    let ids = |ran: Ran| {
        spans(&ran.out)
            .iter()
            .flat_map(|span| [span["spanId"].to_string(), span["traceId"].to_string()])
            .collect::<HashSet<_>>()
    };
    let first = ids(export(&folder, "SAMPLE -j1"));
    assert!(
        first == ids(export(&folder, "SAMPLE -j2"))
            && first.is_disjoint(&ids(export(&folder, "SAMPLE --start-time now")))
    );
    let inside = Ran::of(
        folder.command("SAMPLE -o - --format otlp-json").env("TRACEPARENT", PARENT).env("OTEL_SERVICE_NAME", "trainer"),
    )
    .ok();
    let root = &spans(&inside.out)[0];
    assert!(
        root["traceId"] == PARENT[3..35] && root["parentSpanId"] == PARENT[36..52] && inside.out.contains("trainer")
    );
    assert!(first.is_disjoint(&ids(inside)));
}

#[test]
fn the_cap_is_kept_and_damage_becomes_an_event() {
    let folder = Folder::new();
    let capped = spans(
        &export(&folder, "SAMPLE --max-spans 30").expect(0, &["100 of 130 spans are left out", "--max-spans all"]).out,
    );
    assert_eq!((capped.len(), attribute(&capped[0], "sqtt.spans_left_out").as_str()), (30, Some("100")));
    folder.write("a.att", &Simulation::new("gfx942", "gemm").stream(0)[..2000]);
    assert_eq!(attribute(&spans(&export(&folder, "a.att").out)[0]["events"][0], "sqtt.damage.kind"), "cut_short");
}

struct Request {
    path: String,
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

/// A status, a header and a body.
type Answer = (u16, &'static str, &'static [u8]);

/// What a receiver has yet to say, and what it has been sent.
struct Exchange {
    answers: VecDeque<Answer>,
    requests: Vec<Request>,
}

/// A receiver that gives its answers in turn, and status 500 after the last.
struct Receiver {
    url: String,
    exchange: Arc<Mutex<Exchange>>,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Receiver {
    fn start(answers: Vec<Answer>) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let exchange = Arc::new(Mutex::new(Exchange { answers: answers.into(), requests: Vec::new() }));
        runtime.spawn(accept(listener, exchange.clone()));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || runtime.block_on(stopped).unwrap());
        Self { url, exchange, stop, thread }
    }

    fn finish(self) -> Vec<Request> {
        self.stop.send(()).unwrap();
        self.thread.join().unwrap();
        std::mem::take(&mut self.exchange.lock().unwrap().requests)
    }
}

async fn accept(listener: TcpListener, exchange: Arc<Mutex<Exchange>>) {
    loop {
        let (socket, _) = listener.accept().await.unwrap();
        let exchange = exchange.clone();
        let service = service_fn(move |request| answer(request, exchange.clone()));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn answer(
    request: hyper::Request<Incoming>,
    exchange: Arc<Mutex<Exchange>>,
) -> hyper::http::Result<Response<Full<&'static [u8]>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap().to_bytes().to_vec();
    let headers = head.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into())).collect();
    let mut exchange = exchange.lock().unwrap();
    exchange.requests.push(Request { path: head.uri.to_string(), headers, body });

    let (status, header, body) = exchange.answers.pop_front().unwrap_or((500, "A: b", b""));
    let (name, value) = header.split_once(": ").unwrap();
    Response::builder().status(status).header(name, value).body(Full::new(body))
}

fn send(answers: Vec<Answer>, arguments: &str, settings: &[(&str, &str)]) -> (Ran, Vec<Request>) {
    let folder = Folder::new();
    let receiver = Receiver::start(answers);
    let mut command = folder.command(&arguments.replace("URL", &receiver.url));
    for (name, value) in settings {
        command.env(format!("OTEL_EXPORTER_OTLP_{name}"), value.replace("URL", &receiver.url));
    }
    let ran = Ran::of(&mut command);
    (ran, receiver.finish())
}

const SEND: &str = "SAMPLE --otlp-endpoint URL";

#[test]
fn busy_receivers_are_retried_and_refusals_are_not() {
    let answers = vec![
        (429, "Retry-After: 0", &b""[..]),
        (503, "Retry-After: Thu, 01 Jan 1970 00:00:00 GMT", b""),
        (502, "A: b", b""),
        (200, "A: b", b""),
    ];
    let (ran, requests) = send(answers, SEND, &[]);
    ran.expect(0, &["sent 130 spans"]);
    assert!(
        requests.len() == 4
            && requests.iter().all(|request| request.path == "/v1/traces" && request.body == requests[0].body)
    );
    let mut body = Vec::new();
    flate2::read::GzDecoder::new(&requests[0].body[..]).read_to_end(&mut body).unwrap();
    assert!(body == Folder::new().run("SAMPLE -o - --format otlp").bytes);

    for (answer, phrase) in [
        ((400, "A: b", &b"\x12\x04nope"[..]), "400 Bad Request nope"),
        ((307, "Location: /other", b""), "307"),
        ((503, "Retry-After: 3600", b""), "gave up"),
    ] {
        let (ran, requests) = send(vec![answer], SEND, &[]);
        ran.expect(1, &[phrase, "0 of 130 spans arrived"]);
        assert_eq!(requests.len(), 1);
    }
}

#[test]
fn partial_success_is_reported_in_both_encodings() {
    let json = br#"{"partialSuccess":{"rejectedSpans":"5","errorMessage":"old"}}"#;
    for (body, protocol) in [(&b"\x0a\x07\x08\x05\x12\x03old"[..], "http/protobuf"), (json, "http/json")] {
        let (ran, requests) = send(vec![(200, "A: b", body)], SEND, &[("PROTOCOL", protocol)]);
        ran.expect(1, &["partial success, 5 rejected: old", "125 of 130 spans arrived"]);
        assert!(requests.len() == 1 && requests[0].headers["content-type"].ends_with(&protocol[5..]));
    }
}

#[test]
fn a_dead_endpoint_fails_within_its_bound() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let folder = Folder::new();
    Ran::of(
        folder
            .command(&format!("SAMPLE --otlp-endpoint http://127.0.0.1:{port}"))
            .env("OTEL_EXPORTER_OTLP_TIMEOUT", "700"),
    )
    .expect(1, &["gave up", "0 of 130 spans arrived"]);
    assert!(folder.names("").is_empty());
}

#[test]
fn variables_are_honoured_but_send_nothing_by_themselves_and_secrets_stay_unprinted() {
    let settings = [("ENDPOINT", "URL/base/"), ("HEADERS", "authorization=Bearer%20s3cret"), ("COMPRESSION", "none")];
    assert!(send(Vec::new(), "SAMPLE x.otlp", &settings).1.is_empty());
    let (ran, requests) = send(vec![(401, "A: b", b"bad token s3cret")], "SAMPLE --otlp-endpoint env", &settings);
    assert!(!ran.expect(1, &["401", "bad token [hidden]"]).err.contains("s3cret"));
    assert_eq!(
        (requests[0].path.as_str(), requests[0].headers["authorization"].as_str()),
        ("/base/v1/traces", "Bearer s3cret")
    );
    assert!(!requests[0].headers.contains_key("content-encoding"));
    assert!(
        !send(Vec::new(), SEND, &[("HEADERS", "s3cret")]).0.expect(1, &["HEADERS: expected"]).err.contains("s3cret")
    );
}

#[test]
fn a_yes_from_a_web_page_or_in_a_broken_reply_is_an_error() {
    for (answer, phrase) in [
        ((200, "Content-Type: text/html", &b"Welcome"[..]), "a web page"),
        ((200, "A: b", b"\n<!doctype html>"), "a web page"),
        ((200, "Content-Type: application/x-protobuf", b"\x0a\x07\x08"), "cut off"),
        ((200, "Content-Type: application/json", br#"{"partialSuccess":{"rej"#), "cut off"),
    ] {
        send(vec![answer], SEND, &[]).0.expect(1, &[phrase, "0 of 130 spans arrived"]);
    }
    send(vec![(200, "Content-Type: text/plain", b"OK")], SEND, &[]).0.ok();
}

#[test]
fn a_reply_that_ends_before_its_length_is_an_error() {
    use std::io::Write;

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        socket.read_exact(&mut [0; 100]).unwrap();
        socket.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n").unwrap();
        socket.shutdown(std::net::Shutdown::Write).unwrap();
        socket.read_to_end(&mut Vec::new()).ok();
    });
    Folder::new().run(&SEND.replace("URL", &url)).expect(1, &["the reply is cut off"]);
    server.join().unwrap();
}

#[test]
fn the_file_is_kept_whole_when_sending_fails() {
    let (folder, receiver) = (Folder::with_sample("c/a"), Receiver::start(vec![(400, "A: b", b"")]));
    folder.add_sample("c/b");
    folder.run(&format!("c -o x.otlp --otlp-endpoint {}", receiver.url)).expect(1, &["wrote x.otlp", "HTTP 400"]);
    assert_eq!(receiver.finish().len(), 1);
    assert!(crate::support::read(folder.path("x.otlp")) == folder.run("c -o - --format otlp").ok().bytes);
}

#[test]
fn values_of_variables_have_any_case_and_unknown_ones_are_ignored_with_a_warning() {
    let accepting = || vec![(200, "A: b", &b""[..])];
    let (ran, requests) = send(accepting(), SEND, &[("COMPRESSION", "NONE"), ("PROTOCOL", "HTTP/JSON")]);
    assert!(!ran.ok().err.contains("ignored") && !requests[0].headers.contains_key("content-encoding"));
    assert_eq!(requests[0].headers["content-type"], "application/json");
    let settings = [("COMPRESSION", "zstd"), ("PROTOCOL", "grpc"), ("TIMEOUT", "soon")];
    let (ran, _) = send(accepting(), &format!("{SEND} --format otlp"), &settings);
    ran.expect(0, &["COMPRESSION=zstd is ignored", "PROTOCOL=grpc is ignored", "TIMEOUT=soon is ignored"]);
}

#[test]
fn only_the_schemes_own_proxy_is_used_and_none_for_loopback() {
    /// Runs with a proxy of our own in `variable`, and says whether it was asked for anything.
    fn asks_proxy(url: &str, variable: &str) -> bool {
        let proxy = Receiver::start(Vec::new());
        let mut command = Folder::new().command(&SEND.replace("URL", url));
        Ran::of(command.current_dir("/").env(variable, &proxy.url).env("OTEL_EXPORTER_OTLP_TIMEOUT", "300"));
        !proxy.finish().is_empty()
    }
    let receiver = Receiver::start(Vec::new());
    assert!(!asks_proxy(&receiver.url, "HTTP_PROXY") && !asks_proxy(&receiver.url, "HTTPS_PROXY"));
    // Linux and macOS take this address for the machine itself, but it is no loopback address.
    let url = receiver.url.replace("127.0.0.1", "0.0.0.0");
    assert!(asks_proxy(&url, "HTTP_PROXY") && !asks_proxy(&url, "HTTPS_PROXY"));
    receiver.finish();
}

#[test]
fn filters_give_other_ids_and_leave_the_whole_budget_to_what_they_keep() {
    let folder = Folder::new();
    let of = |options: &str| spans(&folder.run(&format!("SAMPLE -o - --format otlp-json {options}")).ok().out);
    let ids = |options| of(options).iter().map(|span| span["spanId"].to_string()).collect::<HashSet<_>>();
    assert!(ids("--se 0").is_disjoint(&ids("--se 1")) && ids("--se 0") == ids("--se 0"));
    assert_eq!([of("--cu 1 --max-spans 50").len(), of("--cu 1 --max-spans all").len()], [34; 2]);
}

#[test]
fn two_inputs_can_be_sent() {
    let (folder, receiver) = (Folder::with_sample("a"), Receiver::start(vec![(200, "A: b", b""); 2]));
    folder.add_sample("b");
    folder.run(&format!("a b --otlp-endpoint {}", receiver.url)).expect(0, &["sent 260 spans"]);
    receiver.finish();
}
