//! Sends a request upstream, as often as `api::proxy` asks, and the result to the client.

use std::time::Duration;

use hyper::Response;
use hyper::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};

use super::body::{self, Body, Sender};
use super::server::Place;
use super::upstream::{Forward, end_to_end};
use crate::api::proxy::{Api, Exchange, Failure, Relay, Step};

/// How long the end of the upstream's body is awaited after its last event, so that the connection can be used again.
const LINGER: Duration = Duration::from_millis(250);
/// These hold only for the upstream's own bytes.
const BYTE_HEADERS: [&str; 4] = ["content-length", "content-digest", "content-md5", "etag"];

fn has_type(response: &reqwest::Response, part: &str) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_ascii_lowercase().contains(part))
}

/// The upstream's status and headers, with no body yet.
fn head_of(response: &reqwest::Response) -> Response<Body> {
    let mut head = Response::new(Body::default());
    (*head.status_mut(), *head.headers_mut()) = (response.status(), end_to_end(response.headers().clone()));
    head
}

fn with_new_body(mut head: Response<Body>, body: Body) -> Response<Body> {
    BYTE_HEADERS.iter().for_each(|name| _ = head.headers_mut().remove(*name));
    head.map(|_| body)
}

/// Passes the request and its response on as they are.
pub(super) async fn relay(place: Place, api: Api, request: Forward) -> Result<Response<Body>, Failure> {
    let response = place.upstream()?.send(request).await?;
    Ok(pass_on(place, api, response))
}

fn pass_on(place: Place, api: Api, mut response: reqwest::Response) -> Response<Body> {
    let is_as_sent =
        [CONTENT_ENCODING, CONTENT_LENGTH].iter().any(|name| response.headers().contains_key(name));
    let takes_event = has_type(&response, "event-stream") && !is_as_sent;
    head_of(&response).map(|_| {
        body::streamed(api, place.idle_timeout, |client| async move {
            let Ok(upstream) = place.upstream() else { return false };
            loop {
                match upstream.next_piece(&mut response).await {
                    Ok(Some(piece)) if client.send(piece.clone()).await => {}
                    Ok(None) => return true,
                    // An SDK may take a stream that merely closes for a whole one.
                    Err(failure) if takes_event => {
                        return client.send([b"\n\n".into(), failure.event(api)].concat()).await;
                    }
                    _ => return false,
                }
            }
        })
    })
}

pub(super) async fn mend(place: Place, api: Api, mut request: Forward) -> Result<Response<Body>, Failure> {
    let body = request.body.clone();
    let Some(exchange) = place.compute(move |mender| mender.exchange(api, &body)).await?? else {
        return relay(place, api, request).await;
    };
    request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let response = place.upstream()?.send(request.clone()).await?;
    let is_stream = has_type(&response, "event-stream") || exchange.is_stream && !has_type(&response, "json");
    if !response.status().is_success() {
        return Ok(pass_on(place, api, response));
    } else if is_stream {
        let head = head_of(&response);
        let body = body::streamed(api, place.idle_timeout, |client| {
            mend_stream(place, request, exchange, response, client)
        });
        return Ok(with_new_body(head, body));
    }
    let mut exchange = Some(exchange);
    let mut answer = mend_whole(&place, &request, &mut exchange, response)
        .await
        .unwrap_or_else(|failure| body::error_response(failure, api));
    if let Some(exchange) = exchange {
        let status = exchange.status.and_then(|status| HeaderValue::try_from(status.to_string()).ok());
        status.into_iter().for_each(|status| _ = answer.headers_mut().insert("x-rulemend-status", status));
        answer.headers_mut().insert("x-rulemend-attempts", exchange.attempts.into());
        conclude(&place, exchange).await;
    }
    Ok(answer)
}

/// Runs `work` on a thread of its own, which has the `state` meanwhile. If that thread fails, the state is gone.
async fn with_state<S: Send + 'static, T: Send + 'static>(
    place: &Place,
    state: &mut Option<S>,
    work: impl FnOnce(&mut S) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let mut own = state.take();
    let (done, own) = place.compute(move |_| (own.as_mut().map(work), own)).await?;
    *state = own;
    done.unwrap_or_else(|| Err(Failure::internal()))
}

async fn ask_again(place: &Place, first: &Forward, body: Vec<u8>) -> Result<reqwest::Response, Failure> {
    place.metrics.retries.inc();
    let mut request = Forward { body: body.into(), ..first.clone() };
    // With the same key, a server would give the same reply.
    BYTE_HEADERS.into_iter().chain(["idempotency-key"]).for_each(|name| _ = request.headers.remove(name));
    place.upstream()?.send(request).await
}

async fn conclude(place: &Place, mut exchange: Exchange) {
    exchange.status.into_iter().for_each(|status| place.metrics.count_reply(status));
    if let Some((history, record)) = place.history.as_ref().zip(exchange.take_record()) {
        history.add(record).await;
    }
}

async fn mend_whole(
    place: &Place,
    request: &Forward,
    exchange: &mut Option<Exchange>,
    mut response: reqwest::Response,
) -> Result<Response<Body>, Failure> {
    loop {
        let (head, body) = (head_of(&response), place.upstream()?.read(&mut response).await?);
        if !head.status().is_success() {
            return Ok(head.map(|_| body::whole(body)));
        }
        let (asked, answered) = (request.body.clone(), body.clone());
        match with_state(place, exchange, move |exchange| exchange.take_body(&asked, &answered)).await? {
            Step::Deliver(None) => return Ok(head.map(|_| body::whole(body))),
            Step::Deliver(Some(mended)) => return Ok(with_new_body(head, body::whole(mended))),
            Step::Retry(next) => response = ask_again(place, request, next).await?,
        }
    }
}

async fn mend_stream(
    place: Place,
    request: Forward,
    exchange: Exchange,
    response: reqwest::Response,
    client: Sender,
) -> bool {
    let (api, mut relay) = (exchange.api, Some(Relay::new(exchange)));
    let failure = follow_attempts(&place, &request, &mut relay, response, &client).await.err();
    let mut rest = Vec::new();
    if let Some(Relay { output, exchange, .. }) = relay {
        rest = output;
        conclude(&place, exchange).await;
    }
    rest.extend(failure.into_iter().flat_map(|failure| failure.event(api)));
    client.send(rest).await
}

async fn follow_attempts(
    place: &Place,
    request: &Forward,
    state: &mut Option<Relay>,
    mut response: reqwest::Response,
    client: &Sender,
) -> Result<(), Failure> {
    let upstream = place.upstream()?;
    while let Some(relay) = state {
        if !response.status().is_success() {
            return Err(Failure::of_upstream(
                response.status().as_u16(),
                &upstream.read(&mut response).await?,
            ));
        }
        loop {
            client.set_holding(relay.is_holding());
            if !client.send(std::mem::take(&mut relay.output)).await {
                return Err(Failure::new(408, "slow_client", "the client has stopped reading"));
            }
            let next = upstream.next_piece(&mut response);
            let piece = match relay.has_last_event() {
                true => tokio::time::timeout(LINGER, next).await.ok().and_then(Result::ok).flatten(),
                false => next.await?,
            };
            let Some(piece) = piece else { break };
            relay.feed(&piece)?;
        }
        client.set_holding(true);
        let asked = request.body.clone();
        match with_state(place, state, move |relay| relay.end(&asked)).await? {
            Step::Deliver(()) => break,
            Step::Retry(next) => response = ask_again(place, request, next).await?,
        }
    }
    Ok(())
}
