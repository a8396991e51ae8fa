//! The store for replicas: one PostgreSQL schema that hosts on several machines share.

mod address;
mod backend;
pub(crate) mod cells;
mod commits;
mod draft;
pub(crate) mod import;
mod keeper;
mod known;
mod lease;
mod pool;
mod queries;
mod records;
mod rows;
mod schema;
mod session;
mod unwritten;
mod wants;

use std::sync::Arc;

use lictor_core::store::{self, Pending, Store, StoreError};
use lictor_core::{Clock, SystemClock};

pub use self::address::Address;
use self::backend::Shared;
use self::session::Dialer;

/// Opens the store at a `postgres://` URL, making its tables if need be.
pub async fn open(url: impl Into<String>) -> Result<Store, StoreError> {
    Postgres::new(url).open().await
}

/// Settings for the PostgreSQL store.
///
/// Its tables are in the first schema of the connection's `search_path`. Beyond loopback it uses
/// TLS and verifies the server, unless the URL has `sslmode=disable`.
#[derive(Clone)]
#[must_use]
pub struct Postgres {
    dialer: Dialer,
    clock: Arc<dyn Clock>,
    create: bool,
}

impl Postgres {
    /// The store at a `postgres://` URL.
    pub fn new(url: impl Into<String>) -> Self {
        let address = Address::parse(&url.into());
        Self::located_by(move || Box::pin(std::future::ready(address.clone())))
    }

    /// Asks `locate` before each new connection, so that a password can rotate.
    #[doc(hidden)]
    pub fn located_by(locate: impl Fn() -> Pending<Address> + Send + Sync + 'static) -> Self {
        Self { dialer: Dialer::new(locate), clock: Arc::new(SystemClock), create: true }
    }

    /// Takes the time from `clock`, and not from the machine. Leases follow the database's clock.
    pub fn clock(mut self, clock: Arc<dyn Clock>) -> Self {
        self.clock = clock;
        self
    }

    /// Fails if there is no store yet, and makes none.
    pub fn existing(mut self) -> Self {
        self.create = false;
        self
    }

    /// Opens the store and brings its tables up to date. One from a newer Lictor is refused
    /// untouched.
    pub async fn open(self) -> Result<Store, StoreError> {
        let opened = Shared::open(self.dialer, self.clock, self.create).await;
        opened.map(store::wrap).map_err(|error| {
            StoreError::new(format!("cannot open the store in PostgreSQL: {error}"))
        })
    }
}

impl std::fmt::Debug for Postgres {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}
