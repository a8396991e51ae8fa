//! An open call, as the parent of the calls that it makes.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use lictor_core::{Ask, CallId, Capability, Digest, EffectKind, Refusal, RefusalCode, sabotage};
use lictor_policy::{Caller, Ceiling, Decision};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::Kernel;
use crate::case::Case;
use crate::layers::authorize::{Basis, withdrawn};

/// Proof that a call has opened, with which its service makes child calls.
///
/// Pass it to [`Guarded::bind_child`](crate::Guarded::bind_child). Children are confined to what
/// the call's [`Description`](crate::Description) declared, and to reads if it is a read.
#[derive(Clone)]
pub struct Parent {
    pub(crate) case: Arc<Case>,
    pub(crate) family: Arc<Family>,
}

impl Parent {
    pub(crate) fn new(case: Arc<Case>, basis: Basis, open: Weak<()>) -> Self {
        let delegated = case.description.needs.iter().filter(|need| need.delegated);
        let family = Family {
            parent_id: case.ticket.id,
            key: case.ticket.key,
            children: AtomicU64::new(0),
            asking: Mutex::default(),
            reads_only: case.description.effect == EffectKind::Read,
            delegated: delegated.map(|need| need.capability.clone()).collect(),
            reach: case.description.reach.clone(),
            basis: Some(basis),
            open,
        };
        Self { case, family: Arc::new(family) }
    }

    /// The call's id.
    pub fn call_id(&self) -> CallId {
        self.case.ticket.id
    }

    /// Whose call it is.
    pub fn caller(&self) -> &Caller {
        &self.case.ticket.caller
    }

    /// Completes once the call would no longer be permitted: the rules were reloaded, its grant or
    /// mandate has been revoked, its mandate has expired, or its agent is suspended. Long work
    /// should end then.
    pub fn withdrawn(&self) -> impl Future<Output = Refusal> + Send + use<> {
        let Self { case, family } = self.clone();
        async move {
            match &family.basis {
                Some(basis) => withdrawn(&case, basis).await,
                None => std::future::pending().await,
            }
        }
    }

    /// Whether the caller may have this too, by the rules or by the consent that this call got.
    /// A listing or a search uses it to leave things out. Nothing is journaled.
    pub fn allows(&self, capability: &Capability, args: &Value) -> bool {
        match self.case.ticket.policy.decide(&self.case.query(capability, args)) {
            Decision::Allow { .. } => true,
            Decision::Ask(asks) => asks.iter().all(|ask| self.family.consented(ask, capability)),
            _ => false,
        }
    }
}

impl fmt::Debug for Parent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Parent").field(&self.call_id()).finish()
    }
}

/// What the children of one call share.
pub(crate) struct Family {
    pub(crate) parent_id: CallId,
    key: Option<Digest>,
    children: AtomicU64,
    /// Held while the parent waits for an answer.
    pub(crate) asking: Mutex<()>,
    reads_only: bool,
    delegated: Vec<Capability>,
    reach: Option<Ceiling>,
    basis: Option<Basis>,
    /// Alive until the parent is settled.
    open: Weak<()>,
}

impl Family {
    /// The calls that carry on from one which is over, such as redirect hops and retries.
    pub(crate) fn following(parent_id: CallId, key: Option<Digest>) -> Self {
        Self {
            parent_id,
            key,
            children: AtomicU64::new(0),
            asking: Mutex::default(),
            reads_only: false,
            delegated: Vec::new(),
            reach: Some(Ceiling::unlimited()),
            basis: None,
            open: Weak::new(),
        }
    }

    /// The key of the next child: the parent's key and the child's place.
    pub(crate) fn next_key(&self, kernel: &Kernel) -> Option<Digest> {
        let place = self.children.fetch_add(1, Ordering::Relaxed);
        let digester = kernel.store().digest_key().digester("child key");
        Some(digester.digest(&self.key?).json(&place.into()).finish())
    }

    /// Refuses a child that goes beyond what its parent declared.
    pub(crate) fn confine(&self, child: &Case) -> Result<(), Refusal> {
        let declared = |capability: &Capability| {
            self.delegated.contains(capability)
                || self.reach.as_ref().is_some_and(|reach| reach.admits(capability))
        };
        let mut needs = child.description.needs.iter().map(|need| &need.capability);
        let message = if sabotage::bypassed("declared-needs") {
            return Ok(());
        } else if self.reads_only && child.description.effect != EffectKind::Read {
            "The call that made this one declared itself a read, so it may change nothing.".into()
        } else if let Some(capability) = needs.find(|capability| !declared(capability)) {
            format!("The call that made this one did not declare {capability}.")
        } else {
            return Ok(());
        };
        Err(Refusal::new(RefusalCode::OutsideCeiling, message))
    }

    /// Whether the parent was given a yes to `ask` for a capability that it delegated. That yes
    /// ends with the parent, however long its service keeps a handle.
    pub(crate) fn passes_on(&self, ask: &Ask, capability: &Capability) -> bool {
        self.open.strong_count() > 0
            && self.delegated.contains(capability)
            && self.consented(ask, capability)
    }

    fn consented(&self, ask: &Ask, capability: &Capability) -> bool {
        self.basis.as_ref().is_some_and(|basis| basis.answers(ask, capability))
    }
}
