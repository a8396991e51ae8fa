//! Random lives of one hourly budget on three hosts, checked step by step against a model.

use lictor_core::store::{Admission, Ending, Opening, Parking, Subject};
use lictor_core::{Hold, Timestamp, Window, later};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::changes::*;
use crate::world::{Host, Site, World};

const HOSTS: usize = 3;
const LIMIT: i64 = 100;

/// A `usize` picks a host, or one of the calls that the step can apply to.
#[derive(Clone, Copy, Debug)]
enum Step {
    Open { host: usize, amount: i64 },
    Park { host: usize, amount: i64 },
    Approve { call: usize, host: usize },
    Withdraw { call: usize },
    Close { call: usize, percent: i64 },
    Credit { call: usize, amount: i64 },
    Die { host: usize },
    Wait { minutes: u32 },
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..HOSTS, 0..45_i64).prop_map(|(host, amount)| Step::Open { host, amount }),
        3 => (0..HOSTS, 0..45_i64).prop_map(|(host, amount)| Step::Park { host, amount }),
        2 => (0..64_usize, 0..HOSTS).prop_map(|(call, host)| Step::Approve { call, host }),
        1 => (0..64_usize).prop_map(|call| Step::Withdraw { call }),
        4 => (0..64_usize, 0..=100_i64).prop_map(|(call, percent)| Step::Close { call, percent }),
        2 => (0..64_usize, 1..20_i64).prop_map(|(call, amount)| Step::Credit { call, amount }),
        1 => (0..HOSTS).prop_map(|host| Step::Die { host }),
        2 => (1..50_u32).prop_map(|minutes| Step::Wait { minutes }),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting { until: Timestamp },
    Open { host: usize },
    Closed,
    Unknown,
}

/// A call that counts against the budget: as held while it waits or runs, then as spent.
struct Booked {
    subject: Subject,
    stage: Stage,
    window: Timestamp,
    amount: i64,
}

struct Model {
    world: World,
    hosts: Vec<Host>,
    calls: Vec<Booked>,
}

fn hourly(amount: i64) -> Vec<Hold> {
    vec![Hold { window: Some(Window::Hour), ..hold("spend", amount) }]
}

impl Model {
    fn window(&self) -> Timestamp {
        Window::Hour.around(self.world.now()).0
    }

    fn balance(&self) -> (i64, i64) {
        let current = self.calls.iter().filter(|call| call.window == self.window());
        current.fold((0, 0), |(spent, held), call| match call.stage {
            Stage::Closed | Stage::Unknown => (spent + call.amount, held),
            _ => (spent, held + call.amount),
        })
    }

    fn take(&mut self, pick: usize, is_fit: impl Fn(Stage) -> bool) -> Option<Booked> {
        let fit: Vec<_> =
            (0..self.calls.len()).filter(|&at| is_fit(self.calls[at].stage)).collect();
        (!fit.is_empty()).then(|| self.calls.remove(fit[pick % fit.len()]))
    }

    /// Opens or parks a call, which must be admitted if and only if it fits.
    async fn admit(&mut self, host: usize, subject: Subject, amount: i64, stage: Stage) {
        let (host, holds) = (&self.hosts[host], hourly(amount));
        let admission = match stage {
            Stage::Waiting { .. } => host.park(Parking { holds, ..parking(&subject) }),
            _ => host.open(Opening { holds, ..opening(&subject) }),
        };
        let (spent, held) = self.balance();
        let fits = spent + held + amount <= LIMIT;
        assert_eq!(admission.await.unwrap() == Admission::Admitted, fits);
        if fits {
            self.calls.push(Booked { subject, stage, window: self.window(), amount });
        } else {
            host.refuse(refused(&subject)).await.unwrap();
        }
    }

    async fn apply(&mut self, step: Step, fresh: Subject) -> Option<()> {
        let is_waiting = |stage| matches!(stage, Stage::Waiting { .. });
        match step {
            Step::Open { host, amount } => {
                self.admit(host, fresh, amount, Stage::Open { host }).await
            }
            Step::Park { host, amount } => {
                let until = later(self.world.now(), HOUR);
                self.admit(host, fresh, amount, Stage::Waiting { until }).await;
            }
            Step::Approve { call, host } => {
                let Booked { subject, amount, .. } = self.take(call, is_waiting)?;
                self.hosts[0].decide(yes(&subject)).await.unwrap().unwrap();
                let resumed = Subject { resumed: true, ..subject };
                self.admit(host, resumed, amount, Stage::Open { host }).await;
            }
            Step::Withdraw { call } => {
                let id = self.take(call, is_waiting)?.subject.id;
                self.hosts[1].withdraw(id).await.unwrap().unwrap();
            }
            Step::Close { call, percent } => {
                let call = self.take(call, |stage| matches!(stage, Stage::Open { .. }))?;
                let Stage::Open { host } = call.stage else { unreachable!() };
                let amount = call.amount * percent / 100;
                self.hosts[host].close(charging(call.subject.id, amount)).await.unwrap();
                self.calls.push(Booked { stage: Stage::Closed, amount, ..call });
            }
            Step::Credit { call, amount } => {
                let mut call = self.take(call, |stage| stage == Stage::Closed)?;
                let given = self.hosts[2].credit(credit(call.subject.id, amount)).await.unwrap();
                assert_eq!(given.is_ok(), amount <= call.amount);
                call.amount -= given.map_or(0, |()| amount);
                self.calls.push(call);
            }
            Step::Die { host } => self.restart(host).await,
            Step::Wait { minutes } => {
                self.world.pass(minutes * MINUTE);
                self.hosts[0].sweep().await.unwrap();
                let now = self.world.now();
                self.calls
                    .retain(|call| !matches!(call.stage, Stage::Waiting { until } if until <= now));
            }
        }
        Some(())
    }

    async fn restart(&mut self, host: usize) {
        self.world.end_lease(&self.hosts[host]).await;
        self.hosts[host] = self.world.host().await;
        self.hosts[host].sweep().await.unwrap();
        let lost = self.calls.iter_mut().filter(|call| call.stage == Stage::Open { host });
        lost.for_each(|call| call.stage = Stage::Unknown);
    }

    /// Ends every call, after which nothing may be held.
    async fn wind_up(&self) {
        for Booked { subject, stage, .. } in &self.calls {
            match *stage {
                Stage::Open { host } => self.hosts[host].ends(subject.id, Ending::Completed).await,
                Stage::Waiting { .. } => drop(self.hosts[0].decide(no(subject)).await.unwrap()),
                Stage::Closed | Stage::Unknown => {}
            }
        }
        assert_eq!(self.hosts[0].balance("spend").await.1, 0);
        self.hosts[0].verified().await;
    }
}

async fn live(world: World, steps: Vec<Step>) {
    let hosts = futures_util::future::join_all((0..HOSTS).map(|_| world.host())).await;
    let mut model = Model { world, hosts, calls: Vec::new() };
    for (place, step) in steps.into_iter().enumerate() {
        model.apply(step, call(&place.to_string())).await;
        let (spent, held) = model.hosts[place % HOSTS].balance("spend").await;
        assert_eq!((spent, held), model.balance(), "after {step:?}");
        assert!(spent + held <= LIMIT);
    }
    model.wind_up().await;
}

pub(crate) fn check<S: Site + 'static>(site: impl AsyncFn() -> Option<S>) {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config = Config { cases: 24, rng_seed, failure_persistence, ..Config::default() };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    if runtime.block_on(site()).is_none() {
        return;
    }
    let lives = TestRunner::new(config).run(&prop::collection::vec(step(), 1..80), |steps| {
        runtime.block_on(async { live(World::new(site().await.unwrap()), steps).await });
        Ok(())
    });
    lives.unwrap();
}
