//! Proxies and private certificate authorities, on loopback servers of the test's own.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::common::{Desk, Ended, STRATEGY, assert_has};
use crate::endpoint::{receive, saying, serve};

fn strategy() -> String {
    saying(json!({"content": STRATEGY}))
}

fn generate(url: &str, variables: &[(&str, &str)]) -> Ended {
    let desk = Desk::new();
    let mut call = desk.call(&["generate", "--task=x", "--model=m", "--base-url", url]);
    call.command.env_clear().envs(variables.iter().copied());
    call.run()
}

#[test]
fn the_proxy_is_that_of_the_urls_scheme_and_loopback_has_none() {
    let ((proxy, proxied), (direct, _requests)) = (serve(vec![strategy(); 2]), serve(vec![strategy()]));
    let proxy = proxy.trim_end_matches("/v1");
    let variables =
        [("http_proxy", proxy), ("HTTPS_PROXY", "socks5://unused"), ("ALL_PROXY", "socks5://unused")];
    generate("http://model.invalid/v1", &variables).exits(0);
    assert_has(&proxied.recv().unwrap().0, "POST http://model.invalid/v1/chat/completions ");
    generate(&direct, &variables).exits(0);
    assert!(proxied.try_recv().is_err());
    assert_has(
        &generate("https://model.invalid/v1", &variables).exits(2).stderr,
        "HTTPS_PROXY names a SOCKS",
    );
}

/// The URL, and the authority's certificate in PEM.
fn serve_with_private_authority() -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![leaf.der().clone()], key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream.unwrap());
            _ = receive(&mut stream).and_then(|_| stream.write_all(strategy().as_bytes()));
        }
    });
    (url, authority.pem())
}

#[test]
fn a_private_authority_is_trusted_once_it_is_named() {
    let ((url, authority), desk) = (serve_with_private_authority(), Desk::new());
    let (file, folder) = (desk.write("trusted/ca.pem", authority), desk.path("trusted"));
    assert_has(&generate(&url, &[]).exits(2).stderr, "set SSL_CERT_FILE");
    generate(&url, &[("SSL_CERT_FILE", file.to_str().unwrap())]).exits(0);
    generate(&url, &[("SSL_CERT_DIR", folder.to_str().unwrap())]).exits(0);
    assert_has(
        &generate(&url, &[("SSL_CERT_FILE", "absent.pem")]).exits(2).stderr,
        "SSL_CERT_FILE cannot be read",
    );
}
