//! Waiting for what should happen, without ever asserting how soon.

use std::env;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

/// The variable that switches a guard off, in a binary that was built to allow it.
pub(crate) const SABOTAGE: &str = "LICTOR_SABOTAGE";

fn patience() -> Duration {
    // With a guard off, scenarios are expected to wait in vain.
    Duration::from_secs(if env::var_os(SABOTAGE).is_some() { 8 } else { 30 })
}

/// Tries `check` until it gives a value, and fails with its last complaint.
pub(crate) async fn eventually<T>(mut check: impl AsyncFnMut() -> Result<T, String>) -> T {
    let (end, mut pause) = (Instant::now() + patience(), Duration::from_millis(10));
    loop {
        match check().await {
            Ok(value) => return value,
            Err(complaint) if Instant::now() > end => panic!("{complaint}"),
            Err(_) => sleep(pause).await,
        }
        pause = (pause * 2).min(Duration::from_millis(250));
    }
}

pub(crate) async fn awaiting<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(patience(), future).await.unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

/// Waits until there are as many as `expected`. More than that is a failure at once.
pub(crate) async fn count_reaches(
    expected: usize,
    what: &str,
    mut count: impl AsyncFnMut() -> usize,
) {
    eventually(async || {
        let found = count().await;
        let complaint = format!("expected {expected} {what}, and found {found}");
        assert!(found <= expected, "{complaint}");
        if found == expected { Ok(()) } else { Err(complaint) }
    })
    .await;
}
