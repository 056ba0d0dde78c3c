//! The one server that requests go to.

use std::error::Error as _;
use std::time::Duration;

use hyper::body::Bytes;
use hyper::header::CONNECTION;
use hyper::{HeaderMap, Method, StatusCode};
use reqwest::{Client, Proxy, Url};

use crate::api::proxy::{Failure, LARGEST_REPLY};
use crate::host::model::proxy_url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Many servers close a connection that has been idle for 5 seconds, and a request sent just then would be lost.
const POOL_TIMEOUT: Duration = Duration::from_secs(4);
/// These describe one connection, and not the message.
const HOP_HEADERS: [&str; 12] = [
    "alt-svc",
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(derive_more::Display)]
// The query may hold a secret.
#[display("{}{}", base.origin().ascii_serialization(), base.path().trim_end_matches('/'))]
pub(super) struct Upstream {
    base: Url,
    client: Client,
    idle_timeout: Duration,
}

/// A client's request, as it goes upstream.
#[derive(Clone)]
pub(super) struct Forward {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(super) fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|names| names.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().into()).collect();
    HOP_HEADERS
        .into_iter()
        .chain(listed.iter().map(String::as_str))
        .for_each(|name| _ = headers.remove(name));
    headers
}

impl Upstream {
    pub fn new(url: &str, idle_timeout: Duration) -> Result<Self, String> {
        let base = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or("--upstream takes a base URL such as http://localhost:11434/v1")?;
        if !base.username().is_empty() || base.password().is_some() {
            return Err("--upstream takes no user name or password; each client sends its own key".into());
        }
        let mut client = Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy();
        match proxy_url(base.as_str())? {
            Some((name, url)) => {
                client =
                    client.proxy(Proxy::all(url).map_err(|_| format!("{name} is not the URL of a proxy"))?)
            }
            // A bare container has no certificate authorities.
            None if base.scheme() == "http" => client = client.tls_certs_only([]),
            None => {}
        }
        let client = client
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(idle_timeout)
            .pool_idle_timeout(POOL_TIMEOUT);
        let client =
            client.build().map_err(|error| format!("cannot set up HTTPS: {}", first_cause(error)))?;
        Ok(Self { base, client, idle_timeout })
    }

    /// `path` is what follows `/v1`. Only the path and the query of the base URL ever change.
    pub fn url(&self, path: &str, query: Option<&str>) -> Url {
        let mut url = self.base.clone();
        url.set_path(&[self.base.path().trim_end_matches('/'), path].concat());
        match (self.base.query(), query) {
            (Some(own), Some(more)) => url.set_query(Some(&format!("{own}&{more}"))),
            (own, more) => url.set_query(own.or(more)),
        }
        url
    }

    pub async fn send(
        &self,
        Forward { method, url, headers, body }: Forward,
    ) -> Result<reqwest::Response, Failure> {
        let mut request = reqwest::Request::new(method, url);
        (*request.headers_mut(), *request.body_mut()) = (headers, (!body.is_empty()).then(|| body.into()));
        let response = self.client.execute(request).await.map_err(|error| self.failure(error))?;
        // A client that followed it would leave the proxy, and take its key and its prompt along.
        if response.status().is_redirection() && response.status() != StatusCode::NOT_MODIFIED {
            let status = response.status().as_u16();
            return Err(Failure::bad_upstream(format!(
                "the upstream redirects ({status}); give its final URL as --upstream"
            )));
        }
        Ok(response)
    }

    pub async fn next_piece(&self, response: &mut reqwest::Response) -> Result<Option<Bytes>, Failure> {
        response.chunk().await.map_err(|error| self.failure(error))
    }

    pub async fn read(&self, response: &mut reqwest::Response) -> Result<Bytes, Failure> {
        let mut body = Vec::new();
        while let Some(piece) = self.next_piece(response).await? {
            body.extend_from_slice(&piece);
            if body.len() > LARGEST_REPLY {
                return Err(Failure::bad_upstream(format!(
                    "the upstream's answer is larger than {LARGEST_REPLY} bytes"
                )));
            }
        }
        Ok(body.into())
    }

    fn failure(&self, error: reqwest::Error) -> Failure {
        match (error.is_connect(), error.is_timeout()) {
            (true, _) => Failure::bad_upstream(format!("cannot reach the upstream: {}", first_cause(error))),
            (_, true) => Failure::new(
                504,
                "idle_upstream",
                format!("the upstream sent nothing for {:?} (--idle-timeout)", self.idle_timeout),
            ),
            _ => Failure::bad_upstream(format!("the upstream broke off: {}", first_cause(error))),
        }
    }
}

fn first_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |cause| (*cause).source()).last().unwrap_or(&error).to_string()
}
