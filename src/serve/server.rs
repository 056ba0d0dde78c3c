//! What all requests share, and the place that one of them holds while it is open.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::history::History;
use super::metrics::Metrics;
use super::upstream::Upstream;
use crate::api::proxy::{Failure, Mender};

/// After this long, a check gives its lane to the next one and goes on beside it.
const QUICK: Duration = Duration::from_millis(25);

pub(super) struct Server {
    pub mender: Mender,
    pub upstream: Option<Upstream>,
    pub history: Option<History>,
    pub metrics: Metrics,
    pub places: Arc<Semaphore>,
    /// Keeps a burst of quick checks from starting a thread for each.
    pub lanes: Semaphore,
    pub is_on_loopback: bool,
    pub max_body: usize,
    pub max_requests: u32,
    pub idle_timeout: Duration,
}

/// The server as one request has it. The request counts as open until the last clone is dropped.
#[derive(Clone, derive_more::Deref)]
pub(super) struct Place {
    #[deref(forward)]
    server: Arc<Server>,
    _permit: Arc<OwnedSemaphorePermit>,
}

impl Place {
    pub fn take(server: &Arc<Server>) -> Result<Self, Failure> {
        let permit = Arc::clone(&server.places).try_acquire_owned().map_err(|_| {
            let message =
                format!("{} requests are open, which is the limit (--max-requests)", server.max_requests);
            Failure::new(503, "too_many_requests", message)
        })?;
        Ok(Self { server: Arc::clone(server), _permit: Arc::new(permit) })
    }

    pub fn upstream(&self) -> Result<&Upstream, Failure> {
        self.upstream
            .as_ref()
            .ok_or_else(|| Failure::new(404, "no_upstream", "the proxy was started without --upstream"))
    }

    /// Runs work whose cost the request decides on a thread of its own. It keeps the place even if the client leaves.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Mender) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (place, lane) = (self.clone(), self.lanes.acquire().await);
        let mut task = tokio::task::spawn_blocking(move || work(&place.mender));
        let quickly = timeout(QUICK, &mut task).await;
        drop(lane);
        match if quickly.is_ok() { quickly } else { timeout(self.idle_timeout, task).await } {
            Ok(done) => done.map_err(|_| Failure::internal()),
            Err(_) => Err(Failure::new(
                422,
                "slow_schema",
                "the check against the schema took longer than --idle-timeout",
            )),
        }
    }
}
