//! Tells the open calls that a permission may have been withdrawn, here or by another process.

use lictor_core::store::Shelf;
use tokio::sync::watch;

use super::Kernel;

impl Kernel {
    pub(crate) fn withdrawals(&self) -> watch::Receiver<()> {
        self.0.withdrawals.subscribe()
    }

    pub(crate) fn announce_withdrawal(&self) {
        self.0.withdrawals.send_replace(());
    }

    /// One read serves every open call. `seen` is the store's mark as it last stood.
    pub(super) async fn look_for_withdrawals(&self, seen: &mut Option<i64>) {
        if self.0.withdrawals.receiver_count() == 0 {
            return;
        }
        let mark = self.wait_for_store(self.store().item(Shelf::WITHDRAWALS, String::new())).await;
        if let Ok(Some(mark)) = mark
            && seen.replace(mark.version) != Some(mark.version)
        {
            self.announce_withdrawal();
        }
    }
}
