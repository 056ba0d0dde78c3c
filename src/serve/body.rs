//! The bodies that a client sends and gets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Bytes, Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::BoxError;
use crate::api::proxy::{Api, Failure};

pub(super) type Body = UnsyncBoxBody<Bytes, BoxError>;

/// The time that a client may take to send its body.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const KEEP_ALIVE: Duration = Duration::from_secs(5);

pub(super) fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(Into::into).boxed_unsync()
}

pub(super) fn response(status: u16, content_type: &'static str, bytes: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(whole(bytes));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(super) fn error_response(failure: Failure, api: Api) -> Response<Body> {
    response(failure.status, "application/json", failure.body(api))
}

pub(super) async fn read(body: &mut Incoming, most: usize) -> Result<Bytes, Failure> {
    let too_large =
        || Failure::new(413, "body_too_large", format!("the body is larger than {most} bytes (--max-body)"));
    if body.size_hint().lower() > most as u64 {
        return Err(too_large());
    }
    match timeout(UPLOAD_TIMEOUT, http_body_util::Limited::new(body, most).collect()).await {
        Ok(Ok(read)) => Ok(read.to_bytes()),
        Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Failure::bad_request("the body broke off")),
        Err(_) => Err(Failure::new(
            408,
            "slow_body",
            format!("the body took more than {UPLOAD_TIMEOUT:?} to arrive"),
        )),
    }
}

/// A client that is still sending would see only a reset connection, and not why it is refused.
pub(super) fn discard(mut body: Incoming) {
    tokio::spawn(timeout(
        Duration::from_secs(5),
        async move { while let Some(Ok(_)) = body.frame().await {} },
    ));
}

/// Sends the pieces of a body to the client.
pub(super) struct Sender {
    pieces: mpsc::Sender<Bytes>,
    is_holding: Arc<AtomicBool>,
    patience: Duration,
}

impl Sender {
    /// Returns whether the client is still reading.
    pub async fn send(&self, piece: impl Into<Bytes>) -> bool {
        let piece = piece.into();
        piece.is_empty() || self.pieces.send_timeout(piece, self.patience).await.is_ok()
    }

    /// While something is held back, the client gets keep-alives.
    pub fn set_holding(&self, is_holding: bool) {
        self.is_holding.store(is_holding, Ordering::Relaxed);
    }
}

/// A body whose pieces come from `produce`, which is cancelled if the client hangs up.
///
/// Unless that returns `true`, the connection is broken, so that the client cannot take a part for the whole.
pub(super) fn streamed<F: Future<Output = bool> + Send + 'static>(
    api: Api,
    patience: Duration,
    produce: impl FnOnce(Sender) -> F,
) -> Body {
    let ((pieces, receiver), is_holding) = (mpsc::channel(4), Arc::<AtomicBool>::default());
    let producing = produce(Sender { pieces: pieces.clone(), is_holding: Arc::clone(&is_holding), patience });
    let task = tokio::spawn(async move {
        tokio::select! {
            is_whole = producing => is_whole,
            () = pieces.closed() => false,
        }
    });
    let frames = futures_util::stream::unfold(Some((receiver, is_holding, task)), move |state| async move {
        let (mut receiver, is_holding, task) = state?;
        let piece = loop {
            match timeout(KEEP_ALIVE, receiver.recv()).await {
                Ok(Some(piece)) => break piece,
                Ok(None) => {
                    return (!task.await.unwrap_or(false)).then(|| (Err("the body broke off".into()), None));
                }
                Err(_) if is_holding.load(Ordering::Relaxed) => break api.keep_alive().into(),
                Err(_) => {}
            }
        };
        Some((Ok(Frame::data(piece)), Some((receiver, is_holding, task))))
    });
    StreamBody::new(frames).boxed_unsync()
}
