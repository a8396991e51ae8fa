//! Tool calls whose caller has gone, for as long as the store does not know that.
//!
//! A retry that overtook such a call would find nothing to join, and both would run.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Kernel;
use crate::parts::ToolCall;

#[derive(Default)]
pub(super) struct HangUps(Mutex<Vec<(Arc<str>, ToolCall)>>);

impl HangUps {
    fn unaccounted(&self) -> MutexGuard<'_, Vec<(Arc<str>, ToolCall)>> {
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|(_, call)| !call.progress.is_accounted_for());
        calls
    }
}

impl Kernel {
    pub(crate) fn hung_up(&self, agent: Arc<str>, call: ToolCall) {
        self.0.hang_ups.unaccounted().push((agent, call));
    }

    /// Completes once the store knows of each identical call that has been hung up on by now.
    pub(crate) fn after_hang_ups(
        &self,
        agent: &str,
        call: &ToolCall,
    ) -> impl Future<Output = ()> + Send + use<> {
        let is_twin = |(whose, other): &&(Arc<str>, ToolCall)| {
            **whose == *agent && other.name == call.name && other.arguments == call.arguments
        };
        let calls = self.0.hang_ups.unaccounted();
        let twins: Vec<_> =
            calls.iter().filter(is_twin).map(|(_, twin)| Arc::clone(&twin.progress)).collect();
        async move {
            for twin in twins {
                twin.accounted_for().await;
            }
        }
    }
}
