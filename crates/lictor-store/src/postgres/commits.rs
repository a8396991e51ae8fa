//! How a batch is committed, in a few round trips: take the turn and read, write, commit.
//!
//! An error always means that the change was not made. When a commit goes unacknowledged, its
//! changes get no answer until the database has said which it was.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lictor_core::store::StoreError;
use lictor_core::{Clock, Digest, random};
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::cells::{Columns, cells};
use super::draft::Draft;
use super::lease::Lease;
use super::schema::{self, Identity};
use super::session::{Dialer, Purpose, Session};
use super::wants::Want;
use crate::books::Books;
use crate::layout::time;
use crate::writer::{Batch, Herald, Queue, Writer};
use crate::{OrStoreError, Result};

type Wants = Vec<Want>;

/// How often a batch is begun again on a new connection or a new lease.
const MOST_SETBACKS: u32 = 2;
const BETWEEN_INQUIRIES: Duration = Duration::from_millis(100);
/// How long a batch waits for a new lease, and a handle that is closing for the end of its own.
const LEASE_WAIT: Duration = Duration::from_secs(2);

const TAKE_TURN: &str = "LOCK TABLE turn IN EXCLUSIVE MODE";
/// `$1` is the last `seq` that this writer has seen, and `$2` its lease.
const SURVEY: &str = "
    SELECT version, id, head.seq, head.hash, (SELECT hash FROM journal WHERE seq = $1),
           EXISTS (SELECT 1 FROM instances WHERE id = $2 AND NOT has_lapsed)
    FROM lictor_format, store
    LEFT JOIN (SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1) head ON TRUE";
const RECEIPT: &str = "INSERT INTO receipts VALUES ($1, $2, now()) ON CONFLICT (writer)
                       DO UPDATE SET number = excluded.number, written_at = excluded.written_at";
/// The server's own timer does not cover a writer that was paused in the middle of a message.
const EVICT: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = $1 AND usename = session_user AND datname = current_database()
      AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5 s'
      AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'turn'::regclass AND granted)";
const LEAVE: &str = "
    WITH ended AS (UPDATE instances SET has_lapsed = TRUE WHERE id = $1)
    DELETE FROM receipts WHERE writer = $2 OR written_at < now() - interval '30 days'";

/// Fields are dropped in order: the session before the runtime that drives it.
struct Author {
    session: Option<Session>,
    runtime: Runtime,
    dialer: Dialer,
    store: String,
    clock: Arc<dyn Clock>,
    lease: Arc<Lease>,
    /// The last record that it has seen committed.
    seen: (i64, Digest),
    /// Its name among the receipts, and the number of its latest attempt.
    receipt: (i64, i64),
}

/// Why a batch was not committed.
enum Setback {
    /// The store is out of reach, locked, or not the one that was opened.
    Store(StoreError),
    /// The database would not take something in it.
    Content(StoreError),
    /// The change in this place failed by itself.
    Change(usize, StoreError),
    /// This lease has lapsed.
    Lapsed(i64),
    /// The commit was sent and not acknowledged. It would have left this head.
    Doubt((i64, Digest), StoreError),
}

pub(super) fn start(
    dialer: Dialer,
    identity: &Identity,
    clock: Arc<dyn Clock>,
    lease: Arc<Lease>,
    herald: Herald,
) -> Result<Writer<Wants>> {
    let (store, seen) = (identity.id.clone(), identity.head);
    let receipt = (i64::from_le_bytes(random()), 0);
    Writer::start(herald, move |queue| match own_runtime() {
        Ok(runtime) => {
            Author { session: None, runtime, dialer, store, clock, lease, seen, receipt }
                .serve(queue);
        }
        Err(error) => tracing::error!(%error, "the store's writer cannot start"),
    })
}

/// For a thread that must go on however busy the host's own runtime is.
pub(super) fn own_runtime() -> Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().or_store_error()
}

impl Author {
    fn serve(mut self, queue: &Queue<Wants>) {
        while let Ok(batch) = queue.next(Duration::MAX) {
            self.settle(batch, queue, true);
        }
        let values = cells![self.lease.end(), self.receipt.0];
        if let Some(session) = &self.session {
            let left = async { timeout(LEASE_WAIT, session.query(LEAVE, &values)).await };
            drop(self.runtime.block_on(left));
        }
    }

    /// Answers every change in the batch. It may be topped up only if none waits between it and the
    /// queue.
    fn settle(&mut self, mut batch: Batch<Wants>, queue: &Queue<Wants>, is_last: bool) {
        let (mut setbacks, mut latecomers) = (0, is_last.then_some(queue));
        let outcome = loop {
            let setback = match self.attempt(&mut batch, latecomers.take()) {
                Ok(head) => break Ok(head),
                Err(setback) => setback,
            };
            let was_connected = self.session.is_some();
            let is_cut_off = was_connected && !self.roll_back();
            setbacks += u32::from(is_cut_off || matches!(setback, Setback::Lapsed(_)));
            match setback {
                Setback::Change(place, error) => batch.reject(place, &error),
                Setback::Doubt(head, error) => match self.was_made(queue) {
                    Ok(true) => break Ok(head),
                    Ok(false) if is_cut_off && setbacks <= MOST_SETBACKS => {}
                    Ok(false) => break Err(error),
                    Err(unknown) => break Err(unknown),
                },
                Setback::Lapsed(old) if setbacks <= MOST_SETBACKS && self.outlive(old) => {}
                Setback::Lapsed(_) => break Err(StoreError::new("this host's lease has lapsed")),
                _ if is_cut_off && setbacks <= MOST_SETBACKS => {}
                Setback::Content(error) => match batch.halve() {
                    // One change that the database will not take must not fail its neighbours.
                    Some(later) => {
                        self.settle(std::mem::replace(&mut batch, later), queue, false);
                    }
                    None => break Err(error),
                },
                Setback::Store(error) => {
                    self.evict();
                    break Err(error);
                }
            }
        };
        self.seen = *outcome.as_ref().unwrap_or(&self.seen);
        queue.answer(batch, &outcome.map(|(seq, _)| seq));
    }

    fn attempt(
        &mut self,
        batch: &mut Batch<Wants>,
        latecomers: Option<&Queue<Wants>>,
    ) -> Result<(i64, Digest), Setback> {
        // A backlog from an outage must not cost a wait for a connection with each batch.
        batch.reject_stale();
        if batch.hints().next().is_none() {
            return Ok(self.seen);
        }
        self.connect().map_err(Setback::Store)?;
        self.receipt.1 += 1;
        let session = self.session.as_ref().ok_or_else(|| Setback::Store(unconnected()))?;
        let (draft, (instance, lapsed)) =
            (Draft::new(&self.runtime, session), self.lease.numbers());
        if !self.take_turn(&draft, instance, batch).map_err(Setback::Store)?
            && let Some(instance) = instance
        {
            return Err(Setback::Lapsed(instance));
        }
        // What came during another replica's turn would otherwise sit out that one's next too.
        if latecomers.is_some_and(|queue| queue.top_up(batch)) {
            draft.exchange(Vec::new(), batch.hints().flatten()).map_err(Setback::Content)?;
        }
        batch.reject_stale();
        draft.read_on().map_err(Setback::Content)?;
        let now = time(self.clock.now().as_millisecond());
        let books = Books::begin(&draft, &self.store, instance, now).map_err(Setback::Store)?;
        let mut books = books.having_had(&lapsed);
        batch.apply(&mut books).map_err(|(place, error)| match draft.has_failed.get() {
            true => Setback::Content(error),
            false => Setback::Change(place, error),
        })?;
        books.finish().map_err(Setback::Content)?;

        let mut last = vec![(RECEIPT, cells![self.receipt.0, self.receipt.1])];
        if draft.head.get().0 > self.seen.0 {
            last.push(("SELECT pg_notify($1, '')", cells![&self.store]));
        }
        let has_changed = draft.finish(last).map_err(Setback::Content)?;
        match self.runtime.block_on(session.script("COMMIT")) {
            Err(error) if has_changed => Err(Setback::Doubt(draft.head.get(), error)),
            _ => Ok(draft.head.get()),
        }
    }

    /// Says whether `instance` still holds its lease.
    fn take_turn(
        &self,
        draft: &Draft<'_>,
        instance: Option<i64>,
        batch: &Batch<Wants>,
    ) -> Result<bool> {
        let survey = (SURVEY, cells![self.seen.0, instance]);
        let steps = vec![("BEGIN", Vec::new()), (TAKE_TURN, Vec::new()), survey];
        let found = draft.exchange(steps, batch.hints().flatten())?.pop();
        let found = found.and_then(|mut rows| rows.pop());
        let found = found.ok_or_else(|| StoreError::new("its tables have been emptied"))?;
        schema::check(&found, &self.store)?;
        if found.at::<Option<Digest>>(4)?.unwrap_or_default() != self.seen.1 {
            return Err(StoreError::new(format!(
                "the database has lost or changed record {}, as after a restore or a failover; \
                 find out what is missing, then restart the host",
                self.seen.0
            )));
        }
        draft.head.set(found.at::<Option<i64>>(2)?.zip(found.at(3)?).unwrap_or_default());
        found.at(5)
    }

    /// Asks until the database answers, or the handle is dropped. New changes fail meanwhile.
    fn was_made(&mut self, queue: &Queue<Wants>) -> Result<bool> {
        loop {
            let error = match self.read_receipt() {
                Ok(number) => return Ok(number == Some(self.receipt.1)),
                Err(error) => error,
            };
            match queue.next(BETWEEN_INQUIRIES) {
                Ok(batch) => queue.answer(batch, &Err(error)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let why = format!("a commit may or may not have been made: {error}");
                    return Err(StoreError::new(why));
                }
            }
        }
    }

    /// Once the turn is this writer's again, its earlier transaction is over, one way or the other.
    fn read_receipt(&mut self) -> Result<Option<i64>> {
        self.connect()?;
        let session = self.session.as_ref().ok_or_else(unconnected)?;
        let read = ("SELECT number FROM receipts WHERE writer = $1", cells![self.receipt.0]);
        let steps = [("BEGIN", Vec::new()), (TAKE_TURN, Vec::new()), read];
        let found = self.runtime.block_on(session.pipeline(&steps));
        if self.roll_back() && found.is_err() {
            self.evict();
        }
        found?.iter().flatten().next().map(|row| row.at(0)).transpose()
    }

    fn connect(&mut self) -> Result<()> {
        if self.session.is_none() {
            self.session = Some(self.runtime.block_on(self.dialer.dial(Purpose::WRITING))?);
        }
        Ok(())
    }

    /// Says whether the connection is still good.
    fn roll_back(&mut self) -> bool {
        self.session.take_if(|session| self.runtime.block_on(session.script("ROLLBACK")).is_err());
        self.session.is_some()
    }

    fn evict(&self) {
        if let Some(session) = &self.session {
            drop(self.runtime.block_on(session.query(EVICT, &[Purpose::WRITING.name.into()])));
        }
    }

    /// Waits for the lease that follows `old`. Says whether there is one.
    fn outlive(&self, old: i64) -> bool {
        self.runtime
            .block_on(async { timeout(LEASE_WAIT, self.lease.successor(old)).await.is_ok() })
    }
}

fn unconnected() -> StoreError {
    StoreError::new("there is no connection to the database")
}
