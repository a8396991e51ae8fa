//! Blocking work that ends once nobody waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lictor_core::Failure;
use tokio::task::JoinError;

/// Tells blocking work that its future has been dropped.
#[derive(Clone, Default)]
pub(crate) struct Stop(Arc<AtomicBool>);

impl Stop {
    pub(crate) fn check(&self) -> Result<(), Failure> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Failure::new("cancelled", "The call was cancelled. Send it again."));
        }
        Ok(())
    }
}

struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Stop) -> T + Send + 'static,
) -> Result<T, JoinError> {
    let stop = Stop::default();
    let _guard = StopOnDrop(stop.clone());
    tokio::task::spawn_blocking(move || work(&stop)).await
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot::channel;

    #[tokio::test]
    async fn work_learns_that_its_future_was_dropped() {
        let ((started, has_started), (ended, has_ended)) = (channel(), channel());
        let task = tokio::spawn(super::blocking(|stop| {
            started.send(stop.check()).unwrap();
            while stop.check().is_ok() {
                std::thread::yield_now();
            }
            ended.send(stop.check()).unwrap();
        }));
        assert!(has_started.await.unwrap().is_ok());
        task.abort();
        assert_eq!(has_ended.await.unwrap().unwrap_err().code, "cancelled");
    }
}
