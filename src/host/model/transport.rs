//! The proxy and the certificate authorities, from the variables that the providers' SDKs read.

use std::net::IpAddr;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

/// The error says which setting is at fault.
pub(super) fn agent(url: &str) -> Result<Agent, String> {
    let uri: Uri = url.parse().unwrap_or_default();
    let proxy =
        |(name, url): (_, String)| Proxy::new(&url).map_err(|_| format!("{name} is not the URL of a proxy"));
    let proxy = proxy_url(url)?.map(proxy).transpose()?;
    let is_secure = |uri: &Uri| uri.scheme_str() == Some("https");
    let has_tls = is_secure(&uri) || proxy.as_ref().map(Proxy::uri).is_some_and(is_secure);
    let roots = if has_tls { roots()? } else { RootCerts::WebPki };
    // A redirect could carry the prompt to another host.
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("rulemend/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
        .tls_config(TlsConfig::builder().root_certs(roots).build());
    Ok(config.build().into())
}

/// From SSL_CERT_FILE and SSL_CERT_DIR, or else the system's.
fn roots() -> Result<RootCerts, String> {
    let found = rustls_native_certs::load_native_certs();
    let certificates: Vec<_> = found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|path| !path.is_empty());
    let named = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(is_set);
    match (certificates.is_empty(), named, found.errors.first()) {
        (false, ..) => Ok(RootCerts::new_with_certs(&certificates)),
        (true, Some(name), Some(error)) => Err(format!("{name} cannot be read: {error}")),
        (true, Some(name), None) => Err(format!("{name} holds no certificate in PEM")),
        // A bare container has none.
        (true, None, _) => Ok(RootCerts::WebPki),
    }
}

/// The name in lower case wins.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name.to_lowercase()).or_else(|_| std::env::var(name)).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The variable that names a proxy for `url`, and its value.
pub(crate) fn proxy_url(url: &str) -> Result<Option<(&'static str, String)>, String> {
    let uri: Uri = url.parse().unwrap_or_default();
    let is_secure = uri.scheme_str() == Some("https");
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
    let is_loopback = host.parse::<IpAddr>().map_or_else(
        |_| is_within(&host, "localhost"),
        |address| address.to_canonical().is_loopback() || address.is_unspecified(),
    );
    let exceptions = variable("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_direct = is_loopback || exceptions.split(',').any(|entry| covers(entry.trim(), &host, port));
    let names = [if is_secure { "HTTPS_PROXY" } else { "HTTP_PROXY" }, "ALL_PROXY"];
    let setting = names.into_iter().find_map(|name| Some((name, variable(name)?)));
    let Some((name, url)) = setting.filter(|_| !is_direct) else { return Ok(None) };
    // The URL may hold a password, so no error shows it.
    if url.to_lowercase().starts_with("socks") {
        return Err(format!("{name} names a SOCKS proxy; only HTTP proxies work"));
    }
    Ok(Some((name, url)))
}

fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether one entry of NO_PROXY covers a host.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    let entry = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches('/');
    if let (Ok(network), Ok(address)) = (entry.parse::<ipnet::IpNet>(), host.parse::<IpAddr>()) {
        return network.contains(&address);
    }
    let name = entry.strip_suffix(&format!(":{port}")).filter(|_| entry != host).unwrap_or(entry);
    let name = name.trim_matches(['[', ']']);
    match name.trim_start_matches('*') {
        "" => name == "*",
        subdomains if subdomains.starts_with('.') => host.ends_with(subdomains),
        domain => is_within(host, domain),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exception_covers_its_subdomains_its_port_or_its_network() {
        let covers = |entry, host| super::covers(entry, host, 443);
        for entry in [
            "*",
            "corp.example",
            ".corp.example",
            "*.corp.example",
            "ai.corp.example:443",
            "https://ai.corp.example",
        ] {
            assert!(covers(entry, "ai.corp.example"), "{entry}");
        }
        for entry in ["", "orp.example", ".ai.corp.example", "ai.corp.example:80", "10.0.0.0/8"] {
            assert!(!covers(entry, "ai.corp.example"), "{entry}");
        }
        assert!(covers("192.0.2.0/24", "192.0.2.7") && covers("2001:db8::1", "2001:db8::1"));
    }
}
