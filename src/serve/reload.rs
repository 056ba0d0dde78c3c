//! Loads the pack again when its files change.

use std::sync::Arc;
use std::time::Duration;

use super::log;
use super::server::Server;

const INTERVAL: Duration = Duration::from_millis(250);

pub(super) async fn watch(server: Arc<Server>) {
    let mut last_fault = None;
    loop {
        tokio::time::sleep(INTERVAL * if last_fault.is_some() { 4 } else { 1 }).await;
        let pack = server.mender.base.pack().clone();
        let reloaded =
            tokio::task::spawn_blocking(move || pack.is_stale().then(|| pack.reload())).await.ok().flatten();
        let fault = reloaded.as_ref().and_then(|reloaded| Some(reloaded.as_ref().err()?.to_string()));
        match &fault {
            Some(why) if fault != last_fault => {
                log(format_args!("the pack has a fault, so the old one stays in force:\n{why}"))
            }
            None if reloaded.is_some() || last_fault.is_some() => log("reloaded the pack"),
            _ => {}
        }
        server.metrics.pack_is_faulty.set(fault.is_some().into());
        last_fault = fault;
    }
}
