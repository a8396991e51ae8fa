//! A call's changes to a team's own records, and what must follow from them in the ledger.
//!
//! The changes are stored together with a receipt that names the call. So after a crash the receipt
//! tells whether the call happened, and what it still owes.

use lictor_core::store::{Edit, Expected, Item, Shelf};
use lictor_core::{BoxError, CallId, Decimal, Failure, Unit};
use lictor_layers::Parent;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Books, LONGEST_KEY, RECORDS, Record, is_key};

pub(super) const RECEIPTS: Shelf = Shelf("receipts");
const LARGEST_RECORD: usize = 1 << 20;

/// Changes that one open call makes, all or none. A call commits one at most.
#[derive(Debug)]
#[must_use = "nothing changes until it is committed"]
pub struct Transaction<'a> {
    books: &'a Books,
    call: CallId,
    edits: Vec<Edit>,
    dues: Vec<Due>,
    fault: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The instance that is seeing to its dues.
    pub(super) instance: Option<i64>,
    pub(super) result: Value,
    pub(super) dues: Vec<Due>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Due {
    Credit { call: CallId, unit: Unit, amount: Decimal, reason: String },
    Withdrawal(CallId),
}

impl Books {
    /// Begins the changes of this open call.
    pub fn transaction(&self, call: &Parent) -> Transaction<'_> {
        let (edits, dues) = (Vec::new(), Vec::new());
        Transaction { books: self, call: call.call_id(), edits, dues, fault: None }
    }
}

impl Transaction<'_> {
    /// Adds a record, where there must be none. A key has up to 512 bytes, and a value 1 MiB of
    /// JSON. Records are neither scrubbed nor erased.
    pub fn insert(self, key: impl Into<String>, value: &impl Serialize) -> Self {
        self.put(key.into(), value, Expected::Nothing)
    }

    /// Stores a record's new value. Nothing else may have changed it since it was read.
    pub fn update<T: Serialize>(self, record: &Record<T>) -> Self {
        self.put(record.key.clone(), &record.value, Expected::Version(record.version))
    }

    /// Removes a record. Nothing else may have changed it since it was read.
    pub fn remove<T>(mut self, Record { key, version, .. }: &Record<T>) -> Self {
        self.edits.push(Edit::Remove(RECORDS, key.clone(), Expected::Version(*version)));
        self
    }

    /// Gives back part of what an earlier call was charged, exactly once.
    pub fn credit(mut self, call: CallId, unit: Unit, amount: Decimal, reason: &str) -> Self {
        if amount < Decimal::ZERO {
            self.fault = Some("a credit cannot be negative".into());
        } else if !amount.is_zero() {
            self.dues.push(Due::Credit { call, unit, amount, reason: reason.into() });
        }
        self
    }

    /// Takes back a call or a question if it still waits for a person, which frees its hold.
    pub fn withdraw(mut self, call: CallId) -> Self {
        self.dues.push(Due::Withdrawal(call));
        self
    }

    /// Makes the changes. `result` is the call's own, and is what it is given if the host stops
    /// before it has closed. Return any error from the service as it is: a record that has changed
    /// meanwhile is the [`Failure`] `conflict`, and anything else is for the host to look into.
    pub fn commit<R: Serialize>(
        self,
        result: &R,
    ) -> impl Future<Output = Result<(), BoxError>> + Send + use<R> {
        let Self { books, call, mut edits, dues, fault } = self;
        let (books, result) = (books.clone(), serde_json::to_value(result));
        async move {
            let unfit = |why| Failure::new("not_stored", format!("Nothing was stored: {why}."));
            let mut result = result.map_err(|why| unfit(why.to_string()))?;
            fault.map_or(Ok(()), |why| Err(unfit(why)))?;
            let insides = books.insides();
            insides.0.secrets().scrubber().json(&mut result);
            let receipt = Receipt { instance: insides.store().instance(), result, dues };
            let item = Item::new(call.to_string(), json!(receipt));
            edits.push(Edit::Put(RECEIPTS, item, Expected::Nothing));
            if !insides.wait(insides.store().edit(edits)).await? {
                let why = "Another call changed the same record first. Look again, then retry.";
                return Err(Failure::new("conflict", why).retryable().into());
            }
            Ok(books.pay(call, &receipt.dues).await?)
        }
    }

    fn put(mut self, key: String, value: &impl Serialize, expected: Expected) -> Self {
        match serde_json::to_value(value) {
            _ if key.is_empty() || !is_key(&key) => {
                self.fault = Some(format!("a key has 1 to {LONGEST_KEY} printable bytes"));
            }
            Ok(value) if value.to_string().len() > LARGEST_RECORD => {
                self.fault = Some(format!("the record {key:?} is over 1 MiB"));
            }
            Ok(value) => self.edits.push(Edit::Put(RECORDS, Item::new(key, value), expected)),
            Err(why) => self.fault = Some(format!("the record {key:?} is not JSON: {why}")),
        }
        self
    }
}
