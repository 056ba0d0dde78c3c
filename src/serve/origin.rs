//! Tells requests that a web page makes. Any page that the user visits can send one to a local port.

use std::net::IpAddr;

use hyper::HeaderMap;
use hyper::http::uri::Authority;

/// Whether no website can have this name, and point it at this machine.
fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        name.parse::<IpAddr>().is_ok() || matches!(name.rsplit('.').next(), Some("localhost" | "internal"))
    })
}

/// Why the request is refused, if it is.
pub(super) fn refusal(headers: &HeaderMap, is_on_loopback: bool) -> Option<&'static str> {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own = |origin: &str| {
        origin.strip_prefix("http://").is_some_and(|host| Some(host) == header("host") && is_local(host))
    };
    if header("origin").is_some_and(|origin| !is_own(origin))
        || header("sec-fetch-site").is_some_and(|site| !matches!(site, "none" | "same-origin"))
    {
        return Some("requests from a web page of another origin are refused");
    }
    (is_on_loopback && header("host").is_some_and(|host| !is_local(host)))
        .then_some("on loopback, the Host header must be localhost or an IP address")
}
