//! Looks at stored calls, for their agent or for a person.

use std::time::Duration;

use lictor_core::store::{CallFilter, Conflict, Detail, Page, StoreError};
use lictor_core::{Call, CallId, CallState, Timestamp};
use lictor_layers::parts::Insides;
use serde::Serialize;

use crate::{LONGEST_WAIT, Question, Questions, Reply, Tools};

/// A call in a list. It holds nothing that retention erases.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "docs/api.md defines each field")]
pub struct CallSummary {
    pub call_id: CallId,
    pub parent_id: Option<CallId>,
    pub agent: String,
    pub tool: Option<String>,
    pub action: Option<String>,
    pub status: CallState,
    pub code: Option<String>,
    pub rule: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl From<Call> for CallSummary {
    fn from(call: Call) -> Self {
        let Call { parent_id, agent, tool, action, code, rule, created_at, updated_at, .. } = call;
        let (call_id, status) = (call.id, call.state);
        Self { call_id, parent_id, agent, tool, action, status, code, rule, created_at, updated_at }
    }
}

/// The stored calls. Wherever `agent` is given, any other agent's call does not exist.
#[derive(Clone, Copy)]
pub struct Calls<'a>(Insides<'a>, Questions<'a>);

impl<'a> Calls<'a> {
    pub(crate) fn new(tools: &'a Tools) -> Self {
        Self(Insides(&tools.kernel), tools.questions())
    }

    /// A call's reply, once it is over, asks something new, or `wait` has passed.
    pub async fn reply(
        self,
        id: CallId,
        agent: Option<&str>,
        wait: Duration,
    ) -> Result<Option<Reply>, StoreError> {
        let Some(call) = self.visible(id, agent).await? else { return Ok(None) };
        let known = call.outcome_seq;
        let call = self.0.until(call, wait.min(LONGEST_WAIT), |call| is_news(call, known)).await;
        // A person's look delivers nothing: the agent still does not know.
        Ok(Some(if agent.is_some() { self.deliver(call).await } else { self.present(call) }))
    }

    /// The same, for an agent that has not seen the question which the call may be asking now.
    pub(crate) async fn news(
        self,
        id: CallId,
        agent: &str,
        wait: Duration,
    ) -> Result<Option<Reply>, StoreError> {
        let Some(call) = self.visible(id, Some(agent)).await? else { return Ok(None) };
        let call = self.0.until(call, wait.min(LONGEST_WAIT), |call| is_news(call, None)).await;
        Ok(Some(self.deliver(call).await))
    }

    /// The reply, for the call's own agent.
    pub(crate) async fn deliver(self, call: Call) -> Reply {
        self.0.deliver(&call).await;
        self.present(call)
    }

    fn present(self, call: Call) -> Reply {
        match Question::of(&call) {
            Some(question) => Reply::asking(self.1.link(&question, None), question),
            None => Reply::new(call.id, self.0.result_of(call)),
        }
    }

    /// Takes back one of the agent's waiting calls, and gives its reply.
    pub async fn withdraw(
        self,
        id: CallId,
        agent: &str,
    ) -> Result<Result<Reply, Conflict>, StoreError> {
        if self.visible(id, Some(agent)).await?.is_none() {
            return Ok(Err(Conflict::NotFound));
        }
        let withdrawn = self.0.wait(self.0.store().withdraw(id)).await?;
        Ok(withdrawn.map(|call| self.present(call)))
    }

    /// A page of calls, newest first.
    pub async fn list(self, filter: CallFilter) -> Result<Page<CallSummary, CallId>, StoreError> {
        let filter = CallFilter { newest_first: true, detail: Detail::Bare, ..filter };
        let page = self.0.wait(self.0.store().calls(filter)).await?;
        Ok(Page::new(page.items.into_iter().map(CallSummary::from).collect(), page.next))
    }

    async fn visible(self, id: CallId, agent: Option<&str>) -> Result<Option<Call>, StoreError> {
        let call = self.0.wait(self.0.store().call(id, Detail::Outcome)).await?;
        let agent = agent.filter(|_| !lictor_core::sabotage::bypassed("own-calls"));
        Ok(call.filter(|call| agent.is_none_or(|agent| agent == call.agent)))
    }
}

fn is_news(call: &Call, known_question: Option<i64>) -> bool {
    call.state.is_over()
        || call.state == CallState::NeedsInput && call.outcome_seq != known_question
}
