//! What a kernel does on its own: expiry, dead instances' calls, withdrawals, refusal counts and
//! retention.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::Timestamp;
use tokio::time::sleep;

use super::Kernel;
use super::commits::bounded;

const TICK: Duration = Duration::from_millis(250);
const TICKS_BETWEEN_COUNTS: u64 = 4;
const TICKS_BETWEEN_ERASURES: u64 = 240;

/// Runs until the kernel drains or its last clone is dropped.
pub(super) fn start(kernel: &Kernel) {
    let shared = Arc::downgrade(&kernel.0);
    kernel.0.runtime.spawn(async move {
        let (mut is_erasing, mut withdrawals) = (true, None);
        for tick in 1_u64.. {
            sleep(TICK).await;
            let Some(kernel) = shared.upgrade().map(Kernel).filter(|kernel| !kernel.is_draining())
            else {
                return;
            };
            if let Err(error) = bounded(kernel.store().sweep()).await {
                tracing::debug!(%error, "could not sweep the store");
            }
            kernel.look_for_withdrawals(&mut withdrawals).await;
            if tick.is_multiple_of(TICKS_BETWEEN_COUNTS) {
                kernel.journal_refusal_counts().await;
            }
            if is_erasing || tick.is_multiple_of(TICKS_BETWEEN_ERASURES) {
                is_erasing = erase_some(&kernel).await;
            }
        }
    });
}

/// Says whether there may be more. One batch a tick leaves the store to the calls.
async fn erase_some(kernel: &Kernel) -> bool {
    let before = kernel.store().now().checked_sub(kernel.limits().retain_payloads);
    let erased = bounded(kernel.store().erase(before.unwrap_or(Timestamp::MIN))).await;
    erased.is_ok_and(|count| count > 0)
}
