//! Idle connections.
//!
//! hyper-util's pool knows a connection only by its origin. This one also knows its peer, and
//! lends it only to a request for which that very address was checked.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use hyper::client::conn::{http1, http2};
use tokio::runtime::Handle;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::silence::Silence;
use crate::Body;

const MOST_IDLE: usize = 128;
const IDLE_LIFE: Duration = Duration::from_secs(30);
/// Servers close idle HTTP/1 connections after as little as two seconds, without warning. A write
/// that crossed that closing would have an unknown outcome, so it takes only a fresher one.
const IDLE_LIFE_FOR_WRITES: Duration = Duration::from_secs(1);

pub(super) struct Connection {
    pub(super) origin: Arc<str>,
    pub(super) peer: SocketAddr,
    pub(super) sender: Sender,
    /// The task that drives it.
    pub(super) task: AbortHandle,
}

pub(super) enum Sender {
    Http1(http1::SendRequest<Body>),
    Http2(http2::SendRequest<Body>),
}

impl Connection {
    /// A second handle, if the connection carries many requests at once.
    fn share(&self) -> Option<Self> {
        let Sender::Http2(sender) = &self.sender else { return None };
        let (origin, task) = (Arc::clone(&self.origin), self.task.clone());
        Some(Self { origin, peer: self.peer, sender: Sender::Http2(sender.clone()), task })
    }

    fn is_ready(&self) -> bool {
        match &self.sender {
            Sender::Http1(sender) => sender.is_ready(),
            Sender::Http2(sender) => sender.is_ready(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<Idle>>);

#[derive(Default)]
struct Idle {
    /// With when each was last used, oldest first.
    connections: VecDeque<(Connection, Instant)>,
    is_being_reaped: bool,
}

impl Idle {
    fn prune(&mut self) {
        self.connections.retain(|(idle, since)| idle.is_ready() && since.elapsed() < IDLE_LIFE);
    }
}

impl Pool {
    /// The most recently used connection to `origin` at one of `addresses`.
    pub(super) fn take(
        &self,
        origin: &str,
        addresses: &[SocketAddr],
        is_read: bool,
    ) -> Option<Connection> {
        let mut idle = self.lock();
        let place = idle.connections.iter().rposition(|(connection, since)| {
            let is_http2 = matches!(connection.sender, Sender::Http2(_));
            let life = if is_read || is_http2 { IDLE_LIFE } else { IDLE_LIFE_FOR_WRITES };
            *connection.origin == *origin
                && addresses.contains(&connection.peer)
                && connection.is_ready()
                && since.elapsed() < life
        })?;
        let (connection, _) = idle.connections.remove(place)?;
        idle.connections.extend(connection.share().map(|shared| (shared, Instant::now())));
        Some(connection)
    }

    /// Offers a new connection to other requests at once, if it can carry them.
    pub(super) fn share(&self, connection: &Connection) {
        if let Some(shared) = connection.share() {
            // A burst dials several, and one is enough to keep.
            let is_other = |(idle, _): &(Connection, _)| {
                idle.peer != shared.peer || idle.origin != shared.origin
            };
            self.lock().connections.retain(is_other);
            self.put(shared, &Handle::current());
        }
    }

    /// Lends a shared connection no more. Its open streams carry on.
    pub(super) fn evict(&self, connection: &Connection) {
        self.lock().connections.retain(|(idle, _)| idle.task.id() != connection.task.id());
    }

    /// Takes the connection back once the lease is dropped.
    pub(super) fn lease(&self, connection: Connection, silence: Silence) -> Lease {
        Lease {
            connection: Some(connection),
            pool: self.clone(),
            silence,
            runtime: Handle::current(),
        }
    }

    fn put(&self, connection: Connection, runtime: &Handle) {
        let mut idle = self.lock();
        if idle.connections.len() >= MOST_IDLE {
            idle.connections.pop_front();
        }
        idle.connections.push_back((connection, Instant::now()));
        if !std::mem::replace(&mut idle.is_being_reaped, true) {
            runtime.spawn(reap(Arc::downgrade(&self.0)));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Idle> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Closes connections as they age, until there are none.
async fn reap(pool: Weak<Mutex<Idle>>) {
    loop {
        tokio::time::sleep(IDLE_LIFE / 3).await;
        let Some(pool) = pool.upgrade().map(Pool) else { return };
        let mut idle = pool.lock();
        idle.prune();
        if idle.connections.is_empty() {
            idle.is_being_reaped = false;
            return;
        }
    }
}

/// A connection in use by one exchange.
pub(super) struct Lease {
    connection: Option<Connection>,
    pool: Pool,
    silence: Silence,
    runtime: Handle,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        match connection.sender {
            // It never left the pool.
            Sender::Http2(_) => return,
            Sender::Http1(_) if connection.is_ready() => {
                return self.pool.put(connection, &self.runtime);
            }
            Sender::Http1(_) => {}
        }
        let (pool, silence) = (self.pool.clone(), self.silence.clone());
        self.runtime.spawn(async move {
            let Sender::Http1(sender) = &mut connection.sender else { return };
            match silence.bound(sender.ready()).await {
                Ok(Ok(())) => pool.put(connection, &Handle::current()),
                Ok(Err(_closed)) => {}
                // The server has answered, and has stopped reading the upload.
                Err(_silent) => connection.task.abort(),
            }
        });
    }
}
