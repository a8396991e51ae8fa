//! Background work that ends with its scenario.

use tokio::task::JoinHandle;

/// A task that is aborted when this is dropped.
pub(crate) struct Task<T = ()>(JoinHandle<T>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }

    /// Waits for it to end, in whatever way.
    pub(crate) async fn end(mut self) {
        drop((&mut self.0).await);
    }

    /// The task's output. If it panicked, so does this.
    pub(crate) async fn finish(mut self) -> T {
        (&mut self.0).await.unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Runs what waits for the disk or a lock off the task that all scenarios share.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    Task(tokio::task::spawn_blocking(work)).finish().await
}
