//! Works out which open request each message from an upstream belongs to.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lictor_core::Secrets;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, GetMeta, RequestId};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::handler;
use super::line::{Event, Line};
use crate::setback::Setback;
use crate::{UpstreamSettings, lock};

/// What the requests, the transport and the supervisor of one connection share.
pub(crate) struct Switchboard {
    pub(super) name: String,
    pub(super) secrets: Secrets,
    pub(super) timeout: Duration,
    /// The lists should be read again.
    pub(crate) stale: Notify,
    /// New requests need a new connection. Open ones may still be answered.
    pub(crate) lost: CancellationToken,
    /// The greeting did not wait for the answer to `server/discover`.
    pub(super) hurried: CancellationToken,
    /// Nothing more will arrive.
    pub(super) ended: CancellationToken,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each open request by its id, with its progress token.
    lines: BTreeMap<i64, (Arc<Line>, Value)>,
    /// Until when the upstream may still speak of a call that this agent has given up.
    lingering: HashMap<String, Instant>,
    trouble: Option<String>,
    garbled_at: Option<Instant>,
}

/// A message that its transport is about to send.
pub(super) enum Departure {
    /// A request of ours, with its id.
    Tracked(i64, Arc<Line>),
    /// One of `rmcp`'s own.
    Untracked,
    /// Its sender has given up, so it must not leave.
    Withdrawn,
}

impl Switchboard {
    pub(super) fn new(settings: &UpstreamSettings, secrets: Secrets) -> Self {
        let (stale, lost, hurried, ended, state) = Default::default();
        let (name, timeout) = (settings.name.clone(), settings.timeout);
        Self { name, secrets, timeout, stale, lost, hurried, ended, state }
    }

    pub(super) fn depart(&self, message: &ClientJsonRpcMessage) -> Departure {
        let ClientJsonRpcMessage::Request(request) = message else { return Departure::Untracked };
        let line = request.request.extensions().get::<Arc<Line>>();
        let (Some(line), RequestId::Number(id)) = (line, &request.id) else {
            return Departure::Untracked;
        };
        let mut state = lock(&self.state);
        if !line.depart() {
            return Departure::Withdrawn;
        }
        let token = json!(request.request.get_meta().get_progress_token());
        state.lines.insert(*id, (Arc::clone(line), token));
        Departure::Tracked(*id, Arc::clone(line))
    }

    /// Forgets a request whose sender waits no longer. See [`Line::conclude`].
    pub(super) fn release(
        &self,
        line: &Arc<Line>,
        code: &'static str,
        why: String,
    ) -> Result<Value, Setback> {
        let mut state = lock(&self.state);
        state.lines.retain(|_, (open, _)| !Arc::ptr_eq(open, line));
        if let Some(agent) = line.agent.clone().filter(|_| line.is_awaited()) {
            state.lingering.insert(agent, Instant::now() + self.timeout);
        }
        line.conclude(code, why)
    }

    pub(super) fn line(&self, id: i64) -> Option<Arc<Line>> {
        lock(&self.state).lines.get(&id).map(|(line, _)| Arc::clone(line))
    }

    /// The id of the only open request, if there is just one.
    pub(super) fn only_open(&self) -> Option<i64> {
        let state = lock(&self.state);
        state.lines.keys().next().copied().filter(|_| state.lines.len() == 1)
    }

    pub(crate) fn has_calls(&self) -> bool {
        lock(&self.state).lines.values().any(|(line, _)| line.agent.is_some())
    }

    /// Deals with a message, and gives what `rmcp` is to see of it. `origin` is the request on
    /// whose own stream it came.
    pub(super) fn receive(&self, message: Value, origin: Option<i64>) -> Option<Value> {
        let Some(method) = message["method"].as_str() else { return Some(self.answer(message)) };
        if !message["id"].is_null() && method != "ping" {
            return Some(handler::wrap(message, self.addressee(origin)));
        }
        let params = || message["params"].clone();
        let (line, event) = match method {
            "notifications/progress" => {
                (self.tracking(&message["params"]), Event::Progress(params()))
            }
            "notifications/message" => {
                (self.addressee(origin).and_then(|id| self.line(id)), Event::Log(params()))
            }
            _ if method.ends_with("/list_changed") => {
                self.stale.notify_one();
                return None;
            }
            _ => return Some(message),
        };
        drop(line?.events.try_send(event));
        None
    }

    /// Ends a request with a setback, and gives the message that tells `rmcp` that it is over.
    pub(super) fn fail(&self, id: i64, setback: Setback) -> Value {
        let error = json!({"code": -32603, "message": setback.to_string()});
        if let Some(line) = self.line(id) {
            line.settle(Err(setback));
        }
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }

    fn answer(&self, mut message: Value) -> Value {
        let Some((id, line)) = id_of(&message["id"]).and_then(|id| Some((id, self.line(id)?)))
        else {
            message.get_mut("result").into_iter().for_each(crate::lenience::handshake);
            return message;
        };
        let is_error = message["error"]["code"].is_i64();
        match (message["result"].take(), is_error) {
            (Value::Null, true) => self.fail(id, Setback::Error(message["error"].take())),
            (result @ Value::Object(_), false) => {
                let shared = if line.lists_tools { result.clone() } else { json!({}) };
                line.settle(Ok(result));
                json!({"jsonrpc": "2.0", "id": id, "result": shared})
            }
            _ => self.fail(id, Setback::malformed("it is neither a result nor an error")),
        }
    }

    fn tracking(&self, progress: &Value) -> Option<Arc<Line>> {
        let state = lock(&self.state);
        let found = state.lines.values().find(|(_, token)| *token == progress["progressToken"]);
        found.map(|(line, _)| Arc::clone(line))
    }

    /// The call that a question or a log message is for. Such a message names no request, so off a
    /// request's own stream it has an addressee only if every call that it may concern is one
    /// agent's.
    fn addressee(&self, origin: Option<i64>) -> Option<i64> {
        if origin.is_some() {
            return origin;
        }
        let (mut state, now) = (lock(&self.state), Instant::now());
        state.lingering.retain(|_, until| *until > now);
        let calls = state.lines.iter().map(|(id, (line, _))| (*id, line));
        let calls = calls.filter(|(_, line)| line.agent.is_some() && line.is_awaited());
        let (id, chosen) = calls
            .clone()
            .max_by_key(|(id, line)| (!line.is_asking.load(Ordering::Relaxed), *id))?;
        let mut agents = calls.flat_map(|(_, line)| &line.agent).chain(state.lingering.keys());
        agents.all(|agent| Some(agent) == chosen.agent.as_ref()).then_some(id)
    }

    /// Notes output that is not JSON-RPC and belongs to no known request. True the first time.
    pub(super) fn note_garbage(&self) -> bool {
        lock(&self.state).garbled_at.replace(Instant::now()).is_none()
    }

    pub(super) fn is_garbled_since(&self, start: Instant) -> bool {
        lock(&self.state).garbled_at.is_some_and(|at| at >= start)
    }

    /// Has the supervisor open a new connection. The first reason is the one that is kept.
    pub(crate) fn lose(&self, why: impl Into<String>) {
        lock(&self.state).trouble.get_or_insert(why.into());
        self.lost.cancel();
    }

    /// As [`lose`](Self::lose), and no open request will be answered.
    pub(crate) fn hang_up(&self, why: impl Into<String>) {
        self.lose(why);
        self.ended.cancel();
    }

    /// Why the connection was lost, if it was.
    pub(crate) fn trouble(&self) -> Option<String> {
        lock(&self.state).trouble.clone()
    }
}

/// Some servers give a numeric id back as a string.
pub(super) fn id_of(id: &Value) -> Option<i64> {
    id.as_i64().or_else(|| id.as_str()?.parse().ok())
}
