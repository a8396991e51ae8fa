//! Fills an outbox: first with all that still waits for a person, then from the journal.

use std::collections::BTreeSet;

use lictor_core::journal::Kind;
use lictor_core::store::{CallFilter, Detail, Edit, Expected, Item, Search, Shelf, StoreError};
use lictor_core::{CallId, CallState};
use serde_json::Value;

use super::notice::Notice;
use super::outbox::Outbox;
use crate::config::Topic;

/// By notifier, the `seq` up to which its notices are queued.
const CURSORS: Shelf = Shelf("outbox cursors");
/// Followed whatever the notifier asks for, so that asking for more later brings no history.
const KINDS: [Kind; 4] = [Kind::Parked, Kind::Asked, Kind::Unknown, Kind::BudgetWarning];
const PAGE: u32 = 50;

pub(super) struct Intake {
    /// The last record that has been dealt with.
    pub(super) seq: i64,
    /// The states whose calls have yet to be looked through, and how far into the last of them.
    backlog: Vec<CallState>,
    after: Option<CallId>,
}

/// What a step came to.
pub(super) struct Progress {
    /// The outbox may have changed, at the hands of this process or another.
    pub(super) is_news: bool,
    pub(super) has_more: bool,
}

impl Intake {
    /// Goes on from the notifier's cursor. A new notifier starts at `head`.
    pub(super) async fn open(outbox: &Outbox, head: i64) -> Result<Self, StoreError> {
        let stored = outbox.wait(outbox.store().item(CURSORS, outbox.name().into())).await?;
        if stored.is_none() {
            outbox.add(Vec::new(), Some(cursor(outbox, head, Expected::Nothing))).await?;
        }
        let seq = stored.and_then(|item| item.value.as_i64()).unwrap_or(head);
        Ok(Self { seq, backlog: vec![CallState::NeedsInput, CallState::Parked], after: None })
    }

    /// Queues one page of news.
    pub(super) async fn step(&mut self, outbox: &Outbox) -> Result<Progress, StoreError> {
        match self.backlog.last() {
            Some(&state) => self.catch_up(outbox, state).await,
            None => self.follow(outbox).await,
        }
    }

    async fn catch_up(
        &mut self,
        outbox: &Outbox,
        state: CallState,
    ) -> Result<Progress, StoreError> {
        let (state, after) = (Some(state), self.after);
        let detail = Detail::Outcome;
        let filter = CallFilter { state, after, limit: PAGE, detail, ..CallFilter::default() };
        let page = outbox.wait(outbox.store().calls(filter)).await?;
        let notices = |call| Notice::all_for(call, &outbox.host, &outbox.receiver.config);
        let notices = Vec::from_iter(page.items.iter().flat_map(notices));
        if outbox.add(notices, None).await? {
            self.after = page.next;
            self.backlog.pop_if(|_| page.next.is_none());
        }
        Ok(Progress { is_news: true, has_more: true })
    }

    async fn follow(&mut self, outbox: &Outbox) -> Result<Progress, StoreError> {
        let (head, notifier) = (outbox.store().head(), &outbox.receiver.config);
        let (after, kinds) = (Some(self.seq), KINDS.to_vec());
        let search = Search { after, kinds, limit: PAGE, ..Search::default() };
        let page = outbox.wait(outbox.store().search(search)).await?;
        let last = page.items.last().map(|entry| entry.seq);
        let reached = page.next.unwrap_or(head.max(last.unwrap_or(self.seq)));

        let (mut notices, mut calls) = (Vec::new(), BTreeSet::<CallId>::new());
        for entry in &page.items {
            let record: Value = serde_json::from_str(&entry.body).unwrap_or_default();
            calls.extend(record["call_id"].as_str().and_then(|id| id.parse::<CallId>().ok()));
            if record["kind"] == "budget_warning" && notifier.topics.contains(&Topic::BudgetWarning)
            {
                notices.extend(Notice::of_warning(&record));
            }
        }
        for call in calls {
            if let Some(call) = outbox.wait(outbox.store().call(call, Detail::Outcome)).await? {
                notices.extend(Notice::all_for(&call, &outbox.host, notifier));
            }
        }
        // Routine records cost no write. A cursor that a slower process sets back does no harm.
        let moved = last.map(|_| cursor(outbox, reached, Expected::Anything));
        let is_stored = outbox.add(notices, moved).await?;
        if is_stored {
            self.seq = reached;
        }
        Ok(Progress { is_news: last.is_some(), has_more: !is_stored || page.next.is_some() })
    }
}

fn cursor(outbox: &Outbox, seq: i64, expected: Expected) -> Edit {
    Edit::Put(CURSORS, Item::new(outbox.name(), seq.into()), expected)
}
