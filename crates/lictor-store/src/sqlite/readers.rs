//! A few connections for reads, which in WAL mode never wait for the writer.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use lictor_core::store::StoreError;
use rusqlite::Connection;
use tokio::sync::Semaphore;

use super::tables::Sql;
use super::{OrStoreError, schema};

const CONNECTIONS: usize = 4;

pub(super) struct Readers {
    file: PathBuf,
    idle: Mutex<Vec<Connection>>,
    turns: Arc<Semaphore>,
}

impl Readers {
    pub(super) fn new(file: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            file,
            idle: Mutex::default(),
            turns: Arc::new(Semaphore::new(CONNECTIONS)),
        })
    }

    /// Runs `query` on one snapshot of the store.
    pub(super) async fn read<T: Send + 'static>(
        self: Arc<Self>,
        query: impl FnOnce(&Sql<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.or_store_error()?;
        let read = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let reused = idle().pop();
            let connection =
                reused.map_or_else(|| schema::connect(&self.file), Ok).or_store_error()?;
            let answer = query(&Sql(&*connection.unchecked_transaction().or_store_error()?))?;
            idle().push(connection);
            Ok(answer)
        });
        read.await.or_store_error()?
    }
}
