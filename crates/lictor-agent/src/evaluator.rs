//! What decides whether a run's work is done. The host chooses it, and the agent cannot.

use async_trait::async_trait;
use lictor_core::Digest;
use lictor_policy::Caller;
use serde::{Deserialize, Serialize};

/// Judges a snapshot of the workspace.
#[async_trait]
pub trait Evaluator: Send + Sync + 'static {
    /// Judges the work as it stands. It changes nothing in the workspace, so after a crash it can
    /// be asked again.
    async fn judge(&self, submission: &Submission) -> Judgement;
}

/// An agent's claim to have finished.
#[derive(Clone, Debug)]
pub struct Submission {
    /// The agent, in its run.
    pub caller: Caller,
    /// Names this claim among all, and is the same when the run is replayed.
    pub key: String,
    /// What the run was asked to do.
    pub task: String,
    /// What the agent says that it did. It proves nothing.
    pub summary: String,
}

/// What an evaluator found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// Whether the work is done.
    pub verdict: Verdict,
    /// The hash of the snapshot that was judged, if one could be taken.
    pub snapshot: Option<Digest>,
    /// Why, scrubbed and bounded. That of a rejection goes back to the model.
    pub reason: String,
}

/// Whether the work is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It is.
    Accepted,
    /// It is not.
    Rejected,
    /// The evaluator could not run, so nobody knows.
    Unjudged,
}
