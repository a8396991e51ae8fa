//! The queue of parked calls, and a person's answer to one.

use lictor_core::store::{CallFilter, Detail, Page, Verdict};
use lictor_core::{
    Ask, Authentication, Call, CallId, CallState, Capability, Digest, Person, Role, Timestamp,
    sabotage,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Desk, DeskError, PAGE, Remember, require};
use crate::payload;

/// A call that waits for a person, with all that they need in order to decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingCall {
    /// Its id.
    pub call_id: CallId,
    /// Whose it is.
    pub agent: String,
    /// The tool, if it came through a door.
    pub tool: Option<String>,
    /// Exactly what was sent. It is the agent's text: show it as text.
    pub arguments: Value,
    /// What it needs, up to the first 500.
    pub capabilities: Vec<Capability>,
    /// How many more it needs.
    pub capabilities_omitted: u64,
    /// What the host worked out about it.
    pub facts: Value,
    /// The first rule that still waits for an answer.
    pub rule: String,
    /// Why that rule asks.
    pub reason: Option<String>,
    /// Every rule that still waits for an answer.
    pub rules: Vec<String>,
    /// Everyone who may decide.
    pub waiting_for: Vec<String>,
    /// Who has said yes so far.
    pub approved_by: Vec<String>,
    /// How many more people must say yes, at the least.
    pub approvals_needed: u32,
    /// Whether a rule that still waits needs a passkey.
    pub passkey: bool,
    /// Whether a yes may be remembered for later calls.
    pub rememberable: bool,
    /// The mandate that it was made under.
    pub mandate: Option<String>,
    /// What a decision must name, to show that it is about this exact call.
    pub digest: Digest,
    /// When it parked.
    pub created_at: Timestamp,
    /// When it stops waiting.
    pub expires_at: Option<Timestamp>,
}

/// A person's answer.
#[derive(Clone, Debug)]
#[must_use]
pub struct Decision {
    approve: bool,
    reason: Option<String>,
    remember: Option<Remember>,
    passkey: Option<Value>,
}

impl Decision {
    /// Yes, to this one call.
    pub fn approve() -> Self {
        Self { approve: true, reason: None, remember: None, passkey: None }
    }

    /// No.
    pub fn deny() -> Self {
        Self { approve: false, ..Self::approve() }
    }

    /// The person's own words, for the journal. The agent is given those of a denial.
    pub fn reason(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }

    /// Also says yes to the same agent's later calls under the same rule, within limits.
    pub fn remember(mut self, remember: Remember) -> Self {
        self.remember = Some(remember);
        self
    }

    /// Vouches that the person signed this decision, on this call's digest, with their passkey.
    /// `proof` goes in the journal.
    pub fn signed_with_passkey(mut self, proof: Value) -> Self {
        self.passkey = Some(proof);
        self
    }
}

impl Desk {
    /// A page of the calls that wait for a person, oldest first. Pass a page's `next` for the rest.
    pub async fn pending(
        &self,
        after: Option<CallId>,
    ) -> Result<Page<PendingCall, CallId>, DeskError> {
        let (state, detail) = (Some(CallState::Parked), Detail::Whole);
        let filter = CallFilter { state, after, limit: PAGE, detail, ..CallFilter::default() };
        let page = self.read(self.kernel.store().calls(filter)).await?;
        Ok(Page::new(page.items.into_iter().map(|call| self.present(call)).collect(), page.next))
    }

    /// One call that waits for a person.
    pub async fn pending_call(&self, call: CallId) -> Result<PendingCall, DeskError> {
        let call = self.read(self.kernel.store().call(call, Detail::Whole)).await?;
        match call.ok_or(DeskError::NotFound)? {
            call if call.state == CallState::Parked => Ok(self.present(call)),
            call => Err(DeskError::Conflict(call.why_not_waiting())),
        }
    }

    /// Stores a person's decision on the call whose digest they saw. Giving the same decision again
    /// succeeds and changes nothing.
    pub async fn decide(
        &self,
        person: &Person,
        call: CallId,
        digest: Digest,
        decision: Decision,
    ) -> Result<(), DeskError> {
        let Decision { approve, mut reason, remember, passkey } = decision;
        require(person, &[Role::Approver])?;
        let detail = if remember.is_some() { Detail::Whole } else { Detail::Bare };
        let call = self.read(self.kernel.store().call(call, detail)).await?;
        let call = call.ok_or(DeskError::NotFound)?;
        let mut asks = self.asks_for(person, &call)?;
        if approve && passkey.is_none() && !sabotage::bypassed("passkey") {
            asks = without_passkey(asks)?;
        }

        let scrubber = self.kernel.secrets().scrubber();
        reason.iter_mut().for_each(|reason| payload::tidy_message(reason, &scrubber));
        let remember = match remember {
            Some(_) if !approve => Err("only an approval can be remembered".to_owned()),
            Some(remember) => remember.terms(&call, &asks, self.kernel.store().now()),
            None => Ok(Vec::new()),
        };
        let verdict = Verdict {
            call: call.id,
            digest: if sabotage::bypassed("exact-digest") { call.digest } else { digest },
            person: person.name().to_owned(),
            authentication: match (&passkey, person.authentication()) {
                (Some(_), _) => Authentication::Passkey,
                // Signing in with a passkey is not signing this call.
                (None, Authentication::Passkey) => Authentication::Token,
                (None, other) => other,
            },
            proof: passkey,
            approve,
            rules: asks.iter().map(|ask| ask.rule.clone()).collect(),
            reason,
            remember: remember.map_err(DeskError::Invalid)?,
        };
        self.change(self.kernel.store().decide(verdict)).await.map(drop)
    }

    /// The call's asks that this person may answer.
    fn asks_for<'a>(&self, person: &Person, call: &'a Call) -> Result<Vec<&'a Ask>, DeskError> {
        if call.asks.is_empty() {
            return Err(DeskError::Conflict(call.why_not_waiting()));
        }
        let (policy, name) = (self.kernel.policy(), person.name());
        let admits = |ask: &&Ask| policy.admits(ask, name) || sabotage::bypassed("approvers");
        let asks: Vec<_> = call.asks.iter().filter(admits).collect();
        if asks.is_empty() {
            let others = call.asks.iter().flat_map(|ask| policy.waiting_for(ask));
            let others = others.collect::<Vec<_>>().join(", ");
            let is_barred = call.asks.iter().any(|ask| ask.barred.as_deref() == Some(name));
            let why = if is_barred { ", having issued its mandate" } else { "" };
            let others = if others.is_empty() { "nobody who is configured" } else { &others };
            let message = format!("{name} may not decide this call{why}; {others} may");
            return Err(DeskError::Forbidden(message));
        }
        Ok(asks)
    }

    fn present(&self, mut call: Call) -> PendingCall {
        let mut request = call.request.take().unwrap_or_default();
        let mut take = |field| request.get_mut(field).map(Value::take).unwrap_or_default();
        let first = call.open_asks().next();
        let lacking = |ask: &Ask| ask.quorum - call.answered_by(ask).count() as u32;
        let approvals_needed = call.open_asks().map(lacking).max().unwrap_or_default();
        let passkey = call.open_asks().any(|ask| ask.passkey);
        let rememberable = call.open_asks().all(|ask| ask.rememberable);
        PendingCall {
            approvals_needed,
            passkey,
            rememberable,
            mandate: call.mandates.last().cloned(),
            call_id: call.id,
            arguments: take("arguments"),
            capabilities: serde_json::from_value(take("capabilities")).unwrap_or_default(),
            capabilities_omitted: take("capabilities_omitted").as_u64().unwrap_or_default(),
            facts: take("facts"),
            rule: first.map(|ask| ask.rule.clone()).unwrap_or_default(),
            reason: first.and_then(|ask| ask.reason.clone()),
            rules: call.open_asks().map(|ask| ask.rule.clone()).collect(),
            waiting_for: self.kernel.waiting_for(&call),
            approved_by: call.approvals.iter().map(|yes| yes.person.clone()).collect(),
            digest: call.digest,
            created_at: call.created_at,
            expires_at: call.expires_at,
            agent: call.agent,
            tool: call.tool,
        }
    }
}

/// The asks that a yes with no passkey can answer. There must be one.
fn without_passkey(asks: Vec<&Ask>) -> Result<Vec<&Ask>, DeskError> {
    match asks.into_iter().partition::<Vec<_>, _>(|ask| ask.passkey) {
        (strict, plain) if plain.is_empty() => Err(DeskError::Forbidden(format!(
            "the rule \"{}\" needs a passkey; approve this call in the console",
            strict.first().map_or("", |ask| &ask.rule)
        ))),
        (_, plain) => Ok(plain),
    }
}
