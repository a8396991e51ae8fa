//! The rows that the books keep, and what they need of a database.

use lictor_core::journal::Record;
use lictor_core::store::{Connector, Item, Shelf, Subject};
use lictor_core::{
    Call, CallId, CallState, Decimal, Digest, Grant, GrantId, Hold, Timestamp, Unit,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Result;

/// A call, with what only the store needs to know of it.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Without its payloads, which stand once, in the journal.
    pub(crate) call: Call,
    /// Whether its key still names it.
    pub(crate) holds_key: bool,
    /// The instance that opened it, until that one has closed it.
    pub(crate) instance: Option<i64>,
    /// The instance that parked it last.
    pub(crate) parked_by: Option<i64>,
    pub(crate) request_seq: Option<i64>,
    pub(crate) bookings: Vec<Booking>,
}

impl Row {
    /// Whether an instance is running it, as far as the store knows.
    pub(super) fn is_open(&self) -> bool {
        self.instance.is_some()
            && matches!(self.call.state, CallState::Running | CallState::NeedsInput)
    }

    pub(super) fn new(subject: &Subject, now: Timestamp) -> Self {
        let call = Call {
            id: subject.id,
            parent_id: subject.parent_id,
            agent: subject.agent.to_string(),
            run: subject.run.as_deref().map(str::to_owned),
            mandates: subject.mandates.clone(),
            tool: subject.tool.as_deref().map(str::to_owned),
            action: subject.action.as_ref().map(|action| action.as_str().to_owned()),
            effect: subject.effect,
            state: CallState::Refused,
            code: None,
            rule: None,
            key: subject.key,
            fingerprint: subject.fingerprint,
            digest: subject.digest,
            undelivered: false,
            asks: Vec::new(),
            approvals: Vec::new(),
            created_at: now,
            updated_at: now,
            expires_at: None,
            request: None,
            outcome_seq: None,
            outcome: None,
        };
        let (holds_key, bookings) = (subject.key.is_some(), Vec::new());
        Self { call, holds_key, instance: None, parked_by: None, request_seq: None, bookings }
    }
}

/// One call's part in one account.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Booking {
    pub(crate) account: AccountKey,
    /// The most that it was expected to cost.
    pub(super) hold: Decimal,
    /// Whether it costs its hold, whatever its service reports.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_exact: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) warn_at: Option<Decimal>,
    /// What it adds to the account now.
    pub(super) sums: Sums,
}

/// One allowance in one window.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct AccountKey {
    pub(crate) budget: String,
    pub(crate) scope: String,
    pub(crate) unit: Unit,
    pub(crate) window: Option<(Timestamp, Timestamp)>,
}

impl AccountKey {
    /// The account that a hold comes from at this time.
    pub(crate) fn of(hold: &Hold, now: Timestamp) -> Self {
        Self {
            budget: hold.budget.clone(),
            scope: hold.scope.clone(),
            unit: hold.cost.unit.clone(),
            window: hold.window.map(|window| window.around(now)),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub(crate) spent: Decimal,
    pub(crate) held: Decimal,
}

/// The shelves, for reading.
pub(crate) trait Items {
    /// An item that has not expired by `now`.
    fn item(&self, shelf: Shelf, key: &str, now: Timestamp) -> Result<Option<Item>>;
}

/// A transaction that no other writer interleaves with.
pub(crate) trait Tables: Items {
    /// The last record's `seq` and hash, or zeros.
    fn head(&self) -> Result<(i64, Digest)>;
    fn append(
        &self,
        record: &Record<'_>,
        body: &str,
        hash: Digest,
        payload: Option<&str>,
    ) -> Result<()>;
    fn payload(&self, seq: i64) -> Result<Option<Value>>;
    /// Erases some payloads that are older than `before` and no longer needed. Gives how many.
    fn erase(&self, before: Timestamp) -> Result<u32>;

    fn row(&self, id: CallId) -> Result<Option<Row>>;
    fn row_with_key(&self, key: Digest) -> Result<Option<Row>>;
    /// The undelivered calls with this fingerprint, oldest first.
    fn undelivered(&self, fingerprint: Digest) -> Result<Vec<Row>>;
    /// Some of the waiting calls whose time is up.
    fn overdue(&self, now: Timestamp) -> Result<Vec<Row>>;
    fn running_on(&self, instance: i64) -> Result<Vec<Row>>;
    /// The waiting calls under this mandate or its descendants.
    fn waiting_under(&self, mandate: &str) -> Result<Vec<Row>>;
    fn count_waiting(&self, agent: &str) -> Result<u32>;
    /// Stores a call. It fails if the id is another call's.
    fn put_row(&self, row: &Row) -> Result<()>;

    fn account(&self, key: &AccountKey) -> Result<Sums>;
    fn put_account(&self, key: &AccountKey, sums: &Sums) -> Result<()>;
    fn add_spending(&self, hour: Timestamp, key: &AccountKey, amount: Decimal) -> Result<()>;

    fn put_item(&self, shelf: Shelf, item: &Item) -> Result<()>;
    fn drop_item(&self, shelf: Shelf, key: &str) -> Result<()>;
    /// Removes some of the items that have expired.
    fn drop_expired_items(&self, now: Timestamp) -> Result<()>;

    fn grant(&self, id: GrantId) -> Result<Option<Grant>>;
    fn put_grant(&self, grant: &Grant) -> Result<()>;
    fn drop_grant(&self, id: GrantId) -> Result<()>;

    fn put_connector(&self, connector: &Connector) -> Result<()>;
    /// Removes an agent's connector, and gives it.
    fn take_connector(&self, agent: &str) -> Result<Option<Connector>>;

    fn add_instance(&self, now: Timestamp) -> Result<i64>;
    fn drop_instance(&self, instance: i64) -> Result<()>;
    /// Writes something, to show that it can.
    fn touch(&self, now: Timestamp) -> Result<()>;
}
