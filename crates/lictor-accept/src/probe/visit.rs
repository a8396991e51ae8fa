//! All that one of the probe's scenarios has done and been told.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::line::Request;
use super::{FOLDER, Probe};
use crate::stage::answer::Answer;

/// Long enough that the host does not slow it down as a guess.
const UNKNOWN_TOKEN: &str = "lictor-accept-sends-this-token-to-see-it-refused";

#[derive(Default, cucumber::World)]
pub(crate) struct Visit {
    probe: Option<Arc<Probe>>,
    /// What its files' names and its keys start with.
    pub(super) mark: String,
    /// The id of each call that an agent has been told of, once, oldest first.
    calls: Vec<String>,
    pub(super) answer: Answer,
    /// The answers to the last calls that were sent at once.
    pub(super) batch: Vec<Answer>,
    /// By holder.
    pub(super) mandates: HashMap<String, Held>,
}

pub(super) struct Held {
    pub(super) id: String,
    pub(super) token: String,
}

impl Visit {
    pub(crate) fn new(probe: Arc<Probe>) -> Self {
        Self { mark: probe.unique(), probe: Some(probe), ..Self::default() }
    }

    pub(super) fn probe(&self) -> &Probe {
        self.probe.as_ref().expect("a visit is made with its probe")
    }

    pub(super) fn path(&self, name: &str) -> String {
        format!("{FOLDER}/{}-{name}", self.mark)
    }

    /// The latest call, or the "first call".
    pub(super) fn call(&self, which: &str) -> &str {
        let call = if which == "first call" { self.calls.first() } else { self.calls.last() };
        call.expect("no call has been made")
    }

    fn token(&self, who: &str) -> Option<&str> {
        match who {
            "nobody" => None,
            "mallory" => Some(UNKNOWN_TOKEN),
            "holder" | "delegate" => Some(&self.mandates.get(who).expect("no mandate").token),
            _ => Some(self.probe().tokens.get(who).expect("the probe has nobody of that name")),
        }
    }

    /// Sends a request, and follows a call that is still running.
    pub(super) async fn ask(&self, who: &str, request: Request) -> Answer {
        let (probe, token) = (self.probe(), self.token(who));
        let answer = async {
            let answer = probe.line.send(&token.into_iter().fold(request, Request::signed)).await?;
            probe.follow(token.unwrap_or_default(), answer).await
        };
        answer.await.unwrap_or_else(|why| panic!("{why}"))
    }

    /// Takes an answer as the latest.
    pub(super) fn hear(&mut self, answer: Answer) {
        let call = answer.call_id().filter(|id| !self.calls.iter().any(|known| known == id));
        self.calls.extend(call.map(str::to_owned));
        self.answer = answer;
    }

    pub(super) async fn send(&mut self, who: &str, request: Request) {
        let answer = self.ask(who, request).await;
        self.hear(answer);
    }

    pub(super) async fn records(&self, which: &str) -> Vec<Value> {
        self.probe().records(self.call(which)).await.unwrap_or_else(|why| panic!("{why}"))
    }
}

impl fmt::Debug for Visit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Visit").field(&self.mark).finish()
    }
}
