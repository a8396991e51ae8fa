//! An instance's lease, as its holder knows it, and when others may take it for dead.
//!
//! A lapse is never taken back. A process that finds its lease lapsed takes a new one, under a new
//! number, and may do nothing more under the old but say how its calls ended.

use std::time::{Duration, Instant, SystemTime};

use lictor_core::store::StoreError;
use tokio::sync::{Notify, watch};

use crate::Result;

pub(super) const RENEW_EVERY: Duration = Duration::from_millis(500);
/// How long after a renewal was sent its holder counts on it. Nobody can end it within two seconds.
const SURE_FOR: Duration = Duration::from_millis(1500);
/// A handle that has been out of touch this long gives the others as long to renew.
const OUT_OF_TOUCH: Duration = Duration::from_secs(5);

pub(super) const ENLIST: &str = "INSERT INTO instances DEFAULT VALUES RETURNING id";

/// Ten seconds without a renewal, or two once its connection has closed too. A server that has
/// restarted gives everyone ten.
macro_rules! expired {
    () => {
        "CASE WHEN renewed_at > clock_timestamp() - interval '2 s' THEN FALSE
              WHEN greatest(renewed_at, pg_postmaster_start_time())
                   < clock_timestamp() - interval '10 s' THEN TRUE
              ELSE renewed_at > pg_postmaster_start_time() AND session IS NOT NULL
                   AND NOT EXISTS (SELECT 1 FROM pg_stat_activity WHERE pid = session) END"
    };
}
pub(super) use expired;

pub(super) struct Lease {
    state: watch::Sender<State>,
    /// Asks the keeper to renew now.
    pub(super) is_wanted: Notify,
}

struct State {
    number: Option<i64>,
    lapsed: Vec<i64>,
    has_ended: bool,
    /// When the last renewal that succeeded was sent.
    renewed: Option<Moment>,
    /// When the keeper last heard from the database, and last found that it had not for a while.
    heard: Instant,
    returned: Option<Instant>,
}

/// One of the clocks stands still while the machine sleeps, and the other can be set back.
#[derive(Clone, Copy)]
pub(super) struct Moment(Instant, SystemTime);

impl Moment {
    pub(super) fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    pub(super) fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

impl Lease {
    pub(super) fn new() -> Self {
        let (number, lapsed, has_ended, renewed, returned) = Default::default();
        let state = State { number, lapsed, has_ended, renewed, heard: Instant::now(), returned };
        Self { state: watch::Sender::new(state), is_wanted: Notify::new() }
    }

    /// The one that it holds, and those that it held before.
    pub(super) fn numbers(&self) -> (Option<i64>, Vec<i64>) {
        let state = self.state.borrow();
        (state.number, state.lapsed.clone())
    }

    pub(super) fn number(&self) -> Option<i64> {
        let state = self.state.borrow();
        state.number.filter(|_| !state.has_ended)
    }

    pub(super) fn begin(&self, number: i64) -> Result<()> {
        if !self.state.send_if_modified(|state| *state.number.get_or_insert(number) == number) {
            return Err(StoreError::new("it serves a kernel already; open it again for another"));
        }
        self.is_wanted.notify_one();
        Ok(())
    }

    pub(super) fn renewed(&self, sent: Moment) {
        self.state.send_modify(|state| state.renewed = Some(sent));
    }

    pub(super) fn replace(&self, number: i64) {
        self.state.send_modify(|state| {
            state.lapsed.extend(state.number.replace(number));
            state.renewed = None;
        });
    }

    /// Stops the renewals, and gives the number.
    pub(super) fn end(&self) -> Option<i64> {
        self.state.send_modify(|state| state.has_ended = true);
        self.state.borrow().number
    }

    pub(super) async fn ended(&self) {
        self.until(|state| state.has_ended).await;
    }

    pub(super) async fn successor(&self, old: i64) {
        self.is_wanted.notify_one();
        self.until(|state| state.number != Some(old)).await;
    }

    /// Whether the lease with this number holds at this moment. In doubt it waits to learn.
    pub(super) async fn holds(&self, number: Option<i64>) -> bool {
        let mut holds = false;
        self.until(|state| {
            let is_current = state.number == number && !state.has_ended;
            holds = is_current && state.renewed.is_some_and(|sent| sent.elapsed() < SURE_FOR);
            holds || !is_current
        })
        .await;
        holds
    }

    /// `after_break` says that the connection before this one was lost.
    pub(super) fn heard(&self, after_break: bool) {
        self.state.send_if_modified(|state| {
            if after_break || state.heard.elapsed() > OUT_OF_TOUCH {
                state.returned = Some(Instant::now());
            }
            state.heard = Instant::now();
            false
        });
    }

    /// After an outage every lease looks old, and the first host back must not end the others'.
    pub(super) fn may_judge_others(&self) -> bool {
        let state = self.state.borrow();
        state.heard.elapsed() < OUT_OF_TOUCH
            && state.returned.is_none_or(|time| time.elapsed() > OUT_OF_TOUCH)
    }

    /// The keeper has lost its connection.
    pub(super) fn lost_touch(&self) {
        self.state.send_modify(|state| state.returned = Some(Instant::now()));
    }

    async fn until(&self, is_enough: impl FnMut(&State) -> bool) {
        // It cannot fail, since `self` has the sender.
        drop(self.state.subscribe().wait_for(is_enough).await);
    }
}
