//! One notifier's notices, in the store that all processes share.
//!
//! A notice that is owed has a due time. Once it is settled, a mark with none stays under its key
//! until its deadline, so that queuing it again does nothing.

use jiff::SignedDuration;
use lictor_core::store::{Backend, Edit, Expected, Item, ItemFilter, Pending, Shelf, StoreError};
use lictor_core::{Digest, Timestamp};
use lictor_layers::parts::Insides;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::notice::{Notice, later};
use super::receiver::Receiver;
use crate::Host;

pub(super) const SHELF: Shelf = Shelf("outbox");
/// With this many owed, further news waits in the journal.
pub(super) const CAPACITY: usize = 1000;
/// How long past its deadline an unsent notice is kept, for a host to journal its failure.
const AFTERLIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(super) struct Outbox {
    pub(super) host: Host,
    pub(super) receiver: Receiver,
}

/// A notice that is owed, and how it has fared.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Parcel {
    pub(super) notice: Notice,
    pub(super) attempts: u32,
    /// Why the last attempt failed.
    pub(super) fault: Option<String>,
    /// When its backoff began, unless it is being sent or the receiver named the time.
    pub(super) resting_since: Option<Timestamp>,
}

/// A parcel as it lies in the store.
pub(super) struct Owed {
    pub(super) key: String,
    pub(super) version: i64,
    pub(super) due_at: Timestamp,
    pub(super) parcel: Parcel,
}

impl Outbox {
    pub(super) fn name(&self) -> &str {
        &self.receiver.config.name
    }

    pub(super) fn store(&self) -> &dyn Backend {
        Insides(&self.host.kernel).store()
    }

    pub(super) async fn wait<T>(&self, pending: Pending<T>) -> Result<T, StoreError> {
        Insides(&self.host.kernel).wait(pending).await
    }

    /// The `webhook-id` of the notice under this key.
    pub(super) fn id(&self, key: &str) -> String {
        format!("msg_{:.32}", Digest::of(format!("{}/{key}", self.store().id())))
    }

    pub(super) async fn owed(&self) -> Result<Vec<Owed>, StoreError> {
        let (prefix, due_by) = (format!("{}/", self.name()), Some(Timestamp::MAX));
        let limit = 2 * CAPACITY as u32;
        let filter = ItemFilter { prefix, due_by, limit, ..ItemFilter::on(SHELF) };
        let owed = |Item { key, version, value, due_at, .. }| {
            let parcel = serde_json::from_value(value).ok()?;
            Some(Owed { key, version, due_at: due_at?, parcel })
        };
        let page = self.wait(self.store().items(filter)).await?;
        Ok(page.items.into_iter().filter_map(owed).collect())
    }

    /// Adds the notices that are new, together with `also`. False if another process came first.
    pub(super) async fn add(
        &self,
        mut notices: Vec<Notice>,
        also: Option<Edit>,
    ) -> Result<bool, StoreError> {
        let (now, mut edits) = (self.store().now(), Vec::from_iter(also));
        notices.retain(|notice| notice.deadline > now);
        for notice in notices {
            let key = format!("{}/{}", self.name(), notice.name());
            if self.wait(self.store().item(SHELF, key.clone())).await?.is_none() {
                let parcel = Parcel { notice, attempts: 0, fault: None, resting_since: None };
                edits.push(Edit::Put(SHELF, parcel.item(&key, now), Expected::Nothing));
            }
        }
        Ok(edits.is_empty() || self.wait(self.store().edit(edits)).await?)
    }

    /// Stores the parcel as due at `time`. False if another process has touched it meanwhile.
    pub(super) async fn put_off(
        &self,
        owed: &mut Owed,
        time: Timestamp,
    ) -> Result<bool, StoreError> {
        let item = owed.parcel.item(&owed.key, time);
        let version = item.version;
        let edit = Edit::Put(SHELF, item, Expected::Version(owed.version));
        let is_ours = self.wait(self.store().edit(vec![edit])).await?;
        if is_ours {
            owed.version = version;
        }
        Ok(is_ours)
    }
}

impl Parcel {
    fn item(&self, key: &str, due_at: Timestamp) -> Item {
        let end = later(self.notice.deadline, AFTERLIFE);
        Item::new(key, json!(self)).due_at(due_at).expires_at(end)
    }
}

impl Owed {
    /// The edit that marks it as settled.
    pub(super) fn settled(&self, expected: Expected) -> Edit {
        let mark = Item::new(&self.key, Value::Null).expires_at(self.parcel.notice.deadline);
        Edit::Put(SHELF, mark, expected)
    }
}
