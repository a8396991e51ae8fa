//! Small durable values that are not calls, such as sign-ins and the outbox.
//!
//! Each lies under a key on a named shelf. Edits are all or nothing and can depend on what is there,
//! which is how several processes share work. The store does not scrub them.

use jiff::Timestamp;
use serde_json::Value;

use crate::journal::{Kind, Payload};
use crate::{Authentication, CallId, random};

/// One kind of item. Its name is part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shelf(pub &'static str);

impl Shelf {
    /// [`Mandate`](crate::Mandate)s by id. Only the books write here.
    pub const MANDATES: Self = Self("mandates");
    /// The agent loop's runs by id. When one of a run's calls stops waiting for a person, the books
    /// give its item a new version, and make it due now if it is to be due at all.
    pub const RUNS: Self = Self("runs");
    /// [`Suspension`](crate::Suspension)s by agent. Only the books write here.
    pub const SUSPENSIONS: Self = Self("suspensions");
    /// Revoked grants by id, and under the empty key an item that changes with each withdrawal of
    /// a permission. Only the books write here.
    pub const WITHDRAWALS: Self = Self("withdrawals");
}

/// A value on a shelf.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// Its name on its shelf.
    pub key: String,
    /// Differs after every write.
    pub version: i64,
    /// What it holds.
    pub value: Value,
    /// When it next needs attention.
    pub due_at: Option<Timestamp>,
    /// From when it is no longer there.
    pub expires_at: Option<Timestamp>,
}

impl Item {
    /// An item with a fresh version, which is never due and never expires.
    pub fn new(key: impl Into<String>, value: Value) -> Self {
        let version = i64::from_le_bytes(random());
        Self { key: key.into(), version, value, due_at: None, expires_at: None }
    }

    /// Sets when it next needs attention.
    #[must_use]
    pub fn due_at(self, time: Timestamp) -> Self {
        Self { due_at: Some(time), ..self }
    }

    /// Sets from when it is no longer there.
    #[must_use]
    pub fn expires_at(self, time: Timestamp) -> Self {
        Self { expires_at: Some(time), ..self }
    }
}

/// What must be under a key for an edit to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// Whatever is there.
    Anything,
    /// No item.
    Nothing,
    /// The item in this version.
    Version(i64),
}

/// One step of a change to the shelves.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Stores an item.
    Put(Shelf, Item, Expected),
    /// Removes the item with this key.
    Remove(Shelf, String, Expected),
    /// Writes a journal record.
    Record(Event),
}

/// A journal record that goes with an edit. See docs/journal.md for the fields.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs)]
pub struct Event {
    pub kind: Kind,
    pub agent: Option<String>,
    pub person: Option<String>,
    pub authentication: Option<Authentication>,
    pub call_id: Option<CallId>,
    pub run: Option<String>,
    pub code: Option<String>,
    /// Already scrubbed. It is erased with its call's payloads, and kept if there is no call.
    pub payload: Option<Payload>,
}

/// Which items to list. They come in order of key.
#[derive(Clone, Debug)]
pub struct ItemFilter {
    /// Their shelf.
    pub shelf: Shelf,
    /// Only those whose key starts so.
    pub prefix: String,
    /// Only those that come after this key in the chosen order.
    pub after: Option<String>,
    /// Only those that are due by this time.
    pub due_by: Option<Timestamp>,
    /// The order; else ascending.
    pub descending: bool,
    /// At most this many.
    pub limit: u32,
}

impl ItemFilter {
    /// The first hundred on a shelf.
    pub fn on(shelf: Shelf) -> Self {
        Self {
            shelf,
            prefix: String::new(),
            after: None,
            due_by: None,
            descending: false,
            limit: 100,
        }
    }
}
