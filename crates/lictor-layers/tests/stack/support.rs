//! A kernel that guards a sample bank, and ways to look at its books.

pub(crate) mod bank;
pub(crate) mod faulty;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use lictor_core::store::{self, Backend};
use lictor_core::{
    CallId, Clock, Error, ErrorKind, Person, RefusalCode, Role, Timestamp, Unit, later,
};
use lictor_layers::{Answer, Decision, Desk, DeskError, Guarded, Kernel, Limits, Options, Stack};
use lictor_policy::{Budget, Caller, Policy, PolicyBuilder, Rule};
use lictor_store::sqlite::Sqlite;
use serde_json::Value;
use tempfile::TempDir;
use tokio::task::JoinHandle;

pub(crate) use self::bank::{Bank, Conduct, Payment, pay};
use self::faulty::{Faults, Faulty};

pub(crate) type Sent = Result<Answer<String>, Error>;

pub(crate) const SECOND: Duration = Duration::from_secs(1);

pub(crate) fn payments(rule: Rule, to: &str) -> Rule {
    rule.actions(["bank:pay"]).resources([to])
}

/// Friends are paid, shops need a person, thieves are denied, and there is 100 to spend.
pub(crate) fn policy() -> PolicyBuilder {
    without_rules()
        .rule(payments(Rule::allow("friends"), "friends/*"))
        .rule(payments(Rule::ask("shops"), "shops/*"))
        .rule(payments(Rule::deny("thieves"), "thieves/*"))
}

pub(crate) fn without_rules() -> PolicyBuilder {
    let budget = Budget::new("spend", Unit::USD, 100.into()).actions(["bank:pay"]);
    Policy::builder().action("bank:pay").action("bank:batch").budget(budget)
}

pub(crate) fn coder() -> Caller {
    Caller::new("coder")
}

pub(crate) fn person(name: &str) -> Person {
    Person::new(name, [Role::Approver, Role::Operator])
}

/// Options that do not wait for a person.
pub(crate) fn at_once() -> Options {
    Options::new().approval_wait(Duration::ZERO)
}

/// `completed`, `replayed`, a refusal's code, or any other error's status.
pub(crate) fn told<T>(sent: &Result<Answer<T>, Error>) -> &'static str {
    match sent {
        Ok(answer) if answer.replayed => "replayed",
        Ok(_) => "completed",
        Err(error) => match error.kind() {
            ErrorKind::Refused(refusal) => RefusalCode::as_str(refusal.code),
            ErrorKind::Erased => "erased",
            other => other.status(),
        },
    }
}

pub(crate) fn id_of<T>(sent: &Result<Answer<T>, Error>) -> CallId {
    sent.as_ref().map_or_else(Error::call_id, |answer| answer.call_id)
}

/// Lets everything that is under way come to rest. The paused clock moves only once it has.
pub(crate) async fn rest() {
    tokio::time::sleep(SECOND).await;
}

/// The store's time, in seconds since the test began.
#[derive(Default)]
pub(crate) struct Calendar(AtomicU64);

impl Calendar {
    pub(crate) fn pass(&self, time: Duration) {
        self.0.fetch_add(time.as_secs(), Ordering::Relaxed);
    }
}

impl Clock for Calendar {
    fn now(&self) -> Timestamp {
        let passed = Duration::from_secs(self.0.load(Ordering::Relaxed));
        later("2030-05-06T12:00:00Z".parse().unwrap(), passed)
    }
}

pub(crate) struct Rig {
    pub(crate) kernel: Kernel,
    pub(crate) desk: Desk,
    pub(crate) bank: Bank,
    pub(crate) guarded: Guarded<Bank>,
    pub(crate) faults: Arc<Faults>,
    pub(crate) calendar: Arc<Calendar>,
    /// The store itself, past any faults.
    pub(crate) store: Arc<dyn Backend>,
    pub(crate) dir: TempDir,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::with(|stack| stack).await
    }

    pub(crate) async fn with(adjust: impl FnOnce(Stack<Bank>) -> Stack<Bank>) -> Self {
        let (dir, calendar) = (TempDir::new().unwrap(), Arc::<Calendar>::default());
        let real = store::backend(&Sqlite::new(dir.path()).clock(calendar.clone()).open().unwrap());
        let store = store::backend(&Faulty::around(&real, &Arc::default()));
        let faults = Arc::default();
        let builder = Kernel::builder(Faulty::around(&real, &faults), policy().build().unwrap());
        let kernel = builder.start().await.unwrap();
        let bank = Bank::new(&kernel, &store);
        let guarded = adjust(kernel.guard(bank.clone())).parent_service(bank.teller());
        Self { desk: kernel.desk(), kernel, bank, guarded, faults, calendar, store, dir }
    }

    pub(crate) async fn enforce(&self, policy: PolicyBuilder) {
        self.kernel.set_policy(policy.build().unwrap()).await.unwrap();
    }

    pub(crate) fn limit(&self, change: impl FnOnce(&mut Limits)) {
        let mut limits = Limits::default();
        change(&mut limits);
        self.kernel.set_limits(limits);
    }

    pub(crate) async fn send(&self, payment: Payment) -> Sent {
        self.guarded.bind(coder()).send(payment, at_once()).await
    }

    pub(crate) async fn send_keyed(&self, payment: Payment, key: &str) -> Sent {
        self.guarded.bind(coder()).send(payment, at_once().key(key)).await
    }

    /// Sends a call that goes on in the background, and lets it get as far as it can.
    pub(crate) async fn start(&self, payment: Payment, options: Options) -> JoinHandle<Sent> {
        let sent = tokio::spawn(self.guarded.bind(coder()).send(payment, options));
        rest().await;
        sent
    }

    pub(crate) async fn park(&self, payment: Payment) -> CallId {
        let sent = self.send(payment).await;
        assert_eq!(told(&sent), "pending_approval");
        id_of(&sent)
    }

    pub(crate) async fn pending(&self) -> Vec<CallId> {
        self.desk.pending(None).await.unwrap().items.iter().map(|call| call.call_id).collect()
    }

    pub(crate) async fn decide(
        &self,
        name: &str,
        call: CallId,
        decision: Decision,
    ) -> Result<(), DeskError> {
        let digest = self.desk.pending_call(call).await?.digest;
        self.desk.decide(&person(name), call, digest, decision).await
    }

    pub(crate) async fn approve(&self, name: &str, call: CallId) {
        self.decide(name, call, Decision::approve()).await.unwrap();
    }

    /// What is spent, and what is held.
    pub(crate) async fn balance(&self) -> (i64, i64) {
        let balance = self.desk.balances(Some("coder")).await.unwrap().remove(0);
        (balance.spent.try_into().unwrap(), balance.held.try_into().unwrap())
    }

    /// The whole journal, verified, with each payload parsed.
    pub(crate) async fn journal(&self) -> Vec<Value> {
        let (verified, lines) = (self.desk.verify().await, self.desk.journal(0).await.unwrap());
        verified.unwrap().unwrap();
        let parse = |line: &String| {
            let mut record: Value = line.parse().unwrap();
            record["payload"] = record["payload"].as_str().unwrap_or("null").parse().unwrap();
            record
        };
        lines.iter().map(parse).collect()
    }

    pub(crate) async fn records_of(&self, call: CallId) -> Vec<Value> {
        let mut records = self.journal().await;
        records.retain(|record| record["call_id"] == call.to_string());
        records
    }

    /// The kinds of a call's records, in order, with a space between them.
    pub(crate) async fn history(&self, call: CallId) -> String {
        let records = self.records_of(call).await;
        records.iter().map(|record| record["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }
}
