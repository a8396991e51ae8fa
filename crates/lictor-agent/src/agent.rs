//! Whatever takes a run's turns.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Drive, Halt};

/// Takes one turn at a time. The loop around it counts them, records them and has the work judged.
#[async_trait]
pub trait Agent: Send + Sync + 'static {
    /// Takes the turn that follows `conversation`. After a crash or a wait it is asked for the same
    /// turn again, so all that it does must go through `drive`.
    async fn take_turn(&self, drive: &Drive, conversation: &[Message]) -> Result<Move, Halt>;
}

/// One side's part of a conversation. The two alternate, and the host begins and ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// The task, or what came of a turn, with any steering.
    Host(String),
    /// What the agent said in a turn.
    Agent(String),
}

/// What came of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// What the agent said.
    pub said: String,
    /// What it is shown next.
    pub output: String,
    /// Its summary or answer, if it claims to be done. That proves nothing.
    pub claim: Option<Value>,
}
