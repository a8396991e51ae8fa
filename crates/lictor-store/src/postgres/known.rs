//! The rows that a transaction has read or written. Absence is known too.

use std::collections::{BTreeSet, HashMap, HashSet};

use lictor_core::store::{Item, Shelf, StoreError};
use lictor_core::{CallId, CallState, Digest, Grant, Timestamp};
use serde_json::Value;

use super::cells::{Cell, Columns, cells, transposed};
use super::rows::{self, select_calls, waiting};
use super::wants::{Place, Want};
use crate::Result;
use crate::books::{AccountKey, Items, Row, Sums};
use crate::layout::window;

#[derive(Default)]
pub(super) struct Known {
    pub(super) calls: HashMap<CallId, Option<Row>>,
    pub(super) keys: HashMap<Digest, Option<CallId>>,
    pub(super) twins: HashMap<Digest, BTreeSet<CallId>>,
    pub(super) waiting: HashMap<String, u32>,
    pub(super) accounts: HashMap<AccountKey, Sums>,
    /// Those that have expired too.
    pub(super) items: HashMap<Place, Option<Item>>,
    pub(super) grants: HashMap<i64, Option<Grant>>,
    pub(super) payloads: HashMap<i64, Option<Value>>,
}

/// Each takes one list for each column that it looks rows up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lookup {
    Calls,
    Keys,
    Twins,
    Waiting,
    Accounts,
    Items,
    Grants,
    Payloads,
}

impl Lookup {
    /// `OFFSET 0` holds the planner to one probe of an index for each row that is wanted.
    pub(super) fn sql(self) -> &'static str {
        match self {
            Self::Calls => select_calls!("WHERE id = ANY($1)"),
            Self::Keys => select_calls!("WHERE holds_key AND key = ANY($1)"),
            Self::Twins => select_calls!("WHERE undelivered AND fingerprint = ANY($1)"),
            Self::Waiting => concat!(
                "SELECT agent, count(*) FROM calls WHERE agent = ANY($1) AND ",
                waiting!(),
                " GROUP BY agent"
            ),
            Self::Accounts => {
                "SELECT found.* FROM unnest($1::int8[], $2::int8[], $3::text[], $4::text[],
                                            $5::text[]) AS wanted (a, b, c, d, e),
                 LATERAL (SELECT * FROM accounts WHERE window_end = a AND window_start = b
                          AND budget = c AND scope = d AND unit = e OFFSET 0) found"
            }
            Self::Items => {
                "SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted (a, b),
                 LATERAL (SELECT * FROM items WHERE shelf = a AND key = b OFFSET 0) found"
            }
            Self::Grants => "SELECT id, terms FROM grants WHERE id = ANY($1)",
            Self::Payloads => "SELECT seq, payload FROM journal WHERE seq = ANY($1)",
        }
    }
}

impl Known {
    pub(super) fn has(&self, want: &Want) -> bool {
        match want {
            Want::Call(id) => self.calls.contains_key(id),
            Want::Key(key) => self.keys.contains_key(key),
            Want::Twins(fingerprint) => self.twins.contains_key(fingerprint),
            Want::Waiting(agent) => self.waiting.contains_key(agent),
            Want::Account(key) => self.accounts.contains_key(key),
            Want::Item(place) => self.items.contains_key(place),
            Want::Grant(id) => self.grants.contains_key(id),
            Want::Payload(seq) => self.payloads.contains_key(seq),
        }
    }

    /// Notes each want as absent, and gives the lookups whose rows will say otherwise. If one of
    /// those fails, all this must be thrown away.
    pub(super) fn plan<'a>(
        &mut self,
        wants: impl IntoIterator<Item = &'a Want>,
    ) -> Vec<(Lookup, Vec<Cell>)> {
        let mut lookups: HashMap<Lookup, Vec<Vec<Cell>>> = HashMap::new();
        for want in wants {
            if !self.has(want) {
                let (lookup, row) = self.presume_absent(want.clone());
                lookups.entry(lookup).or_default().push(row);
            }
        }
        lookups.into_iter().map(|(lookup, rows)| (lookup, transposed(rows))).collect()
    }

    fn presume_absent(&mut self, want: Want) -> (Lookup, Vec<Cell>) {
        fn blank<K: Eq + std::hash::Hash, V: Default>(
            row: Vec<Cell>,
            map: &mut HashMap<K, V>,
            key: K,
        ) -> Vec<Cell> {
            map.insert(key, V::default());
            row
        }
        match want {
            Want::Call(id) => (Lookup::Calls, blank(cells![id], &mut self.calls, id)),
            Want::Key(key) => (Lookup::Keys, blank(cells![key], &mut self.keys, key)),
            Want::Twins(hash) => (Lookup::Twins, blank(cells![hash], &mut self.twins, hash)),
            Want::Waiting(who) => (Lookup::Waiting, blank(cells![&who], &mut self.waiting, who)),
            Want::Account(key) => {
                (Lookup::Accounts, blank(rows::of_account_key(&key), &mut self.accounts, key))
            }
            Want::Item(at) => (Lookup::Items, blank(cells![at.0, &at.1], &mut self.items, at)),
            Want::Grant(id) => (Lookup::Grants, blank(cells![id], &mut self.grants, id)),
            Want::Payload(seq) => (Lookup::Payloads, blank(cells![seq], &mut self.payloads, seq)),
        }
    }

    /// The database must have had all that the transaction has written.
    pub(super) fn absorb(&mut self, lookup: Lookup, found: &[tokio_postgres::Row]) -> Result<()> {
        let shelves: HashSet<_> = match lookup {
            Lookup::Items => self.items.keys().map(|(shelf, _)| *shelf).collect(),
            _ => HashSet::new(),
        };
        for row in found {
            match lookup {
                Lookup::Calls | Lookup::Keys | Lookup::Twins => self.note_call(rows::call(row)?),
                Lookup::Waiting => {
                    let count = u32::try_from(row.at::<i64>(1)?).unwrap_or(u32::MAX);
                    self.waiting.insert(row.at(0)?, count);
                }
                Lookup::Accounts => {
                    let (window, unit) = (window(row.at(1)?, row.at(0)?), row.named(4)?);
                    let key = AccountKey { window, budget: row.at(2)?, scope: row.at(3)?, unit };
                    self.accounts.insert(key, Sums { spent: row.named(5)?, held: row.named(6)? });
                }
                Lookup::Items => {
                    let (shelf, item) = (row.at::<String>(0)?, rows::item(row)?);
                    let shelf = shelves.get(shelf.as_str()).ok_or_else(unforeseen)?;
                    self.items.insert((shelf, item.key.clone()), Some(item));
                }
                Lookup::Grants => drop(self.grants.insert(row.at(0)?, row.json(1)?)),
                Lookup::Payloads => drop(self.payloads.insert(row.at(0)?, row.json(1)?)),
            }
        }
        Ok(())
    }

    pub(super) fn call(&self, id: CallId) -> Option<&Row> {
        self.calls.get(&id)?.as_ref()
    }

    /// Takes a change to a call that is known, or known to be absent.
    pub(super) fn change_call(&mut self, row: Row) {
        let waits =
            |row: &Row| row.call.state.is_waiting() || row.call.state == CallState::NeedsInput;
        let waited = self.call(row.call.id).is_some_and(waits);
        if let Some(count) = self.waiting.get_mut(&row.call.agent) {
            *count = count.saturating_add(waits(&row).into()).saturating_sub(waited.into());
        }
        self.note_call(row);
    }

    pub(super) fn note_call(&mut self, row: Row) {
        let id = row.call.id;
        match row.call.key {
            Some(key) if row.holds_key => drop(self.keys.insert(key, Some(id))),
            Some(key) => drop(self.keys.entry(key).and_modify(|holder| {
                holder.take_if(|holder| *holder == id);
            })),
            None => {}
        }
        if let Some(twins) = self.twins.get_mut(&row.call.fingerprint) {
            if row.call.undelivered {
                twins.insert(id)
            } else {
                twins.remove(&id)
            };
        }
        self.calls.insert(id, Some(row));
    }
}

impl Items for Known {
    fn item(&self, shelf: Shelf, key: &str, now: Timestamp) -> Result<Option<Item>> {
        let item = self.items.get(&(shelf.0, key.to_owned())).ok_or_else(unforeseen)?;
        let now = now.as_millisecond();
        let lasts = |item: &&Item| item.expires_at.is_none_or(|end| end.as_millisecond() > now);
        Ok(item.as_ref().filter(lasts).cloned())
    }
}

fn unforeseen() -> StoreError {
    StoreError::new("an item was used that had not been looked up")
}
