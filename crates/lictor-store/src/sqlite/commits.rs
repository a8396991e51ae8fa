//! How the embedded store commits a batch.

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lictor_core::Clock;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::directory::{DatabaseFile, Lease};
use super::tables::Sql;
use crate::books::{Books, Tables};
use crate::layout::time;
use crate::writer::{Batch, Herald, Queue, Writer};
use crate::{OrStoreError, Result};

/// How often an idle writer looks for other processes' records.
const LOOK_AROUND: Duration = Duration::from_millis(25);

/// Who writes, and by which clock.
pub(super) struct Author {
    pub(super) store: String,
    pub(super) file: DatabaseFile,
    pub(super) clock: Arc<dyn Clock>,
    pub(super) lease: Arc<OnceLock<Arc<Lease>>>,
}

pub(super) fn start(connection: Connection, author: Author) -> Result<Writer<()>> {
    let herald = Herald::new(Sql(&connection).head()?.0);
    Writer::start(herald, move |queue| serve(&connection, &author, queue))
}

fn serve(connection: &Connection, author: &Author, queue: &Queue<()>) {
    loop {
        match queue.next(LOOK_AROUND) {
            Ok(mut batch) => {
                let committed = commit(connection, author, &mut batch);
                queue.answer(batch, &committed);
            }
            Err(RecvTimeoutError::Timeout) => {
                queue.herald.saw(Sql(connection).head().map_or(0, |(seq, _)| seq));
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Commits the batch, less any job that fails by itself, which is answered here. Gives the head.
fn commit(connection: &Connection, author: &Author, batch: &mut Batch<()>) -> Result<i64> {
    author.file.check()?;
    loop {
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)
            .or_store_error()?;
        batch.reject_stale();
        let (tables, instance) = (Sql(connection), author.lease.get().map(|lease| lease.instance));
        let now = time(author.clock.now().as_millisecond());
        let mut books = Books::begin(&tables, &author.store, instance, now)?;
        match batch.apply(&mut books) {
            Err((place, error)) => batch.reject(place, &error),
            Ok(()) => {
                let head = books.finish()?;
                return transaction.commit().map(|()| head).or_store_error();
            }
        }
    }
}
