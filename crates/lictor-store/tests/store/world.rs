//! One store, a clock that tests move, and the hosts that share them.

use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::journal::{Entry, Verified, Verifier};
use lictor_core::store::{
    self, Admission, Backend, Detail, Ending, Opening, Parking, RecordFilter, Store, Subject,
};
use lictor_core::{Call, CallId, Clock, Decimal, Timestamp, later};
use serde_json::Value;

use crate::changes::{closing, opening, parking, yes};

/// Where one empty store is kept. A new kind of store implements this to run the contract.
pub(crate) trait Site: Send + Sync {
    /// Another handle onto the store, as another process would have.
    fn connect(&self, clock: Arc<dyn Clock>) -> BoxFuture<'_, Store>;
    /// Ends an instance's lease. Its handle goes on working, like one wrongly taken for dead.
    fn end_lease(&self, instance: u64) -> BoxFuture<'_, ()>;
}

struct SetClock(Mutex<Timestamp>);

impl Clock for SetClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}

pub(crate) struct World {
    site: Box<dyn Site>,
    clock: Arc<SetClock>,
}

impl World {
    pub(crate) fn new(site: impl Site + 'static) -> Self {
        let clock = SetClock(Mutex::new("2030-05-06T12:00:00Z".parse().unwrap()));
        Self { site: Box::new(site), clock: Arc::new(clock) }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub(crate) fn pass(&self, time: Duration) {
        let then = later(self.now(), time);
        *self.clock.0.lock().unwrap() = then;
    }

    /// A handle without a lease, as an administrative command has.
    pub(crate) async fn visitor(&self) -> Host {
        Host { store: store::backend(&self.site.connect(self.clock.clone()).await), instance: 0 }
    }

    pub(crate) async fn host(&self) -> Host {
        let visitor = self.visitor().await;
        Host { instance: visitor.enlist().await.unwrap(), ..visitor }
    }

    pub(crate) async fn end_lease(&self, host: &Host) {
        self.site.end_lease(host.instance).await;
    }
}

/// A handle, with the steps and looks that most tests need.
#[derive(Clone)]
pub(crate) struct Host {
    store: Arc<dyn Backend>,
    pub(crate) instance: u64,
}

impl Deref for Host {
    type Target = dyn Backend;

    fn deref(&self) -> &Self::Target {
        &*self.store
    }
}

impl Host {
    pub(crate) async fn opens(&self, opening: Opening) -> CallId {
        let id = opening.subject.id;
        assert_eq!(self.open(opening).await, Ok(Admission::Admitted));
        id
    }

    pub(crate) async fn parks(&self, parking: Parking) -> CallId {
        let id = parking.subject.id;
        assert_eq!(self.park(parking).await, Ok(Admission::Admitted));
        id
    }

    pub(crate) async fn ends(&self, call: CallId, ending: Ending) {
        self.close(closing(call, ending)).await.unwrap();
    }

    pub(crate) async fn runs(&self, subject: &Subject, ending: Ending) -> CallId {
        self.ends(self.opens(opening(subject)).await, ending).await;
        subject.id
    }

    /// Parks and approves a call, and gives the subject that carries it on.
    pub(crate) async fn approved(&self, subject: &Subject) -> Subject {
        self.parks(parking(subject)).await;
        self.decide(yes(subject)).await.unwrap().unwrap();
        Subject { resumed: true, ..subject.clone() }
    }

    /// The earlier call that stands for this opening.
    pub(crate) async fn sees(&self, opening: Opening) -> Call {
        match self.open(opening).await.unwrap() {
            Admission::Seen(call) => *call,
            other => panic!("no earlier call was seen: {other:?}"),
        }
    }

    pub(crate) async fn stored(&self, call: CallId) -> Call {
        self.call(call, Detail::Whole).await.unwrap().unwrap()
    }

    /// What is spent and held of a budget in its current window.
    pub(crate) async fn balance(&self, budget: &str) -> (i64, i64) {
        let whole = |amount: Decimal| i64::try_from(amount).unwrap();
        let accounts = self.accounts().await.unwrap();
        let account = accounts.iter().find(|account| account.budget == budget);
        account.map_or((0, 0), |account| (whole(account.spent), whole(account.held)))
    }

    pub(crate) async fn entries(&self, mut filter: RecordFilter) -> Vec<Entry> {
        let mut all = Vec::new();
        loop {
            let page = self.records(filter.clone()).await.unwrap();
            let Some(last) = page.last() else { return all };
            filter.after = last.seq;
            all.extend(page);
        }
    }

    pub(crate) async fn records_of(&self, call: CallId) -> Vec<Value> {
        let entries = self.entries(RecordFilter { call: Some(call), ..Default::default() }).await;
        entries.iter().map(|entry| serde_json::from_str(&entry.body).unwrap()).collect()
    }

    pub(crate) async fn last_record(&self, call: CallId) -> Value {
        self.records_of(call).await.pop().unwrap()
    }

    /// The kinds of a call's records, in order, with a space between them.
    pub(crate) async fn history(&self, call: CallId) -> String {
        let records = self.records_of(call).await;
        records.iter().map(|record| record["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    pub(crate) async fn verified(&self) -> Verified {
        let mut verifier = Verifier::default();
        for entry in self.entries(RecordFilter::default()).await {
            verifier.check(&entry.line().to_string()).unwrap();
        }
        verifier.finish()
    }
}
