//! A run, as people see it.

use lictor_core::{CallId, Decimal, Timestamp};
use lictor_model::Usage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::evaluator::Judgement;

/// One task, given to one agent, to be judged by one evaluator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// Its name. Later runs sort after earlier ones.
    pub id: String,
    /// Whose calls it makes.
    pub agent: String,
    /// The model that it uses.
    pub seat: String,
    /// What judges its work.
    pub evaluator: String,
    /// The foreign agent that does the work, if the host's own does not.
    pub program: Option<String>,
    /// What it was asked to do.
    pub task: String,
    /// What started it: `command`, `person:NAME` or `trigger:NAME`.
    pub origin: String,
    /// How far it has come.
    pub state: RunState,
    /// What it waits for, while it does.
    pub waiting: Option<Wait>,
    /// A short name for why it has stopped or failed.
    pub code: Option<String>,
    /// The cause of that, and where there is one, the fix.
    pub message: Option<String>,
    /// The evaluator's latest finding: `verdict`, `snapshot` and `reason`.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub judgement: Option<Judgement>,
    /// What the agent gave to `ctx.done`, once that is accepted.
    pub answer: Option<Value>,
    /// How many turns it has begun.
    pub turns: u32,
    /// What its model's replies have cost.
    pub cost: Spend,
    /// When it was started.
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    /// When it last changed.
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// It waits for its trigger's earlier runs to end.
    Queued,
    /// It is being driven, or is ready to be.
    Running,
    /// It is suspended, and will wake by itself.
    Waiting,
    /// A person has paused it.
    Paused,
    /// Something outside it is wrong, such as a spent budget. It can be resumed.
    Stopped,
    /// The evaluator could not run. It can be resumed.
    Unjudged,
    /// The evaluator accepted its work.
    Accepted,
    /// It ended without that.
    Failed,
    /// A person ended it.
    Cancelled,
}

impl RunState {
    /// Whether nothing can move it again.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Accepted | Self::Failed | Self::Cancelled)
    }

    /// Whether it goes on without being resumed.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }

    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
            Self::Unjudged => "unjudged",
            Self::Accepted => "accepted",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// What a suspended run waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    /// Its kind. Of several calls, that of the first.
    pub reason: WaitReason,
    /// The calls that a person must deal with.
    #[schemars(with = "Vec<String>")]
    pub calls: Vec<CallId>,
    /// When it tries again.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// The same in words.
    pub message: String,
}

/// The kinds of wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    /// A call is parked.
    Approval,
    /// A call has asked a question.
    Question,
    /// A call may or may not have happened, and an operator must say which.
    UnknownOutcome,
    /// The provider is busy, or a budget's window is spent.
    Quota,
    /// No whole reply came from the provider.
    Transport,
}

/// What a run's model replies have cost, by the provider's counts. The ledger is what binds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spend {
    /// How many replies there were.
    pub model_calls: u32,
    /// Tokens sent, cached ones too.
    pub input_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// Their price, if the seat has one.
    #[schemars(with = "Option<String>")]
    pub usd: Option<Decimal>,
}

impl Spend {
    /// Counts one reply.
    pub(crate) fn add(&mut self, usage: Usage, price: Option<Decimal>) {
        self.model_calls += 1;
        self.input_tokens += usage.total() - usage.output;
        self.output_tokens += usage.output;
        let total = [self.usd, price].into_iter().flatten().reduce(|a, b| a.saturating_add(b));
        self.usd = total.map(|usd| usd.normalize());
    }
}
