//! All that is known of a call apart from its request, whatever capability it is for.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::store::{Footing, Subject};
use lictor_core::{
    Call, CallId, Capability, Digest, EffectKind, Error, ErrorKind, GrantId, Hold, Refusal,
    RefusalCode, sabotage,
};
use lictor_policy::{Caller, Policy, Query};
use serde_json::{Value, json};

use crate::description::Need;
use crate::parent::Family;
use crate::parts::ToolCall;
use crate::{Description, Kernel, payload};

/// A call before it is described.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub(crate) kernel: Kernel,
    pub(crate) id: CallId,
    pub(crate) caller: Caller,
    /// One policy judges the whole call, even if another is loaded meanwhile.
    pub(crate) policy: Arc<Policy>,
    pub(crate) key: Option<Digest>,
    pub(crate) approval_wait: Option<Duration>,
    pub(crate) tool: Option<ToolCall>,
    pub(crate) family: Option<Arc<Family>>,
    /// The approved call that this one carries on.
    pub(crate) resumed: Option<Arc<Call>>,
}

impl Ticket {
    pub(crate) fn new(kernel: &Kernel, caller: Caller) -> Self {
        Self {
            kernel: kernel.clone(),
            id: kernel.next_id(),
            caller,
            policy: kernel.policy(),
            key: None,
            approval_wait: None,
            tool: None,
            family: None,
            resumed: None,
        }
    }

    pub(crate) fn resume(&mut self, approved: Call) {
        (self.id, self.key) = (approved.id, approved.key);
        self.resumed = Some(Arc::new(approved));
    }

    pub(crate) fn unless_draining(&self) -> Result<(), Refusal> {
        // A child belongs to a call that the drain is waiting for.
        if self.kernel.is_draining() && self.family.is_none() {
            let message = "The host is shutting down. Send the call again shortly.";
            return Err(Refusal::new(RefusalCode::StoreUnavailable, message));
        }
        Ok(())
    }

    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(self.id, kind)
    }

    /// Journals the refusal of a call that could not even be described.
    pub(crate) async fn refuse(self, refusal: Refusal) -> Error {
        let nothing = Description::new(EffectKind::Read, Value::Null);
        Case::new("", self, nothing).refuse(refusal).await
    }
}

/// A described call.
#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) ticket: Ticket,
    pub(crate) description: Description,
    pub(crate) fingerprint: Digest,
    pub(crate) digest: Digest,
}

impl Case {
    pub(crate) fn new(name: &str, mut ticket: Ticket, description: Description) -> Self {
        let (caller, kernel) = (&ticket.caller, &ticket.kernel);
        if let (None, Some(key)) = (ticket.key, &description.key) {
            ticket.key = Some(kernel.key_of(caller, key));
        }
        let (tool, arguments) = match &ticket.tool {
            Some(tool) => (tool.name.as_deref().unwrap_or_default(), &*tool.arguments),
            None => ("", &description.arguments),
        };
        let digester = |purpose| kernel.store().digest_key().digester(purpose);
        // Not the run: an approval must serve a command that is run again.
        let fingerprint = digester("request")
            .text(caller.agent())
            .json(&caller.mandate().into())
            .text(name)
            .text(tool)
            .json(arguments)
            .finish();
        let mut digest = digester("call").digest(&fingerprint).json(&description.facts);
        for Need { capability, args, .. } in &description.needs {
            digest = digest.text(capability.action.as_str()).text(&capability.resource);
            digest = digest.json(args.as_ref().unwrap_or(&Value::Null));
        }
        for cost in &description.costs {
            digest = digest.json(&json!([cost.unit, cost.amount.normalize()]));
        }
        Self { digest: digest.finish(), fingerprint, ticket, description }
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        &self.ticket.kernel
    }

    /// What the caller sent: the tool's arguments if it came through a door.
    pub(crate) fn arguments(&self) -> &Value {
        self.ticket.tool.as_ref().map_or(&self.description.arguments, |tool| &tool.arguments)
    }

    pub(crate) fn query<'a>(&'a self, capability: &'a Capability, args: &'a Value) -> Query<'a> {
        Query::new(&self.ticket.caller, capability, args, &self.description.facts)
    }

    pub(crate) fn query_for<'a>(&'a self, need: &'a Need) -> Query<'a> {
        self.query(&need.capability, need.args.as_ref().unwrap_or(&self.description.arguments))
    }

    /// What the call must set aside. Children hold for themselves.
    pub(crate) fn holds(&self) -> Result<Vec<Hold>, Refusal> {
        if sabotage::bypassed("budget") {
            return Ok(Vec::new());
        }
        let own = self.description.needs.iter().filter(|need| !need.delegated);
        let own = Vec::from_iter(own.map(|need| self.query_for(need)));
        self.ticket.policy.holds(&own, &self.description.costs)
    }

    pub(crate) fn subject(&self) -> Subject {
        let ticket = &self.ticket;
        Subject {
            id: ticket.id,
            parent_id: ticket.family.as_ref().map(|family| family.parent_id),
            agent: ticket.caller.agent_arc(),
            run: ticket.caller.run().map(Arc::from),
            mandates: ticket.caller.mandates().to_vec(),
            tool: ticket.tool.as_ref().and_then(|tool| tool.name.clone()),
            action: self.description.needs.first().map(|need| need.capability.action.clone()),
            effect: self.description.effect,
            key: ticket.key.filter(|_| !sabotage::bypassed("idempotency")),
            fingerprint: self.fingerprint,
            digest: self.digest,
            policy: ticket.policy.hash(),
            resumed: ticket.resumed.is_some(),
        }
    }

    pub(crate) fn footing(&self, grants: Vec<GrantId>) -> Footing {
        let caller = &self.ticket.caller;
        Footing { agent: caller.agent().to_owned(), mandates: caller.mandates().to_vec(), grants }
    }

    /// Journals a refusal, and gives the error that reports it.
    pub(crate) fn refuse(&self, refusal: Refusal) -> BoxFuture<'_, Error> {
        // Boxed, or every call that is let through would carry room for it.
        Box::pin(self.journal_refusal(refusal))
    }

    async fn journal_refusal(&self, mut refusal: Refusal) -> Error {
        let scrubber = self.kernel().secrets().scrubber();
        payload::tidy_message(&mut refusal.message, &scrubber);
        let details = || payload::refusal(self, &refusal, &scrubber);
        match self.kernel().journal_refusal(self.subject(), &refusal, details).await {
            // Another instance took the approved call first, and the outcome is that one's to give.
            Some(_) => self.ticket.error(ErrorKind::Running),
            None => self.ticket.error(ErrorKind::Refused(refusal)),
        }
    }

    /// The earlier call that answers this one, though a new one would be refused: a key that was
    /// seen before needs no rule and no budget.
    pub(crate) async fn seen_or_refuse(&self, refusal: Refusal) -> Result<Box<Call>, Error> {
        let Some(key) = self.subject().key.filter(|_| self.ticket.resumed.is_none()) else {
            return Err(self.refuse(refusal).await);
        };
        let (kernel, footing) = (self.kernel(), self.footing(Vec::new()));
        if let Ok(Some(refusal)) | Err(refusal) =
            kernel.ask_store(kernel.store().objection(footing)).await
        {
            return Err(self.refuse(refusal).await);
        }
        let refusal = match kernel.ask_store(kernel.store().keyed(key)).await {
            Ok(Some(call)) if call.fingerprint != self.fingerprint => {
                Refusal::key_conflict(call.id)
            }
            Ok(Some(call)) if !call.may_run_again() => return Ok(Box::new(call)),
            Ok(_) => refusal,
            Err(unavailable) => unavailable,
        };
        Err(self.refuse(refusal).await)
    }

    pub(crate) fn too_slow(what: &str, limit: Duration) -> Refusal {
        let message = format!("{what} took over {limit:?}. Send a smaller request, or try later.");
        Refusal::new(RefusalCode::TooLarge, message)
    }
}
