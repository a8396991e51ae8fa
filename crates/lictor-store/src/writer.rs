//! The one thread that writes. Whatever queued during a commit shares the next one.
//!
//! `H` is what a store wants to know of a change before it is applied.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use lictor_core::store::{Pending, StoreError};
use tokio::sync::{oneshot, watch};

use crate::books::Books;
use crate::{OrStoreError, Result};

const QUEUE: usize = 16_384;
const BATCH: usize = 512;
/// A change that has waited this long is not begun, since its caller is about to give up on it.
const STALE: Duration = Duration::from_millis(2500);
/// How long a read waits for the changes queued before it, so that reads outlive a stalled writer.
const CATCH_UP: Duration = Duration::from_millis(500);

pub(crate) struct Writer<H> {
    queue: Option<SyncSender<Job<H>>>,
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

/// Tells a handle's waiters how far the journal has come.
#[derive(Clone)]
pub(crate) struct Herald(watch::Sender<Status>);

impl Herald {
    pub(crate) fn new(head: i64) -> Self {
        Self(watch::Sender::new(Status { head, answered: 0 }))
    }

    pub(crate) fn saw(&self, head: i64) {
        self.0.send_if_modified(|status| {
            let is_news = head > status.head;
            status.head = status.head.max(head);
            is_news
        });
    }
}

impl<H: Send + 'static> Writer<H> {
    /// `serve` takes batches from the queue until that ends.
    pub(crate) fn start(
        herald: Herald,
        serve: impl FnOnce(&Queue<H>) + Send + 'static,
    ) -> Result<Self> {
        let ((queue, jobs), status) = (mpsc::sync_channel(QUEUE), herald.0.subscribe());
        let thread = thread::Builder::new().name("lictor-store".into());
        let thread = thread.spawn(move || serve(&Queue { jobs, herald })).or_store_error()?;
        Ok(Self { queue: Some(queue), queued: AtomicU64::new(0), status, thread: Some(thread) })
    }

    /// Queues `change` now. It may be applied more than once, in transactions that are rolled back.
    pub(crate) fn write_hinted<T: Send + 'static>(
        &self,
        hint: H,
        change: impl FnMut(&mut Books<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (reply, answer) = oneshot::channel();
        let change = Box::new(Answerable { change, result: None, reply });
        let job = Job { change, hint, queued_at: Instant::now() };
        self.queued.fetch_add(1, Ordering::AcqRel);
        if self.queue.as_ref().is_none_or(|queue| queue.try_send(job).is_err()) {
            self.queued.fetch_sub(1, Ordering::AcqRel);
        }
        Box::pin(async {
            answer.await.unwrap_or_else(|_| Err(StoreError::new("its queue is full")))
        })
    }

    pub(crate) fn write<T: Send + 'static>(
        &self,
        change: impl FnMut(&mut Books<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T>
    where
        H: Default,
    {
        self.write_hinted(H::default(), change)
    }

    /// Completes once the changes queued so far have been answered.
    pub(crate) fn caught_up(&self) -> impl Future<Output = ()> + Send + use<H> {
        let (queued, mut status) = (self.queued.load(Ordering::Acquire), self.status.clone());
        async move {
            let answered = status.wait_for(|status| status.answered >= queued);
            drop(tokio::time::timeout(CATCH_UP, answered).await);
        }
    }

    pub(crate) fn head(&self) -> i64 {
        self.status.borrow().head
    }

    pub(crate) fn changed(&self, seq: i64) -> Pending<()> {
        let mut status = self.status.clone();
        Box::pin(async move {
            status.wait_for(|status| status.head > seq).await.map(drop).or_store_error()
        })
    }
}

impl<H> Drop for Writer<H> {
    /// Commits what is queued, so that the lease outlasts it.
    fn drop(&mut self) {
        self.queue = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// The writing thread's end.
pub(crate) struct Queue<H> {
    jobs: Receiver<Job<H>>,
    pub(crate) herald: Herald,
}

impl<H> Queue<H> {
    pub(crate) fn next(&self, wait: Duration) -> Result<Batch<H>, RecvTimeoutError> {
        let mut batch = Batch { jobs: vec![self.jobs.recv_timeout(wait)?], taken: 1 };
        self.top_up(&mut batch);
        Ok(batch)
    }

    /// Adds what has been queued since, as far as there is room. Says whether there was any.
    pub(crate) fn top_up(&self, batch: &mut Batch<H>) -> bool {
        let had = batch.jobs.len();
        batch.jobs.extend(self.jobs.try_iter().take(BATCH.saturating_sub(had)));
        batch.taken += (batch.jobs.len() - had) as u64;
        batch.jobs.len() > had
    }

    /// `committed` has the head that the batch left.
    pub(crate) fn answer(&self, batch: Batch<H>, committed: &Result<i64>) {
        self.herald.0.send_modify(|status| {
            status.head = status.head.max(*committed.as_ref().unwrap_or(&0));
            status.answered += batch.taken;
        });
        batch.jobs.into_iter().for_each(|job| job.change.answer(committed.as_ref().err()));
    }
}

/// Changes that share a commit.
pub(crate) struct Batch<H> {
    jobs: Vec<Job<H>>,
    /// Counts those that have left it early too.
    taken: u64,
}

impl<H> Batch<H> {
    pub(crate) fn hints(&self) -> impl Iterator<Item = &H> {
        self.jobs.iter().map(|job| &job.hint)
    }

    pub(crate) fn reject_stale(&mut self) {
        for job in self.jobs.extract_if(.., |job| job.queued_at.elapsed() > STALE) {
            job.change.answer(Some(&StoreError::new("it is too slow to keep up")));
        }
    }

    /// Stops at the first change that fails, and gives its place.
    pub(crate) fn apply(&mut self, books: &mut Books<'_>) -> Result<(), (usize, StoreError)> {
        self.jobs.iter_mut().enumerate().try_for_each(|(place, job)| {
            let applied = catch_unwind(AssertUnwindSafe(|| job.change.apply(books)));
            let applied = applied.unwrap_or_else(|_| Err(StoreError::new("a change panicked")));
            applied.map_err(|error| (place, error))
        })
    }

    pub(crate) fn reject(&mut self, place: usize, error: &StoreError) {
        self.jobs.remove(place).change.answer(Some(error));
    }

    /// Takes the later half away, if there are at least two.
    pub(crate) fn halve(&mut self) -> Option<Self> {
        let jobs = (self.jobs.len() > 1).then(|| self.jobs.split_off(self.jobs.len() / 2))?;
        self.taken -= jobs.len() as u64;
        Some(Self { taken: jobs.len() as u64, jobs })
    }
}

struct Job<H> {
    change: Box<dyn Change>,
    hint: H,
    queued_at: Instant,
}

trait Change: Send {
    fn apply(&mut self, books: &mut Books<'_>) -> Result<()>;
    /// Gives the caller `failure`, or else what the last `apply` gave.
    fn answer(self: Box<Self>, failure: Option<&StoreError>);
}

struct Answerable<F, T> {
    change: F,
    result: Option<T>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: FnMut(&mut Books<'_>) -> Result<T> + Send> Change for Answerable<F, T> {
    fn apply(&mut self, books: &mut Books<'_>) -> Result<()> {
        self.result = Some((self.change)(books)?);
        Ok(())
    }

    fn answer(self: Box<Self>, failure: Option<&StoreError>) {
        if let Some(answer) = failure.cloned().map(Err).or(self.result.map(Ok)) {
            drop(self.reply.send(answer));
        }
    }
}
