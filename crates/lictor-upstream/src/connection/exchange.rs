//! Sends one request, once, and attends to the upstream until it answers or time is up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use lictor_layers::Parent;
use lictor_tools::Observer;
use rmcp::RoleClient;
use rmcp::model::{ClientRequest, CustomRequest};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};

use super::line::{Event, Line};
use super::{Connection, Switchboard};
use crate::relay::questions;
use crate::setback::Setback;

/// Progress extends a request to this many times its timeout, and no further.
const TIMEOUTS_IN_ALL: u32 = 60;
const QUEUED_QUESTIONS: usize = 16;
const CANCEL_WAIT: Duration = Duration::from_secs(5);

/// The call for which a request is made.
#[derive(Clone, Copy)]
pub(crate) struct Audience<'a> {
    pub(crate) parent: &'a Parent,
    pub(crate) observer: &'a Observer,
}

/// Why the waiting ended, for use if the request has no outcome of its own.
type Ending = (&'static str, String);

struct Exchange<'a> {
    board: &'a Switchboard,
    line: Arc<Line>,
    audience: Option<Audience<'a>>,
    /// Nothing, while it waits for room in `rmcp`'s queue.
    handle: Option<RequestHandle<RoleClient>>,
}

impl Connection {
    /// The result of a request, as it came. The host's own requests have no audience.
    pub(crate) async fn request(
        &self,
        method: &str,
        params: Value,
        audience: Option<Audience<'_>>,
    ) -> Result<Value, Setback> {
        let busy = |_| Setback::undone("upstream_busy", "has too many calls open; try later");
        let _place = self.room.try_acquire().map_err(busy)?;
        let agent = audience.map(|audience| audience.parent.caller().agent());
        let (line, mut events) = Line::new(method, agent);
        let mut request = CustomRequest::new(method, Some(params));
        request.extensions.insert(Arc::clone(&line));
        let mut options = PeerRequestOptions::no_options();
        options.meta = (audience.filter(|_| self.is_stateless))
            .and_then(|audience| serde_json::from_value(meta(audience.observer)).ok());

        let mut exchange = Exchange { board: &self.board, line, audience, handle: None };
        let queued =
            self.peer.send_request_with_option(ClientRequest::CustomRequest(request), options);
        exchange.handle = timeout(self.timeout, queued).await.ok().and_then(Result::ok);
        let (code, why) = exchange.attend(&mut events).await;
        // What it said just before its answer is still part of the call.
        while let Ok(event) = events.try_recv() {
            exchange.pass_on(event);
        }
        exchange.finish(code, why)
    }
}

fn meta(observer: &Observer) -> Value {
    let capabilities = questions::capabilities(&observer.client);
    let mut meta = json!({"io.modelcontextprotocol/clientCapabilities": capabilities});
    if observer.notify.is_some() {
        meta["io.modelcontextprotocol/logLevel"] = "debug".into();
    }
    meta
}

impl<'a> Exchange<'a> {
    async fn attend(&mut self, events: &mut mpsc::Receiver<Event>) -> Ending {
        let (board, started) = (self.board, Instant::now());
        let cancel = self.audience.map(|audience| audience.observer.cancel.clone());
        let cancel = cancel.unwrap_or_default();
        let (mut quiet_left, mut all_left) = (board.timeout, board.timeout * TIMEOUTS_IN_ALL);
        let mut questions = VecDeque::new();
        let mut asking: Option<BoxFuture<'a, ()>> = None;
        loop {
            asking = asking.or_else(|| questions.pop_front());
            let (is_asking, turn) = (asking.is_some(), Instant::now());
            self.line.is_asking.store(is_asking, Ordering::Relaxed);
            let Some(handle) = &mut self.handle else { return self.broken() };
            let event = tokio::select! {
                biased;
                _ = &mut handle.rx => return self.broken(),
                () = board.ended.cancelled() => return self.broken(),
                () = cancel.cancelled() => return ("cancelled", "was told to cancel the call".into()),
                () = sleep(quiet_left.min(all_left)), if !is_asking => {
                    return self.late(started, all_left < quiet_left);
                }
                Some(()) = OptionFuture::from(asking.as_mut()) => None,
                Some(event) = events.recv() => Some(event),
            };
            if !is_asking {
                all_left = all_left.saturating_sub(turn.elapsed());
                quiet_left = quiet_left.saturating_sub(turn.elapsed());
            }
            // A log message may be about another call, so it is no sign that this one is alive.
            if !matches!(event, Some(Event::Log(_))) {
                quiet_left = board.timeout;
            }
            // A flood of messages would keep the timer above from ever firing.
            if quiet_left.min(all_left).is_zero() {
                return self.late(started, all_left < quiet_left);
            }
            match event.map(|event| self.pass_on(event)) {
                None => asking = None,
                Some(question) => {
                    questions.extend(question.filter(|_| questions.len() < QUEUED_QUESTIONS))
                }
            }
        }
    }

    /// Tells the caller of a notification. For a question, gives the work of having it answered.
    fn pass_on(&self, event: Event) -> Option<BoxFuture<'a, ()>> {
        let (audience, secrets) = (self.audience?, &self.board.secrets);
        let (method, mut params) = match event {
            Event::Progress(params) => ("notifications/progress", params),
            Event::Log(params) => ("notifications/message", params),
            Event::Question(question, mut answer) => {
                return Some(Box::pin(async move {
                    tokio::select! {
                        biased;
                        () = answer.closed() => {}
                        result = questions::ask_one(audience, question, secrets) => drop(answer.send(result)),
                    }
                }));
            }
        };
        params.as_object_mut()?.remove("progressToken");
        secrets.scrubber().json(&mut params);
        audience.observer.notify.as_ref()?(method, params);
        None
    }

    fn broken(&self) -> Ending {
        let why = self.board.trouble().unwrap_or_else(|| "closed its stream".into());
        ("upstream_interrupted", format!("{why} before it answered"))
    }

    fn late(&self, started: Instant, is_overall: bool) -> Ending {
        if self.audience.is_some() {
            // Listing shows whether it is this call that hangs, or the whole upstream.
            self.board.stale.notify_one();
        }
        let limit = self.board.timeout;
        let why = if is_overall {
            format!("reported progress for {:?} and never answered", limit * TIMEOUTS_IN_ALL)
        } else if self.board.is_garbled_since(started) {
            format!("sent malformed JSON-RPC, and no answer within {limit:?}")
        } else {
            format!("gave no answer within {limit:?}")
        };
        ("timeout", why)
    }

    fn finish(&mut self, code: &'static str, why: String) -> Result<Value, Setback> {
        let outcome = self.board.release(&self.line, code, why);
        let is_unanswered = matches!(outcome, Err(Setback::Unanswered { .. } | Setback::Unsent(_)));
        if let Some(handle) = self.handle.take().filter(|_| is_unanswered)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime
                .spawn(async move { timeout(CANCEL_WAIT, handle.cancel(Some(code.into()))).await });
        }
        outcome
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        drop(self.finish("cancelled", String::new()));
    }
}
