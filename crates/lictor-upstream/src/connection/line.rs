//! One open request, as the transports and its sender both see it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::lock;
use crate::setback::Setback;

/// Notifications beyond this many unread ones are dropped.
const QUEUED_EVENTS: usize = 256;

/// What an upstream says about a request before it answers.
pub(super) enum Event {
    Progress(Value),
    Log(Value),
    /// A request of its own, as `{method, params}`, and the way back for the result.
    Question(Value, oneshot::Sender<Result<Value, String>>),
}

/// It rides in the request's extensions as far as the transport, which learns the request's id.
pub(super) struct Line {
    /// Whose call it is. The host's own requests are nobody's.
    pub(super) agent: Option<String>,
    /// Whether `rmcp` needs the result too: it derives headers from the tools' schemas.
    pub(super) lists_tools: bool,
    pub(super) events: mpsc::Sender<Event>,
    pub(super) is_asking: AtomicBool,
    pub(super) span: tracing::Span,
    stage: Mutex<Stage>,
}

enum Stage {
    Queued,
    Sent,
    Settled(Result<Value, Setback>),
    Over,
}

impl Line {
    pub(super) fn new(method: &str, agent: Option<&str>) -> (Arc<Self>, mpsc::Receiver<Event>) {
        let (events, heard) = mpsc::channel(QUEUED_EVENTS);
        let line = Self {
            agent: agent.map(str::to_owned),
            lists_tools: method == "tools/list",
            events,
            is_asking: AtomicBool::new(false),
            span: tracing::Span::current(),
            stage: Mutex::new(Stage::Queued),
        };
        (Arc::new(line), heard)
    }

    /// True once at most, and never after its sender was told that it had not left.
    pub(super) fn depart(&self) -> bool {
        let mut stage = lock(&self.stage);
        let may_leave = matches!(*stage, Stage::Queued);
        if may_leave {
            *stage = Stage::Sent;
        }
        may_leave
    }

    /// Only the first outcome counts.
    pub(super) fn settle(&self, outcome: Result<Value, Setback>) {
        let mut stage = lock(&self.stage);
        if matches!(*stage, Stage::Sent) {
            *stage = Stage::Settled(outcome);
        }
    }

    pub(super) fn is_awaited(&self) -> bool {
        matches!(*lock(&self.stage), Stage::Sent)
    }

    /// Its outcome if it has one, else the code and the words for why the waiting has ended.
    pub(super) fn conclude(&self, code: &'static str, why: String) -> Result<Value, Setback> {
        match std::mem::replace(&mut *lock(&self.stage), Stage::Over) {
            Stage::Settled(outcome) => outcome,
            Stage::Queued => Err(Setback::Unsent(format!("{why}; the call was not sent"))),
            Stage::Sent | Stage::Over => Err(Setback::unanswered(code, why)),
        }
    }
}
