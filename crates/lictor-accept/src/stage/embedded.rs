//! A team's own host: a kernel in this process, built on the `lictor` crate and a real store.

pub(crate) mod errand;
pub(crate) mod orders;
pub(crate) mod policy;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use lictor::{
    Caller, Clock, Error, ErrorKind, Guarded, Kernel, Options, Permitted, Refusal, RefusalCode,
    Store, Timestamp,
};
use serde_json::{Value, json};

use self::errand::Errand;
use self::orders::{Orders, Supplier};
use super::answer::Answer;
use super::request::{ERRAND, Manner, Request};
use super::setup::Setup;
use super::task::blocking;

/// What a scenario has said about the host. It outlives a restart.
#[derive(Default)]
pub(crate) struct Embedded {
    pub(crate) supplier: Supplier,
    pub(crate) errand: Errand,
    pub(crate) clock: Arc<SetClock>,
    pub(crate) deadline: Option<Duration>,
    /// The item that the team's own check turns down.
    pub(crate) vetoed: Option<String>,
    pub(crate) opinion: Option<policy::Opinion>,
    pub(crate) running: Option<Running>,
}

#[derive(Clone)]
pub(crate) struct Running {
    pub(crate) kernel: Kernel,
    orders: Guarded<Orders>,
    errands: Guarded<Errand>,
}

/// The machine's time, until a scenario sets another.
#[derive(Default)]
pub(crate) struct SetClock(pub(crate) Mutex<Option<Timestamp>>);

impl Clock for SetClock {
    fn now(&self) -> Timestamp {
        self.0.lock().unwrap().unwrap_or_else(Timestamp::now)
    }
}

impl Embedded {
    pub(crate) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub(crate) async fn stop(&mut self, limit: Duration) {
        if let Some(running) = self.running.take() {
            running.kernel.drain(limit).await;
            // The last handle waits for the store's writer.
            blocking(|| drop(running)).await;
        }
    }

    pub(crate) async fn start(&mut self, setup: &Setup, store: Store) {
        let kernel =
            Kernel::builder(store, policy::of(setup, self.opinion.clone())).start().await.unwrap();

        let mut stack = kernel.guard(Orders(self.supplier.clone()));
        if let Some(deadline) = self.deadline {
            stack = stack.deadline(deadline);
        }
        if let Some(vetoed) = self.vetoed.clone() {
            stack = stack.veto(move |call: &Permitted<Orders>| {
                let refusal = Refusal::new(RefusalCode::PermissionDenied, "It is under embargo.");
                let is_vetoed = *call.request() == vetoed;
                async move { if is_vetoed { Err(refusal.by_rule("embargo")) } else { Ok(()) } }
            });
        }
        let supplier = self.supplier.clone();
        stack = stack.veto(move |_: &Permitted<Orders>| supplier.clone().detain());
        let supplier = self.supplier.clone();
        let orders = stack.service(tower::service_fn(move |item| supplier.clone().take(item)));

        let (errand, for_children) = (self.errand.clone(), orders.clone());
        let raw = tower::service_fn(move |opened| errand.clone().run(opened, for_children.clone()));
        let errands = kernel.guard(self.errand.clone()).parent_service(raw);
        self.running = Some(Running { kernel, orders, errands });
    }
}

impl Running {
    /// Makes the call. Nothing is sent until the future is polled.
    pub(crate) fn send(&self, request: &Request) -> BoxFuture<'static, Answer> {
        let wait = if request.manner == Manner::InBackground { 60 } else { 0 };
        let options = Options::new().approval_wait(Duration::from_secs(wait));
        let options = request.key.iter().fold(options, Options::key);
        let caller = Caller::new(&request.agent);
        if request.tool == ERRAND {
            return self.errands.bind(caller).send((), options).map(told).boxed();
        }
        let item = request.argument("item").expect("a team's own host takes orders and errands");
        self.orders.bind(caller).send(item, options).map(told).boxed()
    }
}

/// A guarded service's answer in the shape of a door's reply, so that the same steps read both.
pub(crate) fn told(result: Result<lictor::Answer<Value>, Error>) -> Answer {
    let reply = match result {
        Ok(lictor::Answer { call_id, response, replayed, .. }) => {
            json!({"status": "completed", "call_id": call_id, "result": response, "replayed": replayed})
        }
        Err(error) => {
            let mut reply = match error.kind() {
                ErrorKind::Refused(refusal) => json!(refusal),
                ErrorKind::Failed(failure) => json!(failure),
                ErrorKind::PendingApproval { rule, waiting_for, .. } => {
                    json!({"rule": rule, "waiting_for": waiting_for})
                }
                _ => json!({"message": error.to_string()}),
            };
            (reply["status"], reply["call_id"]) =
                (error.kind().status().into(), json!(error.call_id()));
            reply
        }
    };
    Answer::of(reply.to_string())
}
