//! A few connections for reads, which never wait for a writer's turn.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lictor_core::store::StoreError;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_postgres::Row;

use super::cells::Cell;
use super::session::{Dialer, Purpose, Session};
use crate::{OrStoreError, Result};

const CONNECTIONS: usize = 6;
const TURN_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Pool {
    dialer: Dialer,
    idle: Arc<Mutex<Vec<Session>>>,
    turns: Arc<Semaphore>,
}

impl Pool {
    pub(super) fn new(dialer: Dialer) -> Self {
        Self { dialer, idle: Arc::default(), turns: Arc::new(Semaphore::new(CONNECTIONS)) }
    }

    /// Runs one statement, which must be harmless to run twice.
    pub(super) async fn query(
        &self,
        sql: impl Into<String>,
        values: Vec<Cell>,
    ) -> Result<Vec<Row>> {
        let (pool, sql) = (self.clone(), sql.into());
        let turn = timeout(TURN_WAIT, Arc::clone(&self.turns).acquire_owned()).await;
        let turn = turn.map_err(|_| StoreError::new("all of its connections are busy"))?;
        // In a task of its own, so that a caller that gives up does not cost a connection.
        let read = tokio::spawn(async move {
            let _turn = turn;
            pool.run(&sql, &values).await
        });
        read.await.or_store_error()?
    }

    pub(super) async fn all<T>(
        &self,
        sql: impl Into<String>,
        values: Vec<Cell>,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.query(sql, values).await?.iter().map(read).collect()
    }

    async fn run(&self, sql: &str, values: &[Cell]) -> Result<Vec<Row>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        if let Some(session) = reused {
            let answer = session.query(sql, values).await;
            if !session.is_broken() {
                idle().push(session);
                return answer;
            }
            // Whatever cut this one has most likely cut the others.
            idle().clear();
        }
        let session = self.dialer.dial(Purpose::READING).await?;
        let answer = session.query(sql, values).await;
        idle().extend(Some(session).filter(|session| !session.is_broken()));
        answer
    }
}

/// A query's conditions. Only those that apply are written, so that each shape has its own plan.
#[derive(Default)]
pub(super) struct Conditions {
    clauses: Vec<String>,
    pub(super) values: Vec<Cell>,
}

impl Conditions {
    /// Each `?` in `clause` stands for `value`. With no value there is no condition.
    pub(super) fn and(mut self, clause: &str, value: Option<impl Into<Cell>>) -> Self {
        if let Some(value) = value {
            let name = self.bind(value);
            self.clauses.push(clause.replace('?', &name));
        }
        self
    }

    pub(super) fn and_plainly(mut self, clause: Option<String>) -> Self {
        self.clauses.extend(clause);
        self
    }

    /// Gives the name of a new parameter.
    pub(super) fn bind(&mut self, value: impl Into<Cell>) -> String {
        self.values.push(value.into());
        format!("${}", self.values.len())
    }

    pub(super) fn sql(&self) -> String {
        if self.clauses.is_empty() { "TRUE".into() } else { self.clauses.join(" AND ") }
    }
}
