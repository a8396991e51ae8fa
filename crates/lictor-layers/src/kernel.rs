//! What every stack of one host shares: the store, the policy, the secrets, and the running calls.

mod admissions;
mod attendance;
mod commits;
mod limits;
mod refusals;
mod upkeep;
mod watch;
mod withdrawals;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use arc_swap::ArcSwap;
use lictor_core::journal::Payload;
use lictor_core::store::{self, Backend, Note, Store, StoreError};
use lictor_core::{CallId, CallIds, Digest, Refusal, RefusalCode, Secrets};
use lictor_policy::{Caller, Policy};
use tokio::runtime::Handle;
use tokio::sync::watch::{Receiver, Sender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use self::attendance::Attendance;
pub use self::attendance::Place;
pub use self::limits::Limits;
use self::refusals::RefusalCounts;
use crate::layers::telemetry::Metrics;
use crate::{Desk, Guardable, Stack};

/// How many calls may be open at once, streams included.
const MOST_RUNNING: usize = 4096;

/// One policy, one approval queue, one ledger and one journal, for every service that it guards.
///
/// Clones share all of that. It must be started inside a Tokio runtime.
#[derive(Clone)]
pub struct Kernel(Arc<Shared>);

struct Shared {
    store: Arc<dyn Backend>,
    policy: ArcSwap<Policy>,
    policy_changes: Sender<()>,
    withdrawals: Sender<()>,
    limits: ArcSwap<Limits>,
    secrets: Secrets,
    ids: CallIds,
    metrics: Metrics,
    refusals: RefusalCounts,
    attendance: Attendance,
    running: Arc<Semaphore>,
    /// How many undelivered marks the store has failed to take so far.
    owed_marks: AtomicUsize,
    runtime: Handle,
    tasks: TaskTracker,
    draining: CancellationToken,
}

/// Settings for a [`Kernel`].
#[must_use]
pub struct KernelBuilder {
    store: Store,
    policy: Policy,
    limits: Limits,
    secrets: Secrets,
}

impl KernelBuilder {
    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Shares a set of secrets to scrub, such as one that your log writer also uses.
    pub fn secrets(mut self, secrets: Secrets) -> Self {
        self.secrets = secrets;
        self
    }

    /// Takes a lease on the store, marks what dead instances left open, and journals the policy.
    pub async fn start(self) -> Result<Kernel, StoreError> {
        let instance = commits::bounded(store::backend(&self.store).enlist()).await?;
        let kernel = self.assemble(instance);
        commits::bounded(kernel.store().sweep()).await?;
        kernel.journal_policy(&kernel.policy()).await?;
        upkeep::start(&kernel);
        Ok(kernel)
    }

    pub(crate) fn assemble(self, instance: u64) -> Kernel {
        Kernel(Arc::new(Shared {
            store: store::backend(&self.store),
            policy: ArcSwap::from_pointee(self.policy),
            policy_changes: Sender::new(()),
            withdrawals: Sender::new(()),
            limits: ArcSwap::from_pointee(self.limits),
            secrets: self.secrets,
            ids: CallIds::new(instance),
            metrics: Metrics::new(),
            refusals: RefusalCounts::default(),
            attendance: Attendance::default(),
            running: Arc::new(Semaphore::new(MOST_RUNNING)),
            owed_marks: AtomicUsize::new(0),
            runtime: Handle::current(),
            tasks: TaskTracker::new(),
            draining: CancellationToken::new(),
        }))
    }
}

impl Kernel {
    /// Begins a kernel that keeps its books in `store` and enforces `policy`.
    pub fn builder(store: Store, policy: Policy) -> KernelBuilder {
        KernelBuilder { store, policy, limits: Limits::default(), secrets: Secrets::new() }
    }

    /// Begins the stack for one kind of service.
    pub fn guard<C: Guardable>(&self, capability: C) -> Stack<C> {
        Stack::new(self.clone(), capability)
    }

    /// Where people approve calls and read the books. Never hand it to an agent.
    pub fn desk(&self) -> Desk {
        Desk::new(self.clone())
    }

    /// The secrets that are scrubbed from every reply and record.
    pub fn secrets(&self) -> &Secrets {
        &self.0.secrets
    }

    /// Journals `policy`, then enforces it. If it cannot be journaled, the old one stays.
    pub async fn set_policy(&self, policy: Policy) -> Result<(), StoreError> {
        self.journal_policy(&policy).await?;
        self.0.policy.store(Arc::new(policy));
        self.0.policy_changes.send_replace(());
        self.announce_withdrawal();
        Ok(())
    }

    /// Applies other limits to later calls.
    pub fn set_limits(&self, limits: Limits) {
        self.0.limits.store(Arc::new(limits));
    }

    /// Refuses new calls, and waits at most `limit` for the open ones to be journaled.
    /// Says whether they all were. Any others become unknown once this process has gone.
    pub async fn drain(&self, limit: Duration) -> bool {
        self.0.draining.cancel();
        self.0.tasks.close();
        let drained = timeout(limit, self.0.tasks.wait()).await.is_ok();
        self.journal_refusal_counts().await;
        drained
    }

    async fn journal_policy(&self, policy: &Policy) -> Result<(), StoreError> {
        let mut text = serde_json::json!({"policy": policy.describe()});
        self.secrets().scrubber().json(&mut text);
        let note = Note::PolicyLoaded(policy.hash(), Payload::seal(&text));
        commits::bounded(self.store().note(note)).await
    }

    pub(crate) fn store(&self) -> &dyn Backend {
        &*self.0.store
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.0.policy.load_full()
    }

    pub(crate) fn policy_changes(&self) -> Receiver<()> {
        self.0.policy_changes.subscribe()
    }

    pub(crate) fn limits(&self) -> Limits {
        **self.0.limits.load()
    }

    pub(crate) fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    pub(crate) fn next_id(&self) -> CallId {
        self.0.ids.next(self.store().now())
    }

    /// A key is its agent's own, and is free text, so the store sees only this.
    pub(crate) fn key_of(&self, caller: &Caller, key: &str) -> Digest {
        self.store().digest_key().digester("key").text(caller.agent()).text(key).finish()
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.0.draining.is_cancelled()
    }

    pub(crate) fn drain_token(&self) -> TaskTrackerToken {
        self.0.tasks.token()
    }

    /// Runs `task` whether or not anyone waits for it. A drain does.
    pub(crate) fn spawn<F>(&self, task: F) -> JoinHandle<F::Output>
    where
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        self.0.tasks.spawn_on(task, &self.0.runtime)
    }

    pub(crate) fn running_slot(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        Arc::clone(&self.0.running).try_acquire_owned().map_err(|_| {
            let message = format!("{MOST_RUNNING} calls are running. Send this one again shortly.");
            Refusal::new(RefusalCode::RateLimited, message)
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let policy = self.policy().hash();
        f.debug_struct("Kernel")
            .field("store", &self.store().id())
            .field("policy", &policy)
            .finish()
    }
}
