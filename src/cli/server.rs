//! An HTTP server that hands one trace to ui.perfetto.dev, once.

use std::fs::File;
use std::future::ready;
use std::io::{self, Read, Seek, SeekFrom};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, HOST, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, http};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::{self, UnboundedSender};

/// This is the only site whose pages may read the trace.
pub const UI: &str = "https://ui.perfetto.dev";
pub const TRACE_PATH: &str = "/trace.pftrace";

/// Answers requests until one of them has been sent the whole trace.
pub fn serve_once(listener: std::net::TcpListener, file: File) -> io::Result<()> {
    let length = file.metadata()?.len();
    let trace = FileBody { file: Some(Arc::new(file)), offset: 0, length };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    runtime.block_on(async {
        listener.set_nonblocking(true)?;
        let (end, mut ended) = mpsc::unbounded_channel();
        tokio::spawn(accept(TcpListener::from_std(listener)?, trace, end));
        ended.recv().await.unwrap_or(Err(io::Error::other("the server stopped")))
    })
}

/// Tells `end` when the trace has been delivered, or when no connection can be accepted.
async fn accept(listener: TcpListener, trace: FileBody, end: UnboundedSender<io::Result<()>>) {
    // Only the first message counts, so it does not matter if nobody receives a later one.
    loop {
        let socket = match listener.accept().await {
            Ok((socket, _)) => socket,
            // A client may give up while its connection waits to be accepted.
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => {
                end.send(Err(error)).ok();
                return;
            }
        };
        // A browser may open a connection and stay silent on it, so each has a task of its own.
        let trace = trace.clone();
        let end = end.clone();
        tokio::spawn(async move {
            if deliver(socket, trace).await {
                end.send(Ok(())).ok();
            }
        });
    }
}

/// Answers one request, and returns whether that sent the whole trace.
async fn deliver(socket: TcpStream, trace: FileBody) -> bool {
    let asked_for_trace = AtomicBool::new(false);
    let service = service_fn(|request| {
        let response = answer(&request, &trace);
        let has_trace = response.as_ref().is_ok_and(|response| response.status() == StatusCode::OK);
        asked_for_trace.store(has_trace, Ordering::Relaxed);
        ready(response)
    });
    // Without keep-alive, the connection ends when the last byte of the response has been written.
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(socket), service);
    let Ok(parts) = connection.without_shutdown().await else { return false };
    asked_for_trace.load(Ordering::Relaxed) && was_read_whole(parts.io.into_inner()).await
}

/// A small trace fits the system's buffers, so writing it proves nothing. A client that closes its end before it has
/// read all resets the connection.
async fn was_read_whole(mut socket: TcpStream) -> bool {
    let is_closed =
        socket.shutdown().await.is_ok() && tokio::io::copy(&mut socket, &mut tokio::io::sink()).await.is_ok();
    is_closed && matches!(socket.take_error(), Ok(None))
}

fn answer(request: &Request<Incoming>, trace: &FileBody) -> http::Result<Response<FileBody>> {
    let response = Response::builder();
    // The UI also probes this port for a trace processor.
    if request.uri() != TRACE_PATH || !names_this_machine(request) {
        return response.status(StatusCode::NOT_FOUND).body(FileBody::default());
    }
    if is_from_foreign_page(request) {
        return response.status(StatusCode::FORBIDDEN).body(FileBody::default());
    }
    match *request.method() {
        Method::GET => {
            response.header(ACCESS_CONTROL_ALLOW_ORIGIN, UI).header(CACHE_CONTROL, "no-cache").body(trace.clone())
        }
        Method::OPTIONS => response
            .status(StatusCode::NO_CONTENT)
            .header(ACCESS_CONTROL_ALLOW_ORIGIN, UI)
            .header("Access-Control-Allow-Private-Network", "true")
            .body(FileBody::default()),
        _ => response.status(StatusCode::METHOD_NOT_ALLOWED).body(FileBody::default()),
    }
}

/// Browsers name the page's origin, or at least say that there is one. Programs such as curl do neither.
fn is_from_foreign_page(request: &Request<Incoming>) -> bool {
    match request.headers().get(ORIGIN) {
        Some(origin) => origin != UI,
        None => request.headers().get("sec-fetch-site").is_some_and(|site| site != "none"),
    }
}

/// A page that points a name of its own at this machine must not count as local.
fn names_this_machine(request: &Request<Incoming>) -> bool {
    let Some(host) = request.headers().get(HOST) else { return true };
    let name = host.to_str().unwrap_or_default().split(':').next();
    matches!(name, Some("127.0.0.1" | "localhost"))
}

/// A response's body that is read from a file as the client takes it. The default is empty.
#[derive(Clone, Default)]
struct FileBody {
    file: Option<Arc<File>>,
    offset: u64,
    length: u64,
}

impl FileBody {
    const BYTES_PER_READ: u64 = 1 << 16;

    fn read_next(&mut self) -> io::Result<Option<Frame<Bytes>>> {
        let wanted = Self::BYTES_PER_READ.min(self.length - self.offset);
        let Some(mut file) = self.file.as_deref().filter(|_| wanted > 0) else { return Ok(None) };
        let mut piece = vec![0; wanted as usize];
        // All connections share the file's position. They run on one thread, so none moves it between these two calls.
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_exact(&mut piece)?;
        self.offset += wanted;
        Ok(Some(Frame::data(piece.into())))
    }
}

impl Body for FileBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready(self.read_next().transpose())
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length - self.offset)
    }
}
