//! What the layers and doors ask a store to read.

use jiff::Timestamp;
use rust_decimal::Decimal;

use crate::journal::Kind;
use crate::{CallId, CallState, Unit};

/// Which of a call's payloads to read. A request can be megabytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Neither.
    #[default]
    Bare,
    /// The outcome.
    Outcome,
    /// The request and the outcome.
    Whole,
}

/// Which calls to list.
#[derive(Clone, Debug, Default)]
pub struct CallFilter {
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those under this mandate or its descendants.
    pub mandate: Option<String>,
    /// Only this run's.
    pub run: Option<String>,
    /// Only this call's children.
    pub parent: Option<CallId>,
    /// Only those in this state.
    pub state: Option<CallState>,
    /// Only those that this instance should run: it parked them, or the instance that did has died
    /// or has let a few seconds go by. Another may have loaded rules that would refuse them.
    pub claimable: bool,
    /// Only those that come after this one in the chosen order.
    pub after: Option<CallId>,
    /// The order; else oldest first.
    pub newest_first: bool,
    /// At most this many. A page is also cut once its payloads pass a few megabytes.
    pub limit: u32,
    /// Which payloads to read.
    pub detail: Detail,
}

/// Part of a list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Page<T, Cursor> {
    /// This part.
    pub items: Vec<T>,
    /// Where the next part starts, if there may be one.
    pub next: Option<Cursor>,
}

impl<T, Cursor> Page<T, Cursor> {
    #[doc(hidden)]
    pub fn new(items: Vec<T>, next: Option<Cursor>) -> Self {
        Self { items, next }
    }
}

/// Which records to read.
#[derive(Clone, Debug, Default)]
pub struct RecordFilter {
    /// Only those with a greater `seq`.
    pub after: i64,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only this call's.
    pub call: Option<CallId>,
}

/// A search of the journal. One page looks through a bounded stretch of it, so a page may be empty
/// and still have a `next`.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Only those that come after this `seq` in the chosen order.
    pub after: Option<i64>,
    /// The order; else oldest first.
    pub newest_first: bool,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only this call's.
    pub call: Option<CallId>,
    /// Only these kinds, if any are given. It is fast if none of them is routine.
    pub kinds: Vec<Kind>,
    /// Only those from this time on.
    pub since: Option<Timestamp>,
    /// Only those before this time.
    pub until: Option<Timestamp>,
    /// Only those whose JSON or payload holds this text, in either case of ASCII letters.
    pub text: Option<String>,
    /// At most this many, and no more than 1,000. A page is also cut at a few megabytes.
    pub limit: u32,
}

/// What one allowance was charged in one hour, less what it was credited then.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spending {
    /// The start of the hour.
    pub hour: Timestamp,
    /// The budget's id.
    pub budget: String,
    /// Whose allowance.
    pub scope: String,
    /// What is counted.
    pub unit: Unit,
    /// How much.
    pub amount: Decimal,
}

/// Which spending to list, in order of hour. The last 50,000 entries are given at most.
#[derive(Clone, Debug)]
pub struct SpendingFilter {
    /// The first hour.
    pub since: Timestamp,
    /// Only this budget's.
    pub budget: Option<String>,
}

/// One allowance in one window, as the ledger has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// The budget's id.
    pub budget: String,
    /// Whose allowance.
    pub scope: String,
    /// What is counted.
    pub unit: Unit,
    /// The window's start and end; none if it lasts for ever.
    pub window: Option<(Timestamp, Timestamp)>,
    /// What has been charged, less credits.
    pub spent: Decimal,
    /// What is set aside.
    pub held: Decimal,
}
