//! What Lictor's other crates need of a kernel, and its users do not. `lictor` exports none of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use lictor_core::store::{Backend, Pending, StoreError};
use lictor_core::{BoxError, Call, CallId, Cost, Error, ErrorKind, Refusal};
use lictor_policy::{Caller, Policy};
use serde_json::Value;
use tokio::sync::{SetOnce, watch};
use tracing::Instrument;

use crate::case::Ticket;
pub use crate::kernel::Place;
use crate::layers::telemetry::Watch;
use crate::parent::Family;
use crate::{
    Answer, Context, Guardable, Guarded, Handle, Kernel, KernelBuilder, Options, Parent,
    Settlement, inquiry,
};

/// A call that came through a door. The host keeps it if it parks, and runs it once it is approved.
#[derive(Clone, Debug)]
pub struct ToolCall {
    /// The tool, if there is one of that name.
    pub name: Option<Arc<str>>,
    /// Its arguments, from which the request can be made again.
    pub arguments: Arc<Value>,
    /// How far it has come.
    pub progress: Arc<Progress>,
}

/// A way to see, without waiting, whether a caller's connection is still open.
#[derive(Clone, Default)]
pub struct Presence(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Presence {
    /// Asks `is_there`. The default takes the caller to be there.
    pub fn new(is_there: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(is_there)))
    }
}

impl std::fmt::Debug for Presence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Presence")
    }
}

/// Lets a door see that a call has opened, and leave it running.
#[derive(Debug, Default)]
pub struct Progress {
    opened: SetOnce<(CallId, bool)>,
    /// Set by whichever comes first: the door leaving, or the result arriving.
    taken: AtomicBool,
    presence: Presence,
    hung_up: SetOnce<()>,
    /// Set once the store has been told whatever a retry needs in order to join this call.
    pub(crate) accounted_for: SetOnce<()>,
    asked: SetOnce<()>,
}

impl Progress {
    /// For a call that has just arrived.
    pub fn new(presence: Presence) -> Self {
        Self { presence, ..Self::default() }
    }

    /// Completes once the opening is on disk, with the call's id.
    pub async fn opened(&self) -> CallId {
        self.opened.wait().await.0
    }

    /// Completes once the call has stored a question.
    pub async fn asked(&self) {
        self.asked.wait().await;
    }

    pub(crate) fn ask(&self) {
        let _ = self.asked.set(());
    }

    /// Whether it has opened, as an effect.
    pub fn is_open_effect(&self) -> bool {
        self.opened.get().is_some_and(|(_, is_read)| !is_read)
    }

    /// Has the result kept for later. False if it is too late, since the result is on its way.
    pub fn leave(&self) -> bool {
        !self.taken.swap(true, Ordering::AcqRel)
    }

    /// Notes that its caller has gone.
    pub fn hang_up(&self) {
        let _ = self.hung_up.set(());
    }

    /// Whether its caller has gone, which the door may not have noticed yet.
    pub fn is_hung_up(&self) -> bool {
        if self.presence.0.as_ref().is_some_and(|is_there| !is_there()) {
            self.hang_up();
        }
        self.hung_up.initialized()
    }

    /// Completes once its caller is known to have gone.
    pub async fn hung_up(&self) {
        self.hung_up.wait().await;
    }

    pub(crate) fn open(&self, call: CallId, is_read: bool) {
        let _ = self.opened.set((call, is_read));
    }

    /// Says whether the door has left.
    pub(crate) fn finish(&self) -> bool {
        self.taken.swap(true, Ordering::AcqRel)
    }
}

/// A tool call on its way into a stack.
pub struct Entry(Ticket);

impl Entry {
    /// A call that has just arrived.
    pub fn new(kernel: &Kernel, caller: Caller, tool: ToolCall, key: Option<&str>) -> Self {
        let key = key.map(|key| kernel.key_of(&caller, key));
        Self(Ticket { key, tool: Some(tool), ..Ticket::new(kernel, caller) })
    }

    /// Makes this the carrying on of an approved call.
    #[must_use]
    pub fn resuming(mut self, approved: Call) -> Self {
        self.0.resume(approved);
        self
    }

    /// The id that the call has, unless an earlier one turns out to stand for it.
    pub fn call_id(&self) -> CallId {
        self.0.id
    }

    /// Sends the request that the arguments stand for.
    pub fn submit<C: Guardable>(
        self,
        guarded: &Guarded<C>,
        request: C::Request,
    ) -> impl Future<Output = Result<Answer<C::Response>, Error>> + Send + use<C> {
        guarded.submit(request, self.0)
    }

    /// Stores a call that is only a question. Gives it, or the earlier one that it joins.
    pub async fn pose(self, requests: Value) -> Result<Call, Error> {
        let watch = Watch::start("question", &self.0);
        let posed = inquiry::pose(self.0, requests).instrument(watch.span.clone()).await;
        watch.finish(posed.as_ref().map(|call| call.id));
        posed
    }

    /// Refuses a call that no stack can take, such as one with malformed arguments.
    pub async fn refuse(self, refusal: Refusal) -> Error {
        let watch = Watch::start("tool", &self.0);
        let error = self.0.refuse(refusal).instrument(watch.span.clone()).await;
        watch.finish(Err(&error));
        error
    }
}

/// A handle for the calls that carry on from `first`, which was made through `handle` with
/// `options`: redirect hops and retries. They are its children, with keys derived from its own.
pub fn following<C: Guardable>(handle: &Handle<C>, first: CallId, options: &Options) -> Handle<C> {
    // The children of a child stay confined by the call that they all belong to.
    if handle.family.is_some() {
        return handle.clone();
    }
    let kernel = &handle.guarded.0.kernel;
    let key = options.key.as_ref().map(|key| kernel.key_of(&handle.caller, key));
    Handle { family: Some(Arc::new(Family::following(first, key))), ..handle.clone() }
}

/// Has an open call wait for the answer to `requests`, and gives that, or why there is none.
pub async fn ask(parent: &Parent, requests: Value) -> Result<Value, String> {
    inquiry::ask(parent, requests).await
}

/// As [`Settlement::fail`], for a call that broke after it was known to have cost this much.
pub fn fail_at_cost(
    call: Settlement,
    error: BoxError,
    costs: Vec<Cost>,
) -> impl Future<Output = Error> + Send + use<> {
    call.fail_at_cost(error, costs)
}

/// The policy that judges a call.
pub fn policy_of(context: &Context<'_>) -> Arc<Policy> {
    Arc::clone(&context.0.policy)
}

/// Makes a call the operator's own. It needs no rule, and the journal names `host-operator`.
pub fn by_operator(description: crate::Description) -> crate::Description {
    crate::Description { by_operator: true, ..description }
}

/// The policy in force.
pub fn current_policy(kernel: &Kernel) -> Arc<Policy> {
    kernel.policy()
}

/// Changes each time another policy is in force.
pub fn policy_changes(kernel: &Kernel) -> watch::Receiver<()> {
    kernel.policy_changes()
}

/// A kernel for administrative commands. It holds no lease, so the store lets it open no call.
pub fn without_lease(builder: KernelBuilder) -> Kernel {
    builder.assemble(0)
}

/// A kernel's insides.
#[derive(Clone, Copy, Debug)]
pub struct Insides<'a>(pub &'a Kernel);

impl<'a> Insides<'a> {
    /// The store.
    pub fn store(self) -> &'a dyn Backend {
        self.0.store()
    }

    /// Waits for the store for as long as a caller should.
    pub async fn wait<T>(self, pending: Pending<T>) -> Result<T, StoreError> {
        self.0.wait_for_store(pending).await
    }

    /// The call that holds this key of the caller's.
    pub async fn keyed(self, caller: &Caller, key: &str) -> Result<Option<Call>, StoreError> {
        self.wait(self.store().keyed(self.0.key_of(caller, key))).await
    }

    /// Journals the refusal of something that no stack can take.
    pub async fn refuse(self, caller: Caller, refusal: Refusal) -> Error {
        Ticket::new(self.0, caller).refuse(refusal).await
    }

    /// The policy in force.
    pub fn policy(self) -> Arc<Policy> {
        self.0.policy()
    }

    /// Runs a task that a drain waits for.
    pub fn spawn(self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    /// Completes once a drain has begun.
    pub async fn draining(self) {
        self.0.until_draining().await;
    }

    /// The call once `is_enough` holds of it, or as it stands at the limit.
    pub async fn until(
        self,
        call: Call,
        limit: Duration,
        is_enough: impl Fn(&Call) -> bool,
    ) -> Call {
        self.0.watch(call, limit, is_enough).await
    }

    /// Notes that the call's own agent is being given its outcome.
    pub async fn deliver(self, call: &Call) {
        self.0.deliver(call).await;
    }

    /// Notes that the call's caller was left without its outcome. It is queued at once.
    pub fn mark_undelivered(self, call: CallId) -> impl Future<Output = bool> + Send + use<> {
        self.0.mark_undelivered(call)
    }

    /// Takes a place among the calls that are being attended, behind any that is identical.
    pub fn attend(self, agent: &str, call: &ToolCall) -> Place {
        self.0.attend(agent, call)
    }

    /// A stored call's result, or what stands in its place.
    pub fn result_of(self, call: Call) -> Result<Value, ErrorKind> {
        call.into_result(|call| self.0.waiting_for(call))
    }
}
