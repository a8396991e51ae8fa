//! Takes a tool call to its reply, in time, whether or not its caller stays.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{ErrorKind, Refusal, RefusalCode};
use lictor_layers::parts::{Entry, Insides, Progress, ToolCall};
use lictor_policy::Caller;
use serde_json::Value;
use tokio::time::Instant;

use crate::attend::Attended;
use crate::{Observer, Reply, Status, Tools, own_calls};

/// The most that a caller can ask to wait.
pub const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Leaves time for one more commit, and the reply, within four seconds.
pub(crate) const USUAL_WAIT: Duration = Duration::from_millis(3500);

/// A tool call, as a door has read it.
#[derive(Debug)]
pub struct Invocation {
    /// Whose it is.
    pub caller: Caller,
    /// The tool's name, as it was given.
    pub tool: String,
    /// The arguments, or why the door could not read the call.
    pub arguments: Result<Value, Refusal>,
    /// Its idempotency key.
    pub key: Option<String>,
    /// How long to wait for it to be over, if the caller said.
    pub wait: Option<Duration>,
    /// The client, for progress and cancellation.
    pub observer: Observer,
}

impl Tools {
    /// Answers a call. If this future is dropped the call goes on, and an identical one joins it.
    pub async fn call(&self, invocation: Invocation) -> Reply {
        let Invocation { caller, tool: name, arguments, key, wait, observer } = invocation;
        let arrived = Instant::now();
        let tool = match (self.find(&name), &key) {
            (None, Some(key)) => self.find_for_retry(&name, &caller, key).await,
            (found, _) => found,
        };
        let is_known = tool.is_some() || own_calls::has(&name);
        let (arguments, unread) = match arguments {
            Ok(mut arguments) => {
                let fault = tool.as_ref().and_then(|tool| tool.prepare(&mut arguments).err());
                (Arc::new(arguments), fault)
            }
            Err(refusal) => (Arc::default(), Some(refusal)),
        };
        let longest = wait.max(tool.as_ref().and_then(|tool| tool.wait_in(&arguments)));
        let deadline = arrived + longest.unwrap_or(USUAL_WAIT).min(LONGEST_WAIT);
        let call = ToolCall {
            name: is_known.then(|| name.as_str().into()),
            arguments: Arc::clone(&arguments),
            progress: Arc::new(Progress::new(observer.presence.clone())),
        };
        let entry = Entry::new(&self.kernel, caller.clone(), call.clone(), key.as_deref());
        let own_id = entry.call_id();

        let tool = match (tool, unread) {
            _ if !is_known => return entry.refuse(self.unknown(&caller, &name)).await.into(),
            (_, Some(refusal)) => return entry.refuse(refusal).await.into(),
            (None, None) => {
                return own_calls::answer(self, entry, &caller, &name, &arguments).await;
            }
            (Some(tool), None) => tool,
        };
        // The place comes first, so that a retry either finds this call, or this call is too late.
        let place = Insides(&self.kernel).attend(caller.agent(), &call);
        if call.progress.is_hung_up() {
            drop(place);
            let why = "Its caller left before it began, and may have sent it again since.";
            return entry.refuse(Refusal::new(RefusalCode::Withdrawn, why)).await.into();
        }
        let running = (tool.run)(entry, &arguments, observer);
        drop(arguments);
        let attended = Attended::start(&self.kernel, place, call.progress, running, deadline);
        let Some(reply) = attended.reply().await else {
            let why = "The host failed while it handled this call.".to_owned();
            return Reply::new(own_id, Err(ErrorKind::OutcomeUnknown(why)));
        };

        // A person is slow, so a parked call is waited for only if its caller asked for that.
        let left = deadline.saturating_duration_since(Instant::now());
        if reply.is_over() || reply.status == Status::PendingApproval && wait.is_none() {
            return reply;
        }
        match self.calls().news(reply.call_id, &caller, left).await {
            Ok(Some(later)) => later.replayed(reply.call_id != own_id),
            _ => reply,
        }
    }
}
