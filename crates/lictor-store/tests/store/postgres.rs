//! What is particular to PostgreSQL.

mod commits;
mod leases;
mod moving;
mod opening;
mod relay;
mod server;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::store::Store;
use lictor_core::{Clock, random};
use lictor_store::postgres::Postgres;
use tokio_postgres::{Client, NoTls};

use self::server::Server;
use crate::world::Site;

/// An empty schema.
#[derive(Clone)]
pub(crate) struct Schema {
    url: String,
}

impl Schema {
    /// Nothing, if PostgreSQL is not installed.
    pub(crate) async fn new() -> Option<Self> {
        let name = format!("s{:x}", u64::from_le_bytes(random()));
        let schema = Self { url: format!("{}?options=-c%20search_path={name}", Server::shared()?) };
        schema.run(&format!("CREATE SCHEMA {name}")).await;
        Some(schema)
    }

    /// The database, as some other program would connect to it.
    async fn sql(&self) -> Client {
        let (client, connection) = tokio_postgres::connect(&self.url, NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }

    async fn run(&self, sql: &str) {
        self.sql().await.batch_execute(sql).await.unwrap();
    }

    async fn count(&self, from: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {from}");
        self.sql().await.query_one(&sql, &[]).await.unwrap().get(0)
    }

    /// Keeps every writer waiting until it is dropped.
    async fn locked(&self) -> Client {
        let neighbour = self.sql().await;
        neighbour.batch_execute("BEGIN; LOCK TABLE turn IN EXCLUSIVE MODE").await.unwrap();
        neighbour
    }
}

impl Site for Schema {
    fn connect(&self, clock: Arc<dyn Clock>) -> BoxFuture<'_, Store> {
        Box::pin(async { Postgres::new(&self.url).clock(clock).open().await.unwrap() })
    }

    fn end_lease(&self, instance: u64) -> BoxFuture<'_, ()> {
        let sql = format!("UPDATE instances SET has_lapsed = TRUE WHERE id = {instance}");
        Box::pin(async move { self.run(&sql).await })
    }
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let trying = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), trying).await.expect("it never came to hold");
}
