//! A call, as the store keeps it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Authentication, CallId, Digest, ErrorKind, Failure, Refusal, RefusalCode};

/// What a call does to the world, which decides whether it may ever run twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectKind {
    /// It changes nothing.
    Read,
    /// Doing it twice is the same as doing it once.
    Idempotent,
    /// It must happen at most once.
    Irreversible,
}

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallState {
    /// It waits for a person.
    #[serde(rename = "pending_approval")]
    Parked,
    /// It has every approval that it needs, and has not opened.
    Approved,
    /// It has opened and not closed.
    Running,
    /// It has asked a question, and waits for the answer.
    NeedsInput,
    /// It ran.
    Completed,
    /// It was tried, and is known to have failed.
    Failed,
    /// Nothing ran.
    Refused,
    /// It may have happened.
    #[serde(rename = "outcome_unknown")]
    Unknown,
}

impl CallState {
    /// Whether it is over, short of a person resolving it.
    pub fn is_over(self) -> bool {
        !self.is_waiting() && !matches!(self, Self::Running | Self::NeedsInput)
    }

    /// Whether it is kept for a later opening.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Parked | Self::Approved)
    }
}

/// One ask rule's demand on a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ask {
    /// The rule's id, or `default` where no rule matched and the policy asks by default.
    pub rule: String,
    /// The rule as it was written.
    pub rule_hash: Digest,
    /// Who may answer. Empty means anyone with the approver's role.
    pub approvers: Vec<String>,
    /// Why the rule asks, in its author's words.
    pub reason: Option<String>,
    /// Whether a yes may be remembered for later calls.
    pub rememberable: bool,
    /// How many different people must say yes.
    pub quorum: u32,
    /// Whether each must sign their yes with a passkey.
    pub passkey: bool,
    /// Who may not answer, since they issued the caller's mandate.
    pub barred: Option<String>,
}

impl Ask {
    /// An ask that any one approver may answer, one call at a time.
    pub fn new(rule: impl Into<String>, rule_hash: Digest) -> Self {
        Self {
            rule: rule.into(),
            rule_hash,
            approvers: Vec::new(),
            reason: None,
            rememberable: false,
            quorum: 1,
            passkey: false,
            barred: None,
        }
    }
}

/// One person's yes to one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    /// Who said yes.
    pub person: String,
    /// The asking rules that admitted them.
    pub rules: Vec<String>,
    /// How they were authenticated.
    pub authentication: Authentication,
}

/// Everything that is known of one call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its name.
    pub id: CallId,
    /// The call that made it, if it is a child.
    pub parent_id: Option<CallId>,
    /// Whose it is.
    pub agent: String,
    /// The run that it belongs to.
    pub run: Option<String>,
    /// The mandate that it was made under, after that one's ancestors.
    pub mandates: Vec<String>,
    /// The tool, if it came through a door. Only then can the host run it without its caller.
    pub tool: Option<String>,
    /// The action that it needs first.
    pub action: Option<String>,
    /// What it does to the world.
    pub effect: EffectKind,
    /// How far it has come.
    pub state: CallState,
    /// The code of its refusal or failure, which outlives the payload.
    pub code: Option<String>,
    /// The rule that decided it last.
    pub rule: Option<String>,
    /// The hash of its idempotency key.
    pub key: Option<Digest>,
    /// What the caller sent. Retries are recognised by this.
    pub fingerprint: Digest,
    /// What the caller sent, and all that it resolved to. Approvals name this.
    pub digest: Digest,
    /// Whether its caller was left without the outcome, so that an identical call joins it.
    pub undelivered: bool,
    /// What the rules asked when it parked.
    pub asks: Vec<Ask>,
    /// Who has said yes.
    pub approvals: Vec<Approval>,
    /// When it was first stored.
    pub created_at: Timestamp,
    /// When its state last changed.
    pub updated_at: Timestamp,
    /// When it stops waiting for a person.
    pub expires_at: Option<Timestamp>,
    /// The payload that describes it, where that was asked for and is not erased.
    pub request: Option<Value>,
    /// The `seq` of the record that ended it, or that asked or answered its latest question.
    pub outcome_seq: Option<i64>,
    /// That record's payload, unless it is erased.
    pub outcome: Option<Value>,
}

impl Call {
    /// The asks that too few people have answered.
    pub fn open_asks(&self) -> impl Iterator<Item = &Ask> {
        self.asks.iter().filter(|ask| self.answered_by(ask).count() < ask.quorum as usize)
    }

    /// Who has said yes to this ask.
    pub fn answered_by<'a>(&'a self, ask: &'a Ask) -> impl Iterator<Item = &'a str> {
        let answers = self.approvals.iter().filter(|yes| yes.rules.contains(&ask.rule));
        answers.map(|yes| yes.person.as_str())
    }

    /// Whether a retry runs it afresh: its outcome is unknown, and doing it twice is harmless.
    pub fn may_run_again(&self) -> bool {
        self.state == CallState::Unknown && self.effect != EffectKind::Irreversible
    }

    /// For a person who expected it to be waiting for them.
    pub fn why_not_waiting(&self) -> String {
        let state = match (self.state, self.code.as_deref()) {
            (CallState::Refused, Some("approval_expired")) => "has expired",
            (CallState::Refused, Some("approval_denied")) => "was denied",
            (CallState::Refused, Some("withdrawn")) => "was withdrawn",
            (CallState::Refused, _) => "was refused",
            _ if self.approvals.is_empty() => "needed no approval",
            _ => "was approved",
        };
        format!("call {} {state}, and is not waiting for a decision", self.id)
    }

    /// The stored result, or what stands in its place. `waiting_for` is used if it is parked.
    pub fn into_result(
        mut self,
        waiting_for: impl FnOnce(&Self) -> Vec<String>,
    ) -> Result<Value, ErrorKind> {
        match self.state {
            CallState::Completed => {
                let result = self.outcome.as_mut().and_then(|outcome| outcome.get_mut("result"));
                result.map(Value::take).ok_or(ErrorKind::Erased)
            }
            CallState::Parked => {
                let rule = self.open_asks().next().map(|ask| ask.rule.clone());
                Err(ErrorKind::pending(rule.unwrap_or_default(), waiting_for(&self)))
            }
            CallState::Approved | CallState::Running | CallState::NeedsInput => {
                Err(ErrorKind::Running)
            }
            CallState::Unknown => Err(ErrorKind::OutcomeUnknown(self.message())),
            CallState::Failed => {
                let code = self.code.clone().unwrap_or_default();
                Err(ErrorKind::Failed(Failure::new(code, self.message())))
            }
            CallState::Refused => Err(ErrorKind::Refused(self.refusal())),
        }
    }

    fn refusal(&self) -> Refusal {
        let code = RefusalCode::deserialize(Value::from(self.code.clone()));
        let resets_at = self.told("resets_at").and_then(|time| time.parse().ok());
        let code = code.unwrap_or(RefusalCode::PermissionDenied);
        Refusal { code, message: self.message(), rule: self.rule.clone(), resets_at }
    }

    fn message(&self) -> String {
        self.told("message").unwrap_or("The details are no longer kept.").to_owned()
    }

    fn told(&self, field: &str) -> Option<&str> {
        self.outcome.as_ref()?.get(field)?.as_str()
    }
}
