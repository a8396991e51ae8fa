//! Follows a stored call, whichever process moves it on.

use std::collections::BTreeSet;
use std::time::Duration;

use lictor_core::store::Detail;
use lictor_core::{Call, CallId, CallState};
use tokio::time::{sleep, timeout};

use super::Kernel;

/// On a busy store every commit would wake every waiter, so each looks at most this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(15);

impl Kernel {
    /// The call once `is_enough` holds of it, or as it last stood at the limit or at a drain.
    pub(crate) async fn watch(
        &self,
        mut call: Call,
        limit: Duration,
        is_enough: impl Fn(&Call) -> bool,
    ) -> Call {
        if is_enough(&call) || limit.is_zero() {
            return call;
        }
        let looking = async {
            loop {
                let head = self.store().head();
                if let Ok(Some(latest)) = self.store().call(call.id, Detail::Outcome).await {
                    call = latest;
                    if is_enough(&call) || self.store().changed(head).await.is_err() {
                        return;
                    }
                }
                sleep(BETWEEN_LOOKS).await;
            }
        };
        drop(timeout(limit, self.0.draining.run_until_cancelled(looking)).await);
        call
    }

    /// Notes that the call's own agent is being given its outcome, after which an identical call
    /// is a new one. If that cannot be stored, one more joins it, which is the safe side.
    pub(crate) async fn deliver(&self, call: &Call) {
        if call.undelivered && call.state.is_over() && call.state != CallState::Unknown {
            let mut delivery = Delivery { kernel: self, unheard: Some(call.id) };
            drop(self.ask_store(self.store().set_undelivered(call.id, false)).await);
            delivery.unheard = None;
        }
    }

    /// Everyone who may answer one of the call's open asks, and has not.
    pub(crate) fn waiting_for(&self, call: &Call) -> Vec<String> {
        let policy = self.policy();
        let mut people = BTreeSet::new();
        for ask in call.open_asks() {
            let is_to_come = |person: &String| call.answered_by(ask).all(|other| other != person);
            people.extend(policy.waiting_for(ask).into_iter().filter(is_to_come));
        }
        people.into_iter().collect()
    }

    pub(crate) async fn until_draining(&self) {
        self.0.draining.cancelled().await;
    }
}

/// Takes a delivery back if the agent hangs up while it is being noted.
struct Delivery<'a> {
    kernel: &'a Kernel,
    unheard: Option<CallId>,
}

impl Drop for Delivery<'_> {
    fn drop(&mut self) {
        drop(self.unheard.map(|call| self.kernel.mark_undelivered(call)));
    }
}
