//! An open tunnel or WebSocket: one call, which lasts until either end or its permission goes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join};
use lictor_core::{CallId, Refusal};
use lictor_layers::parts::Insides;
use lictor_layers::{Kernel, Outcome, Settlement};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};

use super::messages;
use crate::client::Io;

const PIECE: usize = 32 << 10;
/// A channel never ends by itself, so a drain waits only for one that is busy.
const IDLE_WHILE_DRAINING: Duration = Duration::from_secs(2);

/// The server's end of a tunnel or a WebSocket. Dropping it closes the call as abandoned.
pub struct Channel {
    server: Io,
    kernel: Kernel,
    is_websocket: bool,
    superseded: BoxFuture<'static, Refusal>,
    settlement: Option<Settlement>,
}

/// How much has gone each way.
#[derive(Default)]
pub(super) struct Traffic {
    pub(super) sent: AtomicU64,
    pub(super) received: AtomicU64,
    /// Counts what has no size too, such as a ping.
    moves: AtomicU64,
}

impl Traffic {
    pub(super) fn note(&self, way: &AtomicU64, size: usize) {
        way.fetch_add(size as u64, Relaxed);
        self.moves.fetch_add(1, Relaxed);
    }

    /// Completes once nothing has moved for `limit`, or up to a quarter longer.
    async fn idle_for(&self, limit: Duration) {
        let (mut seen, mut quiet) = (self.moves.load(Relaxed), 0);
        while quiet < 4 {
            tokio::time::sleep(limit / 4).await;
            let moves = self.moves.load(Relaxed);
            (seen, quiet) = (moves, if moves == seen { quiet + 1 } else { 0 });
        }
    }
}

impl Channel {
    pub(super) fn tunnel(
        server: Io,
        kernel: &Kernel,
        superseded: impl Future<Output = Refusal> + Send + 'static,
    ) -> Self {
        let (kernel, superseded) = (kernel.clone(), superseded.boxed());
        Self { server, kernel, is_websocket: false, superseded, settlement: None }
    }

    pub(super) fn settled_by(self, settlement: Settlement) -> Self {
        Self { settlement: Some(settlement), ..self }
    }

    /// The call, as the journal names it.
    pub fn call_id(&self) -> Option<CallId> {
        self.settlement.as_ref().map(Settlement::call_id)
    }

    /// Carries both ways until the end, and closes the call. `client` is shut down only if the
    /// server ended in good order; otherwise it is just dropped.
    pub async fn join(self, client: impl AsyncRead + AsyncWrite + Unpin + Send, idle: Duration) {
        let Self { server, kernel, is_websocket, superseded, settlement } = self;
        let Some(settlement) = settlement else { return };
        let traffic = Traffic::default();
        let carried = async {
            match is_websocket {
                true => messages::carry(client, server, &traffic, kernel.secrets()).await,
                false => carry(client, server, &traffic).await.map_err(Into::into),
            }
        };
        let drained = async {
            Insides(&kernel).draining().await;
            traffic.idle_for(IDLE_WHILE_DRAINING).await;
        };
        let withdrawn = |why: Refusal| format!("Its permission was withdrawn: {}", why.message);
        let cut_short = tokio::select! {
            biased;
            refusal = settlement.withdrawn() => Some(withdrawn(refusal)),
            refusal = superseded => Some(withdrawn(refusal)),
            () = traffic.idle_for(idle) => Some(format!("Nothing moved for {idle:?}.")),
            () = drained => Some("The host stopped.".to_owned()),
            ended = carried => ended.err().map(|why| format!("It broke off: {why}.")),
        };
        let (sent, received) = (traffic.sent.into_inner(), traffic.received.into_inner());
        let mut summary = json!({"sent": sent, "received": received});
        match cut_short {
            None => drop(settlement.complete(Outcome::summary(summary)).await),
            Some(why) => {
                summary["message"] = why.into();
                settlement.abandon(Outcome::summary(summary));
            }
        }
    }
}

async fn carry(
    client: impl AsyncRead + AsyncWrite,
    server: Io,
    traffic: &Traffic,
) -> io::Result<()> {
    let ((from_client, to_client), (from_server, to_server)) = (split(client), split(server));
    let out = pour(from_client, to_server, |size| traffic.note(&traffic.sent, size));
    let back = pour(from_server, to_client, |size| traffic.note(&traffic.received, size));
    try_join(out, back).await.map(drop)
}

async fn pour(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    note: impl Fn(usize),
) -> io::Result<()> {
    let mut piece = vec![0; PIECE];
    while let size @ 1.. = from.read(&mut piece).await? {
        to.write_all(&piece[..size]).await?;
        to.flush().await?;
        note(size);
    }
    // The other end may have closed altogether by now, having got all that it wanted.
    drop(to.shutdown().await);
    Ok(())
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Channel").field(&self.call_id()).finish()
    }
}

/// A WebSocket on its way through the stack, in the extensions of the handshake's response.
#[derive(Clone)]
pub(crate) struct Switched(Arc<Mutex<Option<Channel>>>);

impl Switched {
    pub(crate) fn to(server: Io, kernel: &Kernel) -> Self {
        let channel = Channel::tunnel(server, kernel, std::future::pending());
        Self(Arc::new(Mutex::new(Some(Channel { is_websocket: true, ..channel }))))
    }

    pub(crate) fn settle_by(&self, settlement: Settlement) {
        if let Some(channel) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            channel.settlement = Some(settlement);
        }
    }

    pub(super) fn take(self) -> Option<Channel> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
