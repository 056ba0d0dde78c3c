//! `rulemend serve`: a proxy that mends replies. It moves the bytes, and `api::proxy` decides.

mod body;
mod history;
mod mend;
mod metrics;
mod normalize;
mod origin;
mod reload;
mod routes;
mod server;
mod signals;
mod upstream;

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;

use crate::Parser;
use crate::api::proxy::Mender;
use crate::api::text::cause;
use history::History;
use server::Server;
use signals::Signals;
use upstream::Upstream;

/// Longer than the 60 seconds for which load balancers keep an idle connection, so that they close it first.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const BACKLOG: u32 = 4096;

pub(crate) struct Settings {
    pub upstream: Option<String>,
    pub host: String,
    pub port: u16,
    /// Has the pack and the policy.
    pub parser: Parser,
    pub max_attempts: u32,
    pub history_db: Option<PathBuf>,
    pub max_body: usize,
    pub max_requests: u32,
    pub idle_timeout: Duration,
}

/// Never give it any part of a request or a reply.
fn log(line: impl std::fmt::Display) {
    _ = anstream::stderr().lock().write_all(format!("{line}\n").as_bytes());
}

/// Serves until SIGTERM or Ctrl-C.
pub(crate) fn run(settings: Settings) -> Result<(), String> {
    // A panic's own message may quote a reply.
    std::panic::set_hook(Box::new(|panic| {
        log(format_args!(
            "error: a bug in rulemend, at {}",
            panic.location().map_or_else(String::new, ToString::to_string)
        ))
    }));
    // Each request takes two sockets, and the usual allowance is 1,024.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    // With huge pages, the allocator would take 2 MB for each thread.
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes only numbers.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1usize, 0usize, 0usize, 0usize)
    };
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    // One for each request, so that none waits for another's slow schema.
    runtime.max_blocking_threads(settings.max_requests as usize + 64).enable_all();
    let runtime = runtime.build().map_err(|error| format!("cannot start: {}", cause(&error)))?;
    let served = runtime.block_on(serve(settings));
    runtime.shutdown_background();
    served
}

async fn serve(settings: Settings) -> Result<(), String> {
    let Settings { host, port, parser, max_attempts, max_body, max_requests, idle_timeout, .. } = settings;
    let upstream = settings.upstream.map(|url| Upstream::new(&url, idle_timeout)).transpose()?;
    let history = settings.history_db.map(History::open).transpose()?;
    let cannot_listen = |error| format!("cannot listen on {host}, port {port}: {}", cause(&error));
    let mut signals = Signals::new().map_err(cannot_listen)?;
    let listener = listen(&host, port).await.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    log(format_args!("listening on http://{address}"));
    if let Some(upstream) = &upstream {
        log(format_args!("use http://{address}/v1 in place of {upstream}"));
    }
    let server = Arc::new(Server {
        mender: Mender { base: parser, max_attempts, keeps_records: history.is_some() },
        upstream,
        history,
        metrics: metrics::Metrics::new(),
        places: Arc::new(Semaphore::new(max_requests as usize)),
        lanes: Semaphore::new(2 * std::thread::available_parallelism().map_or(1, usize::from)),
        is_on_loopback: address.ip().is_loopback(),
        max_body,
        max_requests,
        idle_timeout,
    });
    tokio::spawn(reload::watch(Arc::clone(&server)));
    let connections = GracefulShutdown::new();
    tokio::select! {
        () = accept(listener, &server, &connections) => {}
        () = signals.next() => {}
    }
    log("stopping once the open requests have finished");
    tokio::select! {
        () = connections.shutdown() => Ok(()),
        () = signals.next() => Err("stopped with requests still open".into()),
    }
}

async fn listen(host: &str, port: u16) -> io::Result<TcpListener> {
    let addresses = tokio::net::lookup_host((host.trim_matches(['[', ']']), port)).await?;
    let address = addresses.min().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(listener: TcpListener, server: &Arc<Server>, connections: &GracefulShutdown) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // No socket is free until a request ends.
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        _ = socket.set_nodelay(true);
        let server = Arc::clone(server);
        let service = service_fn(move |request| {
            let server = Arc::clone(&server);
            async move { Ok::<_, Infallible>(routes::answer(server, request).await) }
        });
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(socket), service)));
    }
}
