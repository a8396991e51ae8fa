//! How a run is kept: one item that says where it stands, and a log of its steps.

use std::collections::BTreeMap;

use lictor_core::journal::Kind;
use lictor_core::store::{Edit, Event, Expected, Item, ItemFilter, Shelf, StoreError};
use lictor_core::{Timestamp, later};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Run, RunError, RunState, Runs, Typed};

/// The run that each key names, by the key's hash. These never expire.
pub(super) const KEYS: Shelf = Shelf("run-keys");
/// Each step's outcome, under `RUN/POSITION`.
pub(crate) const STEPS: Shelf = Shelf("run-steps");

/// How often one change may lose to others before it gives up.
const MOST_TRIES: usize = 64;

/// A run, with what only its drivers need.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) run: Run,
    pub(crate) typed: Option<Typed>,
    pub(crate) attended: bool,
    /// The instance that drives it. No other may, while that one lives.
    pub(crate) driver: Option<i64>,
    /// Steering that no turn has taken yet.
    pub(crate) unheard: Vec<String>,
    /// How often its evaluator could not run.
    pub(crate) unjudged: u32,
}

impl Stored {
    pub(crate) fn from_item(item: Item) -> Result<Self, RunError> {
        decode(item.value)
    }

    /// Leaves behind whatever explained the state before. Always true.
    pub(crate) fn enter(&mut self, state: RunState) -> bool {
        let run = &mut self.run;
        (run.state, run.waiting, run.code, run.message) = (state, None, None, None);
        true
    }

    pub(crate) fn event(&self, kind: Kind) -> Event {
        let (agent, run) = (Some(self.run.agent.clone()), Some(self.run.id.clone()));
        Event { kind, agent, run, ..Event::default() }
    }

    /// When a serving host should look at it. The books bring that forward when a person decides.
    fn due_at(&self) -> Option<Timestamp> {
        let wait = self.run.waiting.as_ref();
        let never = || later(self.run.updated_at, std::time::Duration::from_hours(1_000_000));
        (self.run.state.is_active() && !self.attended)
            .then(|| wait.map_or(Timestamp::UNIX_EPOCH, |wait| wait.until.unwrap_or_else(never)))
    }
}

pub(crate) fn decode<T: DeserializeOwned>(value: Value) -> Result<T, RunError> {
    let unreadable = |error| StoreError::new(format!("a stored run cannot be read: {error}"));
    Ok(serde_json::from_value(value).map_err(unreadable)?)
}

impl Runs {
    /// The run, and the version of its item.
    pub(crate) async fn read(&self, id: &str) -> Result<(Stored, i64), RunError> {
        let insides = self.insides();
        let item = insides.wait(insides.store().item(Shelf::RUNS, id.to_owned())).await?;
        let item = item.ok_or(RunError::NotFound)?;
        let version = item.version;
        Ok((Stored::from_item(item)?, version))
    }

    /// Applies `change` to the run as it stands, in one commit with the edits that it gives.
    pub(crate) async fn change(
        &self,
        id: &str,
        mut change: impl FnMut(&mut Stored) -> Result<Vec<Edit>, RunError>,
    ) -> Result<Stored, RunError> {
        for _ in 0..MOST_TRIES {
            let (mut stored, version) = self.read(id).await?;
            let was_over = stored.run.state.is_over();
            let mut edits = change(&mut stored)?;
            if stored.run.state.is_over() && !was_over {
                let code = stored.run.code.as_deref().unwrap_or(stored.run.state.as_str());
                let code = Some(code.to_owned());
                edits.push(Edit::Record(Event { code, ..stored.event(Kind::RunEnded) }));
            }
            if self.commit(&mut stored, version, edits).await? {
                return Ok(stored);
            }
        }
        Err(StoreError::new("too many are changing this run at once").into())
    }

    /// Says whether the run was still at `version`.
    pub(crate) async fn commit(
        &self,
        stored: &mut Stored,
        version: i64,
        mut edits: Vec<Edit>,
    ) -> Result<bool, RunError> {
        stored.run.updated_at = self.insides().store().now();
        edits.push(self.put(stored, Expected::Version(version)));
        Ok(self.insides().wait(self.insides().store().edit(edits)).await?)
    }

    pub(crate) fn put(&self, stored: &Stored, expected: Expected) -> Edit {
        let item = Item {
            due_at: stored.due_at(),
            expires_at: stored.run.state.is_over().then(|| self.kept_until()),
            ..Item::new(&stored.run.id, json!(stored))
        };
        Edit::Put(Shelf::RUNS, item, expected)
    }

    pub(crate) fn kept_until(&self) -> Timestamp {
        later(self.insides().store().now(), self.services.limits().retain)
    }

    /// The run's recorded steps, by position.
    pub(crate) async fn steps(&self, id: &str) -> Result<BTreeMap<String, Value>, RunError> {
        let (insides, prefix, mut steps) = (self.insides(), format!("{id}/"), BTreeMap::new());
        let mut filter = ItemFilter { prefix: prefix.clone(), limit: 500, ..ItemFilter::on(STEPS) };
        loop {
            let page = insides.wait(insides.store().items(filter.clone())).await?;
            for item in page.items {
                steps.insert(item.key.trim_start_matches(&prefix).to_owned(), item.value);
            }
            filter.after = page.next;
            if filter.after.is_none() {
                return Ok(steps);
            }
        }
    }
}
