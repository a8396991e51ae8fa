//! Bounded waits on the store, and what happens when it is slow or fails.

use std::sync::atomic::Ordering;
use std::time::Duration;

use lictor_core::store::{Backend, Closing, Pending, StoreError};
use lictor_core::{CallId, Refusal, RefusalCode};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::Kernel;

/// How long a caller waits for the store. It leaves a door time to answer within four seconds.
pub(super) const STORE_WAIT: Duration = Duration::from_secs(3);
/// How long work that nobody is waiting on waits for the store.
pub(super) const PATIENT_WAIT: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub(super) async fn bounded<T>(pending: Pending<T>) -> Result<T, StoreError> {
    within(PATIENT_WAIT, pending).await
}

async fn within<T>(
    limit: Duration,
    pending: impl Future<Output = Result<T, StoreError>>,
) -> Result<T, StoreError> {
    let stalled = |_| Err(StoreError::new(format!("it did not answer within {limit:?}")));
    timeout(limit, pending).await.unwrap_or_else(stalled)
}

/// Makes `change` again and again, until the store takes it.
pub(super) async fn persist<F>(change: impl Fn() -> F)
where
    F: Future<Output = Result<(), StoreError>>,
{
    let mut pause = FIRST_PAUSE;
    while change().await.is_err() {
        sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

pub(super) fn unavailable(error: &StoreError) -> Refusal {
    tracing::error!(%error, "the store is unavailable");
    let message = format!("The host's store is unavailable, so nothing runs: {error}.");
    Refusal::new(RefusalCode::StoreUnavailable, message)
}

impl Kernel {
    pub(crate) async fn wait_for_store<T>(&self, pending: Pending<T>) -> Result<T, StoreError> {
        within(STORE_WAIT, pending).await
    }

    /// The store's answer, or the refusal that a call gets for want of one.
    pub(crate) async fn ask_store<T>(&self, pending: Pending<T>) -> Result<T, Refusal> {
        self.wait_for_store(pending).await.map_err(|error| unavailable(&error))
    }

    /// Queues an outcome. Says whether it reached the disk at the first attempt, in time.
    pub(crate) fn close(&self, closing: Closing) -> impl Future<Output = bool> + Send + use<> {
        self.insist(false, move |store| store.close(closing.clone()))
    }

    /// Notes that a call's caller was left without its outcome, so that an identical call joins it.
    pub(crate) fn mark_undelivered(
        &self,
        call: CallId,
    ) -> impl Future<Output = bool> + Send + use<> {
        self.insist(true, move |store| store.set_undelivered(call, true))
    }

    /// Refuses while a mark is not on disk, since the call to be opened may be that one's retry.
    pub(crate) fn check_marks(&self) -> Result<(), Refusal> {
        match self.0.owed_marks.load(Ordering::Acquire) {
            0 => Ok(()),
            _ => Err(unavailable(&StoreError::new("it is still catching up after a failure"))),
        }
    }

    /// Queues a change, and keeps at it for as long as this process lives: what has happened must
    /// reach the books.
    fn insist<F>(&self, is_mark: bool, change: F) -> impl Future<Output = bool> + Send + use<F>
    where
        F: Fn(&dyn Backend) -> Pending<()> + Send + Sync + 'static,
    {
        let (kernel, (tell, told)) = (self.clone(), oneshot::channel());
        let first = change(self.store());
        self.spawn(async move {
            let Err(error) = first.await else {
                let _ = tell.send(());
                return;
            };
            tracing::error!(%error, "an outcome is not in the store yet; trying again");
            kernel.0.owed_marks.fetch_add(is_mark.into(), Ordering::AcqRel);
            drop(tell);
            persist(|| change(kernel.store())).await;
            kernel.0.owed_marks.fetch_sub(is_mark.into(), Ordering::AcqRel);
        });
        async { matches!(timeout(STORE_WAIT, told).await, Ok(Ok(()))) }
    }
}
