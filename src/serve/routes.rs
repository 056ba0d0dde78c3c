//! Admits a request or refuses it, and finds what answers it.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{CONTENT_LENGTH, HeaderValue, RETRY_AFTER};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response};
use percent_encoding::percent_decode_str;

use super::body::{self, Body};
use super::server::{Place, Server};
use super::upstream::{Forward, end_to_end};
use super::{mend, normalize, origin};
use crate::api::proxy::{Api, Failure};

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
#[display(rename_all = "snake_case")]
enum Route {
    Chat,
    Messages,
    Relay,
    Normalize,
    Health,
    Metrics,
    Unknown,
}

/// Goes by the path as a server would read it, so that no other spelling skips the check or leaves `/v1/`.
fn route_of(request: &Parts) -> Route {
    let path = percent_decode_str(request.uri.path()).decode_utf8_lossy().to_ascii_lowercase();
    let steps: Vec<_> = path.split(['/', '\\']).filter(|step| !step.is_empty()).collect();
    let is_dots = |step: &&str| matches!(step.split(';').next(), Some("." | ".."));
    let is_upstreams = request.uri.path().starts_with("/v1/") && !steps.iter().any(is_dots);
    match (&request.method, &steps[..]) {
        (&Method::POST, ["v1", "chat", "completions"]) if is_upstreams => Route::Chat,
        (&Method::POST, ["v1", "messages"]) if is_upstreams => Route::Messages,
        (method, _) if is_upstreams && method != Method::CONNECT => Route::Relay,
        (&Method::POST, ["rulemend", "normalize"]) => Route::Normalize,
        (&Method::GET | &Method::HEAD, ["healthz"]) => Route::Health,
        (&Method::GET, ["metrics"]) => Route::Metrics,
        _ => Route::Unknown,
    }
}

pub(super) async fn answer(server: Arc<Server>, request: Request<Incoming>) -> Response<Body> {
    let (request, mut incoming) = request.into_parts();
    let route = route_of(&request);
    let is_anthropic =
        route == Route::Messages || route != Route::Chat && request.headers.contains_key("anthropic-version");
    let api = if is_anthropic { Api::Messages } else { Api::Chat };
    let response = follow(&server, route, api, request, &mut incoming).await.unwrap_or_else(|failure| {
        body::discard(incoming);
        let is_busy = failure.status == 503;
        let mut response = body::error_response(failure, api);
        response.headers_mut().extend(is_busy.then_some((RETRY_AFTER, HeaderValue::from(1))));
        response
    });
    server.metrics.count_request(route, response.status());
    response
}

async fn follow(
    server: &Arc<Server>,
    route: Route,
    api: Api,
    request: Parts,
    incoming: &mut Incoming,
) -> Result<Response<Body>, Failure> {
    if let Some(why) = origin::refusal(&request.headers, server.is_on_loopback) {
        return Err(Failure::new(403, "other_origin", why));
    }
    let place = match route {
        Route::Health => return Ok(body::response(200, "text/plain", "ok\n")),
        Route::Metrics => {
            return Ok(server
                .metrics
                .response(server.max_requests as usize - server.places.available_permits()));
        }
        Route::Unknown => {
            let paths =
                "the paths are those under /v1/, POST /rulemend/normalize, GET /healthz and GET /metrics";
            return Err(Failure::new(404, "not_found", paths));
        }
        _ => Place::take(server)?,
    };
    let body = body::read(incoming, server.max_body).await?;
    if route == Route::Normalize {
        let report = place.compute(move |mender| normalize::report(mender, &body)).await??;
        return Ok(body::response(200, "application/json", report));
    }
    let url = place.upstream()?.url(&request.uri.path()["/v1".len()..], request.uri.query());
    let mut forward = Forward { method: request.method, url, headers: end_to_end(request.headers), body };
    if !forward.body.is_empty() {
        forward.headers.remove(CONTENT_LENGTH);
    }
    if route == Route::Relay {
        mend::relay(place, api, forward).await
    } else {
        mend::mend(place, api, forward).await
    }
}
