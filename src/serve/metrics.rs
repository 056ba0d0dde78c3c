//! The counts for Prometheus. No label has text from a request.

use std::fmt::Display;

use hyper::{Response, StatusCode};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::body::{self, Body};
use crate::Status;

type Counters<const N: usize> = Family<[(&'static str, String); N], Counter>;

pub(super) struct Metrics {
    registry: Registry,
    requests: Counters<2>,
    replies: Counters<1>,
    pub retries: Counter,
    open: Gauge,
    pub pack_is_faulty: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let (requests, replies, retries, open, pack_is_faulty) = Default::default();
        let mut own = Self {
            registry: Registry::with_prefix("rulemend"),
            requests,
            replies,
            retries,
            open,
            pack_is_faulty,
        };
        let registry = &mut own.registry;
        registry.register(
            "requests",
            "Requests, by their route and the HTTP status of the answer",
            own.requests.clone(),
        );
        registry.register(
            "replies",
            "Checked requests, by the verdict on their last reply",
            own.replies.clone(),
        );
        registry.register(
            "retries",
            "Requests sent upstream again after a rejected reply",
            own.retries.clone(),
        );
        registry.register("open_requests", "Requests that are open now", own.open.clone());
        registry.register(
            "pack_faulty",
            "1 while the pack's files have a fault, and the old pack is in force",
            own.pack_is_faulty.clone(),
        );
        for status in [Status::Valid, Status::Repaired, Status::Rejected] {
            drop(own.replies.get_or_create(&[("status", status.to_string())]));
        }
        own
    }

    pub fn count_request(&self, route: impl Display, status: StatusCode) {
        self.requests.get_or_create(&[("route", route.to_string()), ("code", status.as_str().into())]).inc();
    }

    pub fn count_reply(&self, status: Status) {
        self.replies.get_or_create(&[("status", status.to_string())]).inc();
    }

    pub fn response(&self, open_requests: usize) -> Response<Body> {
        self.open.set(open_requests as i64);
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        body::response(200, "application/openmetrics-text; version=1.0.0; charset=utf-8", text)
    }
}
