//! A call as one person sees it: what it would do, why it waits, and what they can do about it.

mod card;
mod controls;
mod decision;
mod diff;
mod files;
mod pattern;
mod preview;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use lictor_core::store::Detail;
use lictor_core::{Ask, Call, CallId, Capability, Person};
use lictor_layers::parts::Insides;
use serde::Deserialize;
use serde_json::Value;

pub(super) use self::card::{Place, card, state, state_of};
pub(super) use self::decision::{Progress, decide};
use super::Fault;
use super::gate::Arrival;
use crate::text::visible;

pub(super) struct Case {
    pub(super) call: Call,
    /// The open asks that this person may answer and has not.
    mine: Vec<Ask>,
}

impl Case {
    pub(super) fn new(arrival: &Arrival, person: &Person, call: Call) -> Self {
        let policy = Insides(&arrival.host.kernel).policy();
        Self { mine: policy.asks_left_to(person, &call, arrival.store().now()), call }
    }

    pub(super) async fn read(arrival: &Arrival, person: &Person, id: &str) -> Result<Self, Fault> {
        let id: CallId = id.parse().map_err(|_| Fault::not_found())?;
        let call = arrival.wait(arrival.store().call(id, Detail::Whole)).await?;
        Ok(Self::new(arrival, person, call.ok_or_else(Fault::not_found)?))
    }

    pub(super) fn is_mine_to_decide(&self) -> bool {
        !self.mine.is_empty()
    }

    /// An approval that answers no rule was set aside when the call parked again.
    pub(super) fn is_approved_by(&self, person: &Person) -> bool {
        self.call.approvals.iter().any(|yes| yes.person == person.name() && !yes.rules.is_empty())
    }

    /// All the arguments as plain text, for what is too large for a page.
    pub(super) fn whole_arguments(&self) -> Response {
        let json = format!("{:#}", self.part("arguments"));
        let lines: String = json.lines().map(|line| visible(line) + "\n").collect();
        ([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], lines).into_response()
    }

    fn needs_passkey(&self) -> bool {
        self.mine.iter().any(|ask| ask.passkey)
    }

    /// A field of the request. A call that was refused at once has it in its refusal.
    fn part(&self, name: &str) -> &Value {
        let payloads = [&self.call.request, &self.call.outcome].into_iter().flatten();
        payloads.filter_map(|payload| payload.get(name)).next().unwrap_or(&Value::Null)
    }

    fn capabilities(&self) -> Vec<Capability> {
        Vec::deserialize(self.part("capabilities")).unwrap_or_default()
    }
}
