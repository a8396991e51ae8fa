//! One connection, on which no wait is without a limit.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{join_all, poll_fn};
use lictor_core::store::{Pending, StoreError};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Row, Statement};

use super::address::Address;
use super::cells::Cell;
use super::schema;
use crate::{OrStoreError, Result};

/// For each of the URL's hosts, unless it has a `connect_timeout`.
const CONNECT_WAIT: Duration = Duration::from_secs(5);
/// With the handshakes, and all of the hosts.
const DIAL_WAIT: Duration = Duration::from_secs(20);
/// How long after the server should have given a statement up that this end does.
const MARGIN: Duration = Duration::from_secs(2);

/// What a connection is for.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    pub(super) name: &'static str,
    /// For one statement.
    patience: Duration,
    settings: &'static str,
}

impl Purpose {
    /// A writer that is paused in its turn is cut off, so that the others can go on.
    pub(super) const WRITING: Self = Self {
        name: "lictor writer",
        patience: Duration::from_secs(10),
        settings: "SET lock_timeout = '2500ms'; SET idle_in_transaction_session_timeout = '2s';
                   SET plan_cache_mode = force_generic_plan;",
    };
    pub(super) const READING: Self =
        Self { name: "lictor reader", patience: Duration::from_secs(30), settings: "" };
    pub(super) const KEEPING: Self =
        Self { name: "lictor lease", patience: Duration::from_secs(4), settings: "" };
    pub(super) const SETTING_UP: Self = Self {
        name: "lictor setup",
        patience: Duration::from_secs(3600),
        settings: "SET lock_timeout = '60s'; SET idle_in_transaction_session_timeout = '30s';",
    };
}

/// Every statement has an index, and a plan that was made while a table was empty must still use it.
/// A commit is on disk before it is acknowledged, whatever the server's default.
const SETTINGS: &str = "
    SET enable_seqscan = off; SET jit = off; SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';";

/// Makes connections.
#[derive(Clone)]
pub(super) struct Dialer {
    locate: Arc<dyn Fn() -> Pending<Address> + Send + Sync>,
    /// The id of the store that each must lead to.
    store: Option<Arc<str>>,
}

impl Dialer {
    pub(super) fn new(locate: impl Fn() -> Pending<Address> + Send + Sync + 'static) -> Self {
        Self { locate: Arc::new(locate), store: None }
    }

    pub(super) fn expecting(self, store: &str) -> Self {
        Self { store: Some(store.into()), ..self }
    }

    /// The connection is driven by the runtime that this is called on.
    pub(super) async fn dial(&self, purpose: Purpose) -> Result<Session> {
        let dialled = timeout(DIAL_WAIT, Session::open((self.locate)().await?, purpose)).await;
        let session = dialled.unwrap_or_else(|_| Err(silence(DIAL_WAIT)))?;
        if let Some(store) = &self.store {
            schema::recognise(&session, store).await?;
        }
        Ok(session)
    }
}

pub(super) struct Session {
    client: Client,
    driver: AbortHandle,
    patience: Duration,
    statements: Mutex<HashMap<String, Statement>>,
    is_broken: AtomicBool,
    /// Signalled by each notification, and when the connection ends.
    pub(super) stirred: Arc<Notify>,
}

impl Session {
    async fn open(address: Address, purpose: Purpose) -> Result<Self> {
        let mut config = address.config.clone();
        let tls = tokio::task::spawn_blocking(move || address.tls()).await.or_store_error()??;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_WAIT);
        }
        let connected = config.application_name(purpose.name).connect(tls).await;
        let (client, mut connection) = connected.map_err(|error| unreachable(&error))?;
        let stirred = Arc::new(Notify::new());
        let stir = Arc::clone(&stirred);
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await
            {
                if matches!(message, AsyncMessage::Notification(_)) {
                    stir.notify_one();
                }
            }
            stir.notify_one();
        });
        let (driver, Purpose { patience, settings, .. }) = (driver.abort_handle(), purpose);
        let (statements, is_broken) = Default::default();
        let session = Self { client, driver, patience, statements, is_broken, stirred };
        let millis = patience.as_millis();
        session.script(&format!("{SETTINGS} SET statement_timeout = {millis}; {settings}")).await?;
        Ok(session)
    }

    pub(super) fn is_broken(&self) -> bool {
        self.is_broken.load(Ordering::Relaxed) || self.client.is_closed()
    }

    /// Statements that take nothing and give nothing.
    pub(super) async fn script(&self, sql: &str) -> Result<()> {
        self.bounded(self.client.batch_execute(sql)).await
    }

    pub(super) async fn query(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        self.run(&self.prepared(sql).await?, values).await
    }

    pub(super) async fn one(&self, sql: &str, values: &[Cell]) -> Result<Row> {
        let row = self.query(sql, values).await?.pop();
        row.ok_or_else(|| StoreError::new("a row that it must have is missing"))
    }

    /// Sends the statements in order without waiting for each, so that all take one round trip.
    pub(super) async fn pipeline(&self, steps: &[(&str, Vec<Cell>)]) -> Result<Vec<Vec<Row>>> {
        let mut statements = Vec::with_capacity(steps.len());
        for (sql, _) in steps {
            statements.push(self.prepared(sql).await?);
        }
        // Each is sent when it is first polled, and a short list is polled in order.
        let runs = statements.iter().zip(steps).map(|(one, (_, values))| self.run(one, values));
        join_all(runs).await.into_iter().collect()
    }

    async fn run(&self, statement: &Statement, values: &[Cell]) -> Result<Vec<Row>> {
        let values = Vec::from_iter(values.iter().map(|cell| cell as &(dyn ToSql + Sync)));
        self.bounded(self.client.query(statement, &values)).await
    }

    async fn prepared(&self, sql: &str) -> Result<Statement> {
        let statements = || self.statements.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = statements().get(sql) {
            return Ok(known.clone());
        }
        let statement = self.bounded(self.client.prepare(sql)).await?;
        statements().insert(sql.into(), statement.clone());
        Ok(statement)
    }

    async fn bounded<T>(
        &self,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let (error, is_fatal) = match timeout(self.patience + MARGIN, request).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => {
                let severity = error.as_db_error().and_then(|error| error.parsed_severity());
                (StoreError::new(explain(&error)), severity != Some(Severity::Error))
            }
            Err(_) => (silence(self.patience + MARGIN), true),
        };
        if is_fatal {
            self.is_broken.store(true, Ordering::Relaxed);
            self.driver.abort();
        }
        Err(error)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

fn silence(limit: Duration) -> StoreError {
    StoreError::new(format!("the database did not answer within {limit:?}"))
}

/// Leaves out the server's detail, which quotes rows.
pub(super) fn explain(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(said), _) if *said.code() == SqlState::LOCK_NOT_AVAILABLE => {
            "another session has kept the database locked".into()
        }
        (Some(said), _) => format!("the database says: {}", said.message()),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

fn unreachable(error: &tokio_postgres::Error) -> StoreError {
    let why = explain(error);
    let fix = match () {
        () if why.contains("UnknownIssuer") => {
            "; name its authority's file as sslrootcert in the URL"
        }
        () if why.contains("does not support TLS") => {
            "; give it a certificate, or write sslmode=disable in the URL"
        }
        () => "",
    };
    StoreError::new(why + fix)
}
