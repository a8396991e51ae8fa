//! A trigger's item in the store: how far its schedule has come, and its runs in order.

use lictor_core::Timestamp;
use lictor_core::store::{Edit, Expected, Item, ItemFilter, Shelf};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Triggers;
use crate::runs::shelf::decode;
use crate::runs::{RunError, RunState};

const LINES: Shelf = Shelf("triggers");

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Line {
    #[serde(skip)]
    name: String,
    /// That of the item that this was read from.
    #[serde(skip)]
    version: Option<i64>,
    /// The schedule that a host last brought, in words.
    pub(super) schedule: Option<String>,
    /// Every fire up to here is dealt with. It never goes back, whatever the clock does.
    pub(super) reached: Option<Timestamp>,
    /// Its runs, oldest first. Some may have ended since.
    pub(super) runs: Vec<String>,
}

impl Line {
    fn from_item(item: Item) -> Result<Self, RunError> {
        Ok(Self { name: item.key, version: Some(item.version), ..decode(item.value)? })
    }
}

impl Triggers {
    /// Starts each queued run whose turn has come, also if its trigger is no longer configured.
    pub async fn release_queued(&self) -> Result<(), RunError> {
        let (insides, store) = (self.runs.insides(), self.runs.insides().store());
        let mut filter = ItemFilter { due_by: Some(store.now()), ..ItemFilter::on(LINES) };
        loop {
            let page = insides.wait(store.items(filter.clone())).await?;
            for item in page.items {
                self.advance(Line::from_item(item)?).await?;
            }
            filter.after = page.next;
            if filter.after.is_none() {
                return Ok(());
            }
        }
    }

    async fn advance(&self, mut line: Line) -> Result<(), RunError> {
        let before = line.runs.len();
        if self.trim(&mut line).await? == Some(RunState::Queued) {
            let release = self.runs.change(&line.runs[0], |stored| {
                if stored.run.state == RunState::Queued {
                    stored.enter(RunState::Running);
                }
                Ok(Vec::new())
            });
            release.await?;
        }
        if line.runs.len() < before {
            // Whoever wins over this has trimmed it too.
            self.commit(&line, Vec::new()).await?;
        }
        Ok(())
    }

    pub(super) async fn line(&self, name: &str) -> Result<Line, RunError> {
        let insides = self.runs.insides();
        match insides.wait(insides.store().item(LINES, name.to_owned())).await? {
            Some(item) => Line::from_item(item),
            None => Ok(Line { name: name.to_owned(), ..Line::default() }),
        }
    }

    /// Stores `line` with `edits`, unless another has changed it since it was read.
    pub(super) async fn commit(&self, line: &Line, mut edits: Vec<Edit>) -> Result<bool, RunError> {
        let due_at = (!line.runs.is_empty()).then_some(Timestamp::UNIX_EPOCH);
        let item = Item { due_at, ..Item::new(&line.name, json!(line)) };
        edits.push(Edit::Put(
            LINES,
            item,
            line.version.map_or(Expected::Nothing, Expected::Version),
        ));
        let insides = self.runs.insides();
        Ok(insides.wait(insides.store().edit(edits)).await?)
    }

    /// Drops the runs that have left the front of the line, and gives the state of the first one left.
    pub(super) async fn trim(&self, line: &mut Line) -> Result<Option<RunState>, RunError> {
        while let Some(first) = line.runs.first() {
            if let Some(state) = self.state_in_line(first).await? {
                return Ok(Some(state));
            }
            line.runs.remove(0);
        }
        Ok(None)
    }

    /// Drops every run that has left the line, which takes a read for each.
    pub(super) async fn sweep(&self, line: &mut Line) -> Result<(), RunError> {
        for run in std::mem::take(&mut line.runs) {
            if self.state_in_line(&run).await?.is_some() {
                line.runs.push(run);
            }
        }
        Ok(())
    }

    /// A run that is stopped or unjudged has left: one bad night must not end a nightly job.
    async fn state_in_line(&self, run: &str) -> Result<Option<RunState>, RunError> {
        let state = match self.runs.get(run).await {
            Err(RunError::NotFound) => return Ok(None),
            found => found?.state,
        };
        let stays = state.is_active() || matches!(state, RunState::Queued | RunState::Paused);
        Ok(stays.then_some(state))
    }
}
