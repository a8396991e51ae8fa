//! The one thread that writes. Whatever queued during a commit shares the next one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lictor_core::Clock;
use lictor_core::store::{Pending, StoreError};
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::{oneshot, watch};

use super::OrStoreError;
use super::columns::time;
use super::directory::{DatabaseFile, Lease};
use super::tables::Sql;
use crate::books::{Books, Tables};

const QUEUE: usize = 16_384;
const BATCH: usize = 512;
/// A change that has waited this long is not begun, since its caller is about to give up on it.
const STALE: Duration = Duration::from_millis(2500);
/// How often an idle writer looks for other processes' records.
const LOOK_AROUND: Duration = Duration::from_millis(25);
/// How long a read waits for the changes queued before it, so that reads outlive a stalled writer.
const CATCH_UP: Duration = Duration::from_millis(500);

pub(super) struct Writer {
    queue: Option<SyncSender<Box<dyn Job>>>,
    queued: AtomicU64,
    status: watch::Receiver<Status>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Copy, Default)]
struct Status {
    head: i64,
    /// How many jobs have been answered.
    answered: u64,
}

/// Who writes, and by which clock.
pub(super) struct Author {
    pub(super) store: String,
    pub(super) file: DatabaseFile,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) lease: Arc<OnceLock<Arc<Lease>>>,
}

impl Writer {
    pub(super) fn start(connection: Connection, author: Author) -> Result<Self, StoreError> {
        let (queue, jobs) = mpsc::sync_channel(QUEUE);
        let (tell, status) =
            watch::channel(Status { head: Sql(&connection).head()?.0, answered: 0 });
        let thread = thread::Builder::new().name("lictor-store".into());
        let thread =
            thread.spawn(move || serve(&connection, &author, &jobs, &tell)).or_store_error()?;
        Ok(Self { queue: Some(queue), queued: AtomicU64::new(0), status, thread: Some(thread) })
    }

    /// Queues `change` now. It may be applied more than once, in transactions that are rolled back.
    pub(super) fn write<T: Send + 'static>(
        &self,
        change: impl FnMut(&mut Books<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Pending<T> {
        let (reply, answer) = oneshot::channel();
        let job = Box::new(Change { change, result: None, reply, queued_at: Instant::now() });
        self.queued.fetch_add(1, Ordering::AcqRel);
        if self.queue.as_ref().is_none_or(|queue| queue.try_send(job).is_err()) {
            self.queued.fetch_sub(1, Ordering::AcqRel);
        }
        Box::pin(async {
            answer.await.unwrap_or_else(|_| Err(StoreError::new("its queue is full")))
        })
    }

    /// Completes once the changes queued so far have been answered.
    pub(super) fn caught_up(&self) -> impl Future<Output = ()> + Send + use<> {
        let (queued, mut status) = (self.queued.load(Ordering::Acquire), self.status.clone());
        async move {
            let answered = status.wait_for(|status| status.answered >= queued);
            drop(tokio::time::timeout(CATCH_UP, answered).await);
        }
    }

    pub(super) fn head(&self) -> i64 {
        self.status.borrow().head
    }

    pub(super) fn changed(&self, seq: i64) -> Pending<()> {
        let mut status = self.status.clone();
        Box::pin(async move {
            status.wait_for(|status| status.head > seq).await.map(drop).or_store_error()
        })
    }
}

impl Drop for Writer {
    /// Commits what is queued, so that the lease outlasts it.
    fn drop(&mut self) {
        self.queue = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

fn serve(
    connection: &Connection,
    author: &Author,
    jobs: &Receiver<Box<dyn Job>>,
    tell: &watch::Sender<Status>,
) {
    loop {
        let mut batch = match jobs.recv_timeout(LOOK_AROUND) {
            Ok(first) => vec![first],
            Err(RecvTimeoutError::Timeout) => {
                let head = Sql(connection).head().map_or(0, |(seq, _)| seq);
                if head > tell.borrow().head {
                    tell.send_modify(|status| status.head = head);
                }
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        };
        batch.extend(jobs.try_iter().take(BATCH - 1));
        let count = batch.len() as u64;
        let committed = commit(connection, author, &mut batch);
        tell.send_modify(|status| {
            status.head = status.head.max(*committed.as_ref().unwrap_or(&0));
            status.answered += count;
        });
        batch.into_iter().for_each(|job| job.answer(committed.as_ref().err()));
    }
}

/// Commits the batch, less any job that fails by itself, which is answered here. Gives the head.
fn commit(
    connection: &Connection,
    author: &Author,
    batch: &mut Vec<Box<dyn Job>>,
) -> Result<i64, StoreError> {
    author.file.check()?;
    loop {
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)
            .or_store_error()?;
        for job in batch.extract_if(.., |job| job.queued_at().elapsed() > STALE) {
            job.answer(Some(&StoreError::new("it is too slow to keep up")));
        }
        let (tables, instance) = (Sql(connection), author.lease.get().map(|lease| lease.instance));
        let now = time(author.clock.now().as_millisecond());
        let mut books = Books::begin(&tables, &author.store, instance, now)?;
        let failed = batch.iter_mut().enumerate().find_map(|(place, job)| {
            let applied = catch_unwind(AssertUnwindSafe(|| job.apply(&mut books)));
            let applied = applied.unwrap_or_else(|_| Err(StoreError::new("a change panicked")));
            applied.err().map(|error| (place, error))
        });
        match failed {
            Some((place, error)) => batch.remove(place).answer(Some(&error)),
            None => {
                let head = books.finish()?;
                return transaction.commit().map(|()| head).or_store_error();
            }
        }
    }
}

trait Job: Send {
    fn queued_at(&self) -> Instant;
    fn apply(&mut self, books: &mut Books<'_>) -> Result<(), StoreError>;
    /// Gives the caller `failure`, or else what the last `apply` gave.
    fn answer(self: Box<Self>, failure: Option<&StoreError>);
}

struct Change<F, T> {
    change: F,
    result: Option<T>,
    reply: oneshot::Sender<Result<T, StoreError>>,
    queued_at: Instant,
}

impl<T: Send, F: FnMut(&mut Books<'_>) -> Result<T, StoreError> + Send> Job for Change<F, T> {
    fn queued_at(&self) -> Instant {
        self.queued_at
    }

    fn apply(&mut self, books: &mut Books<'_>) -> Result<(), StoreError> {
        self.result = Some((self.change)(books)?);
        Ok(())
    }

    fn answer(self: Box<Self>, failure: Option<&StoreError>) {
        if let Some(answer) = failure.cloned().map(Err).or(self.result.map(Ok)) {
            drop(self.reply.send(answer));
        }
    }
}
