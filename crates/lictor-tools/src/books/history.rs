//! One agent's calls, for a service whose business depends on what became of them.

use lictor_core::journal::Kind;
use lictor_core::store::{CallFilter, Detail, RecordFilter, Search, StoreError};
use lictor_core::{Call, CallId, CallState, EffectKind, ErrorKind, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::Books;

const MOST_FOUND: usize = 100;

type Result<T> = std::result::Result<T, StoreError>;

/// A call as it now stands. Once retention has erased its payloads, `arguments` and `facts` are null.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredCall {
    /// Its id.
    pub call_id: CallId,
    /// The tool, if it came through a door.
    pub tool: Option<String>,
    /// How far it has come.
    pub state: CallState,
    /// What was sent.
    pub arguments: Value,
    /// What the host worked out about it.
    pub facts: Value,
    /// Its result, or what stands in its place.
    pub outcome: std::result::Result<Value, ErrorKind>,
}

#[derive(Deserialize)]
struct Heading {
    call_id: Option<CallId>,
    effect: Option<EffectKind>,
    time: Timestamp,
}

impl Books {
    /// One of this agent's calls. Another's does not exist.
    pub async fn call(&self, agent: &str, id: CallId) -> Result<Option<StoredCall>> {
        let call = self.insides().wait(self.insides().store().call(id, Detail::Whole)).await?;
        Ok(call.filter(|call| call.agent == agent).map(|call| self.present(call)))
    }

    /// The agent's calls that wait for approval, have it, or are running.
    pub async fn unfinished(&self, agent: &str) -> Result<Vec<StoredCall>> {
        let mut found: Vec<StoredCall> = Vec::new();
        // In the order in which a call passes through them, so that none slips between two.
        for state in [CallState::Parked, CallState::Approved, CallState::Running].map(Some) {
            let (agent, detail) = (Some(agent.into()), Detail::Whole);
            let mut filter = CallFilter { agent, state, detail, limit: 200, ..Default::default() };
            loop {
                let page =
                    self.insides().wait(self.insides().store().calls(filter.clone())).await?;
                found.retain(|earlier| page.items.iter().all(|call| call.id != earlier.call_id));
                found.extend(page.items.into_iter().map(|call| self.present(call)));
                filter.after = page.next;
                if filter.after.is_none() {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// The agent's latest 100 effects and refused calls since that time whose arguments or facts
    /// hold `text`, newest first. It reads the journal back to `since`.
    pub async fn calls_about(
        &self,
        agent: &str,
        text: &str,
        since: Timestamp,
    ) -> Result<Vec<StoredCall>> {
        self.search(agent, text, since, vec![Kind::Parked, Kind::Opened, Kind::Refused]).await
    }

    /// As [`calls_about`](Self::calls_about), among those that ever waited for approval. These are
    /// indexed, so it stays fast.
    pub async fn parked_about(
        &self,
        agent: &str,
        text: &str,
        since: Timestamp,
    ) -> Result<Vec<StoredCall>> {
        self.search(agent, text, since, vec![Kind::Parked]).await
    }

    /// The journal's records of one of this agent's calls, as the agent's event stream has them:
    /// without their payloads.
    pub async fn journal(&self, agent: &str, call: CallId) -> Result<Vec<Value>> {
        let filter = RecordFilter { after: 0, agent: Some(agent.into()), call: Some(call) };
        let mut entries = self.insides().wait(self.insides().store().records(filter)).await?;
        entries.iter_mut().for_each(|entry| entry.payload = None);
        let lines = entries.iter().map(|entry| serde_json::from_str(&entry.line().to_string()));
        lines.map(|record| record.map_err(StoreError::new)).collect()
    }

    async fn search(
        &self,
        agent: &str,
        text: &str,
        since: Timestamp,
        kinds: Vec<Kind>,
    ) -> Result<Vec<StoredCall>> {
        let mut search = Search {
            agent: Some(agent.into()),
            text: Some(text.into()),
            since: Some(since),
            kinds,
            newest_first: true,
            limit: 200,
            ..Search::default()
        };
        let mut found: Vec<StoredCall> = Vec::new();
        loop {
            let (headings, next) = self.headings(search.clone()).await?;
            let effects = headings.iter().filter(|one| one.effect != Some(EffectKind::Read));
            for id in effects.filter_map(|one| one.call_id) {
                if found.len() < MOST_FOUND && found.iter().all(|call| call.call_id != id) {
                    found.extend(self.call(agent, id).await?);
                }
            }
            let Some(seq) = next.filter(|_| found.len() < MOST_FOUND) else { return Ok(found) };
            let reached = Search { after: Some(seq - 1), limit: 1, ..Search::default() };
            if self.headings(reached).await?.0.iter().any(|one| one.time < since) {
                return Ok(found);
            }
            search.after = next;
        }
    }

    async fn headings(&self, search: Search) -> Result<(Vec<Heading>, Option<i64>)> {
        let page = self.insides().wait(self.insides().store().search(search)).await?;
        let headings = page.items.iter().map(|entry| serde_json::from_str(&entry.body));
        Ok((headings.collect::<serde_json::Result<_>>().map_err(StoreError::new)?, page.next))
    }

    fn present(&self, mut call: Call) -> StoredCall {
        let mut request = call.request.take().unwrap_or_default();
        let mut take = |field| request.get_mut(field).map(Value::take).unwrap_or_default();
        StoredCall {
            call_id: call.id,
            tool: call.tool.clone(),
            state: call.state,
            arguments: take("arguments"),
            facts: take("facts"),
            outcome: self.insides().result_of(call),
        }
    }
}
