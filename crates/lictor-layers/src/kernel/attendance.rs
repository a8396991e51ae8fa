//! The tool calls whose callers are waiting, or have gone without the store knowing yet.
//!
//! A retry that overtook such a call would find nothing to join, and both would run. It can arrive
//! before the door has noticed the hang-up, so it looks for itself.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Kernel;
use crate::parts::{Progress, ToolCall};

/// By a hash of the agent, the tool and the arguments. A collision costs only a short wait.
type Calls = HashMap<u64, Vec<Arc<Progress>>>;

#[derive(Default)]
pub(super) struct Attendance {
    hasher: RandomState,
    calls: Mutex<Calls>,
}

impl Attendance {
    fn lock(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One call's place among those attended. Drop it once the store has been told whatever a retry
/// needs in order to join the call.
pub struct Place {
    kernel: Kernel,
    hash: u64,
    progress: Arc<Progress>,
    twins: Vec<Arc<Progress>>,
}

impl Kernel {
    pub(crate) fn attend(&self, agent: &str, call: &ToolCall) -> Place {
        let attendance = &self.0.attendance;
        let hash = attendance.hasher.hash_one((agent, &call.name, &call.arguments));
        let mut calls = attendance.lock();
        let identical = calls.entry(hash).or_default();
        let twins = identical.clone();
        identical.push(Arc::clone(&call.progress));
        Place { kernel: self.clone(), hash, progress: Arc::clone(&call.progress), twins }
    }
}

impl Place {
    /// Completes once the store knows of each earlier identical call that has been hung up on.
    pub async fn turn(&mut self) {
        for twin in std::mem::take(&mut self.twins).iter().filter(|twin| twin.is_hung_up()) {
            twin.accounted_for.wait().await;
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let _ = self.progress.accounted_for.set(());
        let mut calls = self.kernel.0.attendance.lock();
        let identical = calls.entry(self.hash).or_default();
        identical.retain(|other| !Arc::ptr_eq(other, &self.progress));
        if identical.is_empty() {
            calls.remove(&self.hash);
        }
    }
}
