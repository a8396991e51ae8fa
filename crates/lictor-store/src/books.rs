//! What each change does to the calls, grants, ledger and journal, inside one transaction.
//!
//! A change checks everything before it writes anything, so a refusal needs no rollback and many
//! changes can share a commit.

mod admission;
mod connectors;
mod decisions;
mod ledger;
mod outcomes;
mod questions;
mod shelves;
mod standing;
mod tables;
mod upkeep;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lictor_core::journal::{Kind, Payload, Record};
use lictor_core::store::{Note, StoreError};
use lictor_core::{Call, CallId, CallState, Decimal, Digest, Refusal, Timestamp, Window};

pub(crate) use self::standing::objection;
pub(crate) use self::tables::{AccountKey, Items, Row, Sums, Tables};

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// The books, open for one transaction.
pub(crate) struct Books<'a> {
    tables: &'a dyn Tables,
    store: &'a str,
    /// This handle's lease, if it has one.
    instance: Option<i64>,
    /// The leases that it had before, under which calls may still be running.
    lapsed: &'a [i64],
    now: Timestamp,
    head: (i64, Digest),
    /// Accounts as this transaction leaves them: a busy budget is written once a commit.
    accounts: HashMap<AccountKey, Sums>,
    /// What this transaction has added to each account's spending.
    spent: HashMap<AccountKey, Decimal>,
    /// The agents that this transaction has found not to be suspended.
    in_good_standing: HashSet<Arc<str>>,
}

impl<'a> Books<'a> {
    pub(crate) fn begin(
        tables: &'a dyn Tables,
        store: &'a str,
        instance: Option<i64>,
        now: Timestamp,
    ) -> Result<Self> {
        let (accounts, spent, in_good_standing) = Default::default();
        let head = tables.head()?;
        let lapsed = &[];
        Ok(Self { head, tables, store, instance, lapsed, now, accounts, spent, in_good_standing })
    }

    /// For a handle that outlived these leases.
    pub(crate) fn having_had(self, lapsed: &'a [i64]) -> Self {
        Self { lapsed, ..self }
    }

    pub(crate) fn instance(&self) -> Option<i64> {
        self.instance
    }

    /// Writes what was kept in memory, and gives the last `seq`.
    pub(crate) fn finish(self) -> Result<i64> {
        self.accounts.iter().try_for_each(|(key, sums)| self.tables.put_account(key, sums))?;
        let (hour, _) = Window::Hour.around(self.now);
        for (key, &amount) in self.spent.iter().filter(|(_, amount)| !amount.is_zero()) {
            self.tables.add_spending(hour, key, amount)?;
        }
        Ok(self.head.0)
    }

    pub(crate) fn note(&mut self, note: &Note) -> Result<()> {
        let (record, payload) = match note {
            Note::PolicyLoaded(hash, payload) => {
                let (kind, policy) = (Kind::PolicyLoaded, Some(*hash));
                (
                    Record { kind, policy, instance: self.instance, ..Record::default() },
                    Some(payload),
                )
            }
            Note::RefusalsCounted(agent, code, count) => {
                let (agent, code, count) = (Some(&**agent), Some(code.as_str()), Some(*count));
                (
                    Record { kind: Kind::RefusalsCounted, agent, code, count, ..Record::default() },
                    None,
                )
            }
        };
        self.append(record, payload).map(drop)
    }

    /// Adds a record to the chain, and gives its `seq`.
    fn append(&mut self, record: Record<'_>, payload: Option<&Payload>) -> Result<i64> {
        let (seq, prev) = (self.head.0 + 1, self.head.1);
        let mut record =
            Record { time: self.now, payload_hash: payload.map(Payload::hash), ..record };
        let (body, hash) = record.link(self.store, seq, prev);
        self.tables.append(&record, &body, hash, payload.map(Payload::text))?;
        self.head = (seq, hash);
        Ok(seq)
    }

    /// A call as it stands at this moment, which may be past its expiry.
    fn current(&mut self, id: CallId) -> Result<Option<Row>> {
        self.tables.row(id)?.map(|row| self.expire_if_due(row)).transpose()
    }

    fn save(&mut self, row: &mut Row, state: CallState) -> Result<()> {
        self.wake_run(&row.call, state)?;
        (row.call.state, row.call.updated_at) = (state, self.now);
        self.tables.put_row(row)
    }

    /// The call, with the payload of the record that ended it.
    fn with_outcome(&self, row: Row) -> Result<Call> {
        let outcome =
            row.call.outcome_seq.map(|seq| self.tables.payload(seq)).transpose()?.flatten();
        Ok(Call { outcome, ..row.call })
    }

    /// Ends a call that never opened. It gives back its holds, and a refusal uses up no key.
    fn turn_down(&mut self, row: &mut Row, refusal: &Refusal) -> Result<()> {
        let payload = Payload::seal(&serde_json::json!({"message": refusal.message}));
        self.end_unopened(row, refusal.code.as_str(), refusal.rule.as_deref(), None, &payload)
    }

    fn end_unopened(
        &mut self,
        row: &mut Row,
        code: &str,
        rule: Option<&str>,
        policy: Option<Digest>,
        payload: &Payload,
    ) -> Result<()> {
        self.release(row)?;
        let record = Record { code: Some(code), rule, policy, ..about(Kind::Refused, &row.call) };
        let seq = self.append(record, Some(payload))?;
        (row.call.outcome_seq, row.holds_key) = (Some(seq), false);
        row.request_seq.get_or_insert(seq);
        (row.call.code, row.call.rule) = (Some(code.to_owned()), rule.map(str::to_owned));
        self.save(row, CallState::Refused)
    }
}

/// The fields that every record about a call has.
fn about(kind: Kind, call: &Call) -> Record<'_> {
    Record {
        kind,
        call_id: Some(call.id),
        parent_id: call.parent_id,
        agent: Some(&call.agent),
        run: call.run.as_deref(),
        mandate: call.mandates.last().map(String::as_str),
        tool: call.tool.as_deref(),
        action: call.action.as_deref(),
        digest: Some(call.digest),
        ..Record::default()
    }
}
