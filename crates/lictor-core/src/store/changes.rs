//! What the layers ask a store to write. All text in here has been scrubbed.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::journal::Payload;
use crate::{
    Action, Ask, Authentication, Call, CallId, Cost, Digest, EffectKind, GrantId, Hold, Refusal,
    RefusalCode,
};

/// How long an identical keyless call joins one whose outcome is unknown.
pub const UNKNOWN_JOINS_FOR: Duration = Duration::from_secs(600);

/// Which call a change is about. See [`Call`] for the fields that it shares.
#[derive(Clone, Debug)]
#[expect(missing_docs)]
pub struct Subject {
    pub id: CallId,
    pub parent_id: Option<CallId>,
    pub agent: Arc<str>,
    pub run: Option<Arc<str>>,
    pub mandates: Vec<String>,
    pub tool: Option<Arc<str>>,
    pub action: Option<Action>,
    pub effect: EffectKind,
    pub key: Option<Digest>,
    pub fingerprint: Digest,
    pub digest: Digest,
    /// The hash of the policy that decided.
    pub policy: Digest,
    /// Whether `id` names a call that is stored as approved, which this change takes further.
    pub resumed: bool,
}

impl Subject {
    /// Whether it is a tool's effect. Such a call joins an identical one that is undelivered.
    pub fn is_tool_effect(&self) -> bool {
        self.tool.is_some() && self.effect != EffectKind::Read
    }
}

/// A call that is about to run.
#[derive(Clone, Debug)]
pub struct Opening {
    /// The call.
    pub subject: Subject,
    /// The rule that let it through.
    pub rule: Arc<str>,
    /// The remembered grants that it uses.
    pub grants: Vec<GrantId>,
    /// What must fit in the budgets.
    pub holds: Vec<Hold>,
    /// Its description.
    pub payload: Payload,
}

/// A call that needs a person.
#[derive(Clone, Debug)]
pub struct Parking {
    /// The call. One that is resumed goes back to waiting, for `asks` alone.
    pub subject: Subject,
    /// What must be answered.
    pub asks: Vec<Ask>,
    /// What it keeps set aside while it waits.
    pub holds: Vec<Hold>,
    /// How long it waits.
    pub expire_after: Duration,
    /// How many calls its agent may have waiting.
    pub most_waiting: u32,
    /// Its description, whole, so that it can be run from there.
    pub payload: Payload,
}

/// The store's answer to an opening or a parking. Only `Admitted` changed anything for this call.
#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// It is stored as asked.
    Admitted,
    /// An earlier call stands for it, by its key or by being identical and undelivered.
    Seen(Box<Call>),
    /// A grant that it counted on has ended.
    GrantLapsed,
    /// It does not fit a budget or a limit, or its key names another request.
    Refused(Refusal),
}

/// How an opened call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It ran to its end.
    Completed,
    /// It ran, and its caller left before the end of its stream.
    Abandoned,
    /// It is known to have failed, with this code.
    Failed(String),
    /// It failed with this code, for a cause that passes, so its key may run again.
    Retryable(String),
    /// It may have happened.
    Unknown,
    /// Its opening reached the disk after its caller was told that the store is unavailable.
    NotRun,
}

/// The outcome of an opened call.
#[derive(Clone, Debug)]
pub struct Closing {
    /// The call.
    pub call: CallId,
    /// How it ended.
    pub ending: Ending,
    /// What it really cost. In a unit that is not here, it is charged its hold.
    pub costs: Vec<Cost>,
    /// Its result or message.
    pub payload: Payload,
}

/// A call that will not run.
#[derive(Clone, Debug)]
pub struct Refused {
    /// The call.
    pub subject: Subject,
    /// Why.
    pub code: RefusalCode,
    /// The rule that decided.
    pub rule: Option<String>,
    /// The message, and the call's description.
    pub payload: Payload,
}

/// A person's answer to a parked call.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The call.
    pub call: CallId,
    /// The digest that they saw.
    pub digest: Digest,
    /// Who they are.
    pub person: String,
    /// How they were authenticated.
    pub authentication: Authentication,
    /// What proves that, for the record's payload.
    pub proof: Option<Value>,
    /// Yes or no.
    pub approve: bool,
    /// The asking rules that admit them.
    pub rules: Vec<String>,
    /// Their own words.
    pub reason: Option<String>,
    /// What to remember for later calls.
    pub remember: Vec<GrantTerms>,
}

/// A grant before the store has named it. See [`Grant`](crate::Grant) for the fields.
#[derive(Clone, Debug)]
#[expect(missing_docs)]
pub struct GrantTerms {
    pub rule: String,
    pub rule_hash: Digest,
    pub actions: Vec<Action>,
    pub pattern: String,
    pub expires_at: Option<Timestamp>,
    pub uses: Option<u32>,
}

/// What became of an unknown call.
#[derive(Clone, Debug)]
pub struct Resolution {
    /// The call.
    pub call: CallId,
    /// Who says so; nobody if the service itself checked.
    pub person: Option<String>,
    /// If so it is completed. If not it is failed, and its key may run again.
    pub happened: bool,
    /// The result or message that stands for its outcome.
    pub payload: Payload,
}

/// Part of a charge, given back to the window that it was made in.
#[derive(Clone, Debug)]
pub struct Credit {
    /// The call that was charged.
    pub call: CallId,
    /// How much.
    pub cost: Cost,
    /// Why.
    pub payload: Payload,
}

/// A question for a person.
#[derive(Clone, Debug)]
pub struct Asking {
    /// Whose it is.
    pub asker: Asker,
    /// How long it waits.
    pub expire_after: Duration,
    /// What is asked.
    pub payload: Payload,
}

/// The call that asks a question.
#[derive(Clone, Debug)]
pub enum Asker {
    /// A new call that is only the question, and that its answer completes.
    Itself {
        /// The call.
        subject: Box<Subject>,
        /// How many calls its agent may have waiting.
        most_waiting: u32,
    },
    /// A call that this instance has open, and that goes on with the answer.
    Open(CallId),
}

/// How an answer reached the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// The agent passed it on.
    Relayed,
    /// The agent's MCP client gave it.
    Elicitation,
    /// At the link that the agent was given.
    Link,
    /// At a person's own link.
    OwnLink,
    /// With a person's token.
    SignedIn,
}

/// The answer to a question.
#[derive(Clone, Debug)]
pub struct Answering {
    /// The call that asked.
    pub call: CallId,
    /// The `seq` of the record that asked.
    pub round: i64,
    /// How it came.
    pub channel: Channel,
    /// Who gave it, only if the host has proof. That is what makes it verified.
    pub person: Option<String>,
    /// What was answered.
    pub payload: Payload,
}

/// A record that belongs to no call.
#[derive(Clone, Debug)]
pub enum Note {
    /// An instance began to enforce the policy with this hash and this text.
    PolicyLoaded(Digest, Payload),
    /// This agent had this many more refusals with this code than were written one by one.
    RefusalsCounted(Arc<str>, RefusalCode, u32),
}

/// Why a change was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    /// There is no such call or grant.
    #[error("there is nothing with that id")]
    NotFound,
    /// It is no longer, or not yet, in a state that allows the change.
    #[error("{0}")]
    State(String),
}
