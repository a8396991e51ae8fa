//! A scenario's store, in files or in PostgreSQL, as another program would reach it.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use lictor::postgres::Postgres;
use lictor::sqlite::Sqlite;
use lictor::{Clock, Store};

use super::World;
use crate::stage::database::{self, Database};
use crate::stage::task::blocking;

#[derive(Default)]
pub(crate) struct StoreScene {
    pub(crate) database: OnceLock<Database>,
    /// A connection that keeps it locked.
    pub(crate) lock: Option<Box<dyn Any + Send + Sync>>,
}

impl World {
    /// Nothing, if the scenario has the embedded store.
    pub(crate) fn database(&self) -> Option<&Database> {
        let make = || Database::in_shared_server(&self.scratch.mark());
        if database::is_chosen() {
            Some(self.store.database.get_or_init(make))
        } else {
            self.store.database.get()
        }
    }

    /// What has the binary use the scenario's database, with or without a configuration file.
    pub(super) fn store_variables(&self) -> Vec<(&'static str, String)> {
        let variables = self.database().map(|database| {
            [
                ("LICTOR_STORE__POSTGRES__ENV", "DATABASE_URL".into()),
                ("DATABASE_URL", database.url.clone()),
            ]
        });
        variables.into_iter().flatten().collect()
    }

    /// The store, opened through the library.
    pub(crate) async fn open_store(&self, clock: Arc<dyn Clock>) -> Store {
        let embedded = Sqlite::new(self.state_dir()).clock(Arc::clone(&clock));
        let opened = match self.database() {
            Some(database) => Postgres::new(&database.url).clock(clock).open().await,
            None => blocking(|| embedded.open()).await,
        };
        opened.unwrap()
    }

    /// Runs statements, and gives how many rows the last one changed.
    pub(crate) async fn in_store(&self, sql: String) -> Result<u64, String> {
        if let Some(database) = self.database() {
            return database.run(&sql).await.map(|(_, count)| count);
        }
        let path = self.state_dir().join("lictor.db");
        let run = move || {
            let store = rusqlite::Connection::open(path)?;
            store.execute_batch(&sql).map(|()| store.changes())
        };
        blocking(run).await.map_err(|error| error.to_string())
    }

    pub(crate) async fn lock_store(&mut self) {
        let path = self.state_dir().join("lictor.db");
        self.store.lock = Some(match self.database() {
            Some(database) => {
                let client = database.connect().await.unwrap();
                client.batch_execute("BEGIN; LOCK TABLE turn IN EXCLUSIVE MODE").await.unwrap();
                Box::new(client)
            }
            None => {
                let lock = blocking(|| {
                    let store = rusqlite::Connection::open(path)?;
                    store.execute_batch("BEGIN IMMEDIATE").map(|()| store)
                });
                Box::new(std::sync::Mutex::new(lock.await.unwrap()))
            }
        });
    }
}
