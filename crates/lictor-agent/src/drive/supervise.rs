//! Who drives a run, and when: claiming it, leaving it, and waking it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lictor_core::CallState;
use lictor_core::store::{Detail, ItemFilter, Shelf};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{Drive, Halt, Log, Report};
use crate::runs::shelf::Stored;
use crate::runs::{Run, RunError, RunState, Runs, Wait};

/// How soon a change that wrote no record is noticed.
const TICK: Duration = Duration::from_millis(250);
/// On a busy store every commit is a change, so runs are looked at no more often than this.
const BETWEEN_LOOKS: Duration = Duration::from_millis(25);
/// How often in a row a follower meets a store that fails before it gives up.
const MOST_FAULTS: u32 = 3;

impl Runs {
    /// Drives one run whenever no other process does, through its waits and pauses, until it is over
    /// or must be resumed. It ends early if the kernel drains.
    pub async fn follow(
        &self,
        id: &str,
        report: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<Run, RunError> {
        let (report, mut told, mut faults): (Report, _, _) = (Arc::new(report), None, 0);
        loop {
            let head = self.insides().store().head();
            let (run, is_driven) = match self.advance(id, &report).await {
                Err(RunError::Store(error)) if faults < MOST_FAULTS => {
                    faults += 1;
                    tracing::warn!(%error, run = id, "the store failed; trying again");
                    sleep(TICK).await;
                    continue;
                }
                advanced => advanced?,
            };
            faults = 0;
            let news = match (&run.waiting, run.state) {
                (Some(wait), _) => Some(format!("waiting: {}", wait.message)),
                (_, RunState::Queued) => Some("queued behind its trigger's earlier runs".into()),
                (_, RunState::Paused) => Some(format!("paused: lictor agent resume {id}")),
                (_, RunState::Running) => is_driven.then(|| "another process drives it".to_owned()),
                _ => return Ok(run),
            };
            news.iter().filter(|_| news != told).for_each(|news| report(news.clone()));
            told = news;
            if !self.rest(head).await {
                return Ok(run);
            }
        }
    }

    /// Drives every run that nobody attends, until the kernel drains. A suspended run is only an
    /// item in the store, which becomes due when its time comes or a person decides.
    pub async fn serve(self) {
        let mut in_hand = HashMap::new();
        loop {
            let head = self.insides().store().head();
            in_hand.retain(|_, task: &mut JoinHandle<()>| !task.is_finished());
            if let Err(error) = self.take_up_due(&mut in_hand).await {
                tracing::debug!(%error, "could not read the runs that are due");
            }
            if !self.rest(head).await {
                return;
            }
        }
    }

    async fn take_up_due(
        &self,
        in_hand: &mut HashMap<String, JoinHandle<()>>,
    ) -> Result<(), RunError> {
        let (insides, most) = (self.insides(), self.services.limits().at_once);
        let due_by = Some(insides.store().now());
        let mut filter = ItemFilter { due_by, ..ItemFilter::on(Shelf::RUNS) };
        while in_hand.len() < most {
            let page = insides.wait(insides.store().items(filter.clone())).await?;
            for item in page.items {
                if in_hand.len() >= most || in_hand.contains_key(&item.key) {
                    continue;
                }
                let (id, version) = (item.key.clone(), item.version);
                let Ok(stored) = Stored::from_item(item) else { continue };
                if !self.is_driven_elsewhere(&stored).await? {
                    in_hand.insert(id, tokio::spawn(self.clone().attend(stored, version)));
                }
            }
            filter.after = page.next;
            if filter.after.is_none() {
                break;
            }
        }
        Ok(())
    }

    async fn attend(self, stored: Stored, version: i64) {
        let (id, named) = (stored.run.id.clone(), stored.run.id.clone());
        let report: Report = Arc::new(move |line| tracing::debug!(run = named, ?line, "progress"));
        if let Err(error) = self.drive(stored, version, report).await {
            tracing::warn!(%error, run = id, "a run will be tried again");
            sleep(4 * TICK).await;
        }
    }

    /// Says whether to look again, which is not so in a drain.
    async fn rest(&self, head: i64) -> bool {
        let rested = async {
            drop(timeout(TICK, self.insides().store().changed(head)).await);
            sleep(BETWEEN_LOOKS).await;
        };
        tokio::select! {
            biased;
            () = self.insides().draining() => false,
            () = rested => true,
        }
    }

    /// Drives the run if it can move. Gives it, and whether another process drives it.
    async fn advance(&self, id: &str, report: &Report) -> Result<(Run, bool), RunError> {
        let (stored, version) = self.read(id).await?;
        let is_ready = match &stored.run.waiting {
            Some(wait) => self.has_ended(wait).await?,
            None => stored.run.state == RunState::Running,
        };
        if !is_ready || self.is_driven_elsewhere(&stored).await? {
            return Ok((stored.run, is_ready));
        }
        self.drive(stored, version, Arc::clone(report)).await?;
        Ok((self.get(id).await?, false))
    }

    async fn is_driven_elsewhere(&self, stored: &Stored) -> Result<bool, RunError> {
        let store = self.insides().store();
        match stored.driver.filter(|&driver| Some(driver) != store.instance()) {
            Some(driver) => Ok(self.insides().wait(store.is_alive(driver)).await?),
            None => Ok(false),
        }
    }

    async fn has_ended(&self, wait: &Wait) -> Result<bool, RunError> {
        let (insides, store) = (self.insides(), self.insides().store());
        for &id in &wait.calls {
            let state = insides.wait(store.call(id, Detail::Bare)).await?.map(|call| call.state);
            if !matches!(
                state,
                Some(CallState::Parked | CallState::NeedsInput | CallState::Unknown)
            ) {
                return Ok(true);
            }
        }
        Ok(wait.until.is_some_and(|until| until <= store.now()))
    }

    /// Claims the run if it is still at `version`, and takes it as far as it goes.
    async fn drive(
        &self,
        mut stored: Stored,
        version: i64,
        report: Report,
    ) -> Result<(), RunError> {
        let unleased = || RunError::Invalid("this process may not drive runs".into());
        let instance = self.insides().store().instance().ok_or_else(unleased)?;
        stored.driver = Some(instance);
        stored.enter(RunState::Running);
        if !self.commit(&mut stored, version, Vec::new()).await? {
            return Ok(());
        }
        let Stored { run, typed, attended: is_attended, .. } = stored;
        let log = Mutex::new(Log { steps: self.steps(&run.id).await?, turn: 0, state: run.state });
        let (runs, id, writing) = (self.clone(), run.id.clone(), tokio::sync::Mutex::default());
        let drive = Drive { runs, run, typed, is_attended, instance, log, writing, report };
        let halt = tokio::select! {
            biased;
            // The calls that are open belong to the kernel, and the next driver finds them by key.
            () = self.insides().draining() => return Ok(()),
            taken = drive.take_turns() => taken.err().unwrap_or(Halt::Leave),
            () = self.until_cancelled(&id) => Halt::Leave,
        };
        drop(drive);
        self.leave(&id, instance, halt).await
    }

    async fn until_cancelled(&self, id: &str) {
        sleep(TICK).await;
        while !self.get(id).await.is_ok_and(|run| run.state == RunState::Cancelled) {
            sleep(TICK).await;
        }
    }

    async fn leave(&self, id: &str, instance: i64, halt: Halt) -> Result<(), RunError> {
        let (state, code, message) = match &halt {
            Halt::Store(error) => return Err(error.clone()),
            Halt::Wait(wait) => return self.suspend(id, instance, wait).await,
            Halt::Stop(code, message) => (Some(RunState::Stopped), code.as_str(), message.as_str()),
            Halt::Fail(code, message) => (Some(RunState::Failed), *code, message.as_str()),
            Halt::Leave => (None, "", ""),
        };
        let message = self.kernel.secrets().scrubber().text(message).into_owned();
        let left = self.change(id, |stored| {
            let was_ours = stored.driver.take_if(|driver| *driver == instance).is_some();
            if let Some(state) = state.filter(|_| was_ours && !stored.run.state.is_over()) {
                stored.enter(state);
                (stored.run.code, stored.run.message) = (Some(code.into()), Some(message.clone()));
            }
            Ok(Vec::new())
        });
        if left.await?.run.state.is_over() {
            self.withdraw_calls(id).await?;
        }
        Ok(())
    }

    /// A decision changes the run's version. So it comes either before the look at the calls, or
    /// after the commit, or makes the commit fail, and no wake is lost.
    async fn suspend(&self, id: &str, instance: i64, wait: &Wait) -> Result<(), RunError> {
        loop {
            let (mut stored, version) = self.read(id).await?;
            if stored.run.state == RunState::Cancelled {
                return self.withdraw_calls(id).await;
            }
            let was_ours = stored.driver.take_if(|driver| *driver == instance).is_some();
            if was_ours && stored.run.state == RunState::Running && !self.has_ended(wait).await? {
                stored.enter(RunState::Waiting);
                stored.run.waiting = Some(wait.clone());
            }
            if self.commit(&mut stored, version, Vec::new()).await? {
                return Ok(());
            }
        }
    }
}
