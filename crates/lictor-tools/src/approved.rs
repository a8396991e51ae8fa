//! Runs tool calls once they are approved, whether or not their agent is still there.
//!
//! The instance that parked a call comes first, then any that has the tool. The opening commit lets
//! exactly one of them through.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lictor_core::store::{CallFilter, Detail, StoreError};
use lictor_core::{Call, CallId, CallState, Refusal, RefusalCode};
use lictor_layers::Kernel;
use lictor_layers::parts::{Entry, Insides, ToolCall};
use lictor_policy::Caller;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::{Observer, Tools};

const AT_ONCE: usize = 256;
/// On a busy store every commit is a change, so the queue is read at most this often.
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
/// A call that could not open, for want of the store or a free slot, is tried again after this.
const RETRY: Duration = Duration::from_millis(500);

type InHand = Arc<Mutex<HashSet<CallId>>>;

/// Runs until the kernel drains. `current` gives the tools in force, and the agent of that name as
/// it is now configured.
pub async fn run_approved(kernel: Kernel, current: impl Fn(&str) -> (Tools, Option<Caller>)) {
    let (insides, in_hand) = (Insides(&kernel), InHand::default());
    let watching = async {
        loop {
            let head = insides.store().head();
            if let Err(error) = take_up(insides, &in_hand, &current).await {
                tracing::debug!(%error, "could not read the approved calls");
            }
            drop(timeout(RETRY, insides.store().changed(head)).await);
            sleep(BETWEEN_LOOKS).await;
        }
    };
    tokio::select! {
        biased;
        () = insides.draining() => {}
        () = watching => {}
    }
}

async fn take_up(
    insides: Insides<'_>,
    in_hand: &InHand,
    current: impl Fn(&str) -> (Tools, Option<Caller>),
) -> Result<(), StoreError> {
    let mut filter = CallFilter {
        state: Some(CallState::Approved),
        claimable: true,
        limit: 200,
        ..CallFilter::default()
    };
    loop {
        let page = insides.wait(insides.store().calls(filter.clone())).await?;
        for call in page.items {
            let (tools, agent) = current(&call.agent);
            let has_tool = call.tool.as_ref().is_some_and(|name| tools.find(name).is_some());
            let mut ids = in_hand.lock().unwrap_or_else(PoisonError::into_inner);
            if has_tool && ids.len() < AT_ONCE && ids.insert(call.id) {
                let in_hand = Arc::clone(in_hand);
                insides.spawn(async move {
                    if !run(&tools, call.id, agent).await {
                        sleep(RETRY).await;
                    }
                    in_hand.lock().unwrap_or_else(PoisonError::into_inner).remove(&call.id);
                });
            }
        }
        filter.after = page.next;
        if filter.after.is_none() {
            return Ok(());
        }
    }
}

/// Says whether the call has been dealt with.
async fn run(tools: &Tools, id: CallId, agent: Option<Caller>) -> bool {
    let insides = Insides(&tools.kernel);
    let Ok(Some(mut call)) = insides.wait(insides.store().call(id, Detail::Whole)).await else {
        return false;
    };
    let tool = call.tool.as_ref().and_then(|name| tools.find(name));
    let Some(tool) = tool.filter(|_| call.state == CallState::Approved) else { return true };

    let mut request = call.request.take().unwrap_or_default();
    let arguments = Arc::new(request.get_mut("arguments").map(Value::take).unwrap_or_default());
    let caller = caller_now(&call, &mut request, agent);
    let name = Some(tool.listing.name.as_str().into());
    let tool_call = ToolCall { name, arguments: Arc::clone(&arguments), progress: Arc::default() };
    let named = caller.clone().unwrap_or_else(|_| Caller::new(call.agent.as_str()));
    let entry = Entry::new(&tools.kernel, named, tool_call, None).resuming(call);
    let reply = match caller {
        Ok(_) => (tool.run)(entry, &arguments, Observer::default()).await,
        Err(refusal) => entry.refuse(refusal).await.into(),
    };
    !matches!(reply.refusal, Some(RefusalCode::StoreUnavailable | RefusalCode::RateLimited))
}

/// The caller as it was when the call parked, within the ceiling that its agent has today.
fn caller_now(call: &Call, request: &mut Value, agent: Option<Caller>) -> Result<Caller, Refusal> {
    let agent = agent.ok_or_else(|| {
        let message = format!("The agent {} is no longer configured.", call.agent);
        Refusal::new(RefusalCode::PermissionDenied, message)
    })?;
    let stored = request.get_mut("caller").map(Value::take).unwrap_or_default();
    let stored: Caller = serde_json::from_value(stored).map_err(|_| {
        Refusal::new(RefusalCode::ResourceChanged, "The stored call can no longer be read.")
    })?;
    Ok(stored.narrow(agent.ceiling()))
}
