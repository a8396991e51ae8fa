//! Edits to the shelves.

use lictor_core::journal::Record;
use lictor_core::store::{Edit, Event, Expected, Item, Shelf};
use lictor_core::{Call, CallState};

use super::{Books, Result};

impl Books<'_> {
    pub(crate) fn edit(&mut self, edits: &[Edit]) -> Result<bool> {
        for edit in edits {
            if !self.finds_what_it_expects(edit)? {
                return Ok(false);
            }
        }
        for edit in edits {
            match edit {
                Edit::Put(shelf, item, _) => self.tables.put_item(*shelf, item)?,
                Edit::Remove(shelf, key, _) => self.tables.drop_item(*shelf, key)?,
                Edit::Record(event) => self.record_event(event)?,
            }
        }
        Ok(true)
    }

    /// Wakes the run that may be suspended on this call, in the commit that ends the wait.
    pub(super) fn wake_run(&mut self, call: &Call, next: CallState) -> Result<()> {
        let waited = [CallState::Parked, CallState::NeedsInput, CallState::Unknown];
        let is_over = waited.contains(&call.state) && next != call.state;
        let Some(run) = call.run.as_deref().filter(|_| is_over) else { return Ok(()) };
        let Some(item) = self.tables.item(Shelf::RUNS, run, self.now)? else { return Ok(()) };
        let (due_at, expires_at) = (item.due_at.map(|_| self.now), item.expires_at);
        let woken = Item { due_at, expires_at, ..Item::new(item.key, item.value) };
        self.tables.put_item(Shelf::RUNS, &woken)
    }

    fn finds_what_it_expects(&self, edit: &Edit) -> Result<bool> {
        let (shelf, key, expected) = match edit {
            Edit::Put(shelf, item, expected) => (shelf, &item.key, expected),
            Edit::Remove(shelf, key, expected) => (shelf, key, expected),
            Edit::Record(_) => return Ok(true),
        };
        let version = match expected {
            Expected::Anything => return Ok(true),
            Expected::Nothing => None,
            Expected::Version(version) => Some(*version),
        };
        Ok(self.tables.item(*shelf, key, self.now)?.map(|item| item.version) == version)
    }

    fn record_event(&mut self, event: &Event) -> Result<()> {
        let record = Record {
            kind: event.kind,
            agent: event.agent.as_deref(),
            person: event.person.as_deref(),
            authentication: event.authentication,
            call_id: event.call_id,
            run: event.run.as_deref(),
            code: event.code.as_deref(),
            ..Record::default()
        };
        self.append(record, event.payload.as_ref()).map(drop)
    }
}
