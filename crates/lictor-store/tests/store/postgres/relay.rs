//! A network between a handle and its database, on which things go wrong to order.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::Schema;

/// What befalls the next COMMIT.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mishap {
    /// The connection breaks before it arrives.
    Lost,
    /// It arrives, and the connection breaks before the answer.
    Unanswered,
    /// The same, and no new connection can be made until that is mended.
    UnansweredAndDown,
    /// It never arrives, and the connection stays open, as when its sender is paused.
    Withheld,
}

#[derive(Default)]
pub(super) struct Relay {
    pub(super) next: Mutex<Option<Mishap>>,
    pub(super) is_down: AtomicBool,
    /// While set, nothing passes and nothing is closed.
    pub(super) is_frozen: watch::Sender<bool>,
    /// How many the writers have had the database run or prepare.
    pub(super) statements: AtomicUsize,
}

impl Relay {
    /// Also gives the schema as it is reached through the relay.
    pub(super) async fn to(schema: &Schema) -> (Arc<Self>, Schema) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let database = schema.url.split(['@', '/']).nth(3).unwrap().to_owned();
        let url = schema.url.replace(&database, &listener.local_addr().unwrap().to_string());
        let relay = Arc::new(Self::default());
        let serving = Arc::clone(&relay);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                if !serving.is_down.load(SeqCst) {
                    tokio::spawn(Arc::clone(&serving).carry(client, database.clone()));
                }
            }
        });
        (relay, Schema { url })
    }

    pub(super) fn befall(&self, mishap: Mishap) {
        *self.next.lock().unwrap() = Some(mishap);
    }

    pub(super) fn has_struck(&self) -> bool {
        self.next.lock().unwrap().is_none()
    }

    async fn carry(self: Arc<Self>, mut client: TcpStream, database: String) -> io::Result<()> {
        let mut server = TcpStream::connect(database).await?;
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        let last = {
            let ((mut asked, mut told), (mut answers, mut requests)) =
                (client.split(), server.split());
            tokio::select! {
                _ = tokio::io::copy(&mut answers, &mut told) => return Ok(()),
                last = self.requests(&mut asked, &mut requests) => last?,
            }
        };
        if let Some(commit) = last {
            server.write_all(&commit).await?;
            server.read_u8().await?;
        }
        Ok(())
    }

    /// Ends where the connection is to break, with the message that is still to arrive.
    async fn requests(
        &self,
        from: &mut (impl AsyncReadExt + Unpin),
        to: &mut (impl AsyncWriteExt + Unpin),
    ) -> io::Result<Option<Vec<u8>>> {
        let startup = message(from, Vec::new()).await?;
        let is_writer = String::from_utf8_lossy(&startup).contains("lictor writer");
        to.write_all(&startup).await?;
        loop {
            let kind = from.read_u8().await?;
            let message = message(from, vec![kind]).await?;
            drop(self.is_frozen.subscribe().wait_for(|is_frozen| !is_frozen).await);
            self.statements.fetch_add(usize::from(is_writer && b"SQ".contains(&kind)), SeqCst);
            let is_commit = is_writer && kind == b'Q' && message.ends_with(b"COMMIT\0");
            let mishap = self.next.lock().unwrap().take_if(|_| is_commit);
            match mishap {
                None => to.write_all(&message).await?,
                Some(Mishap::Lost) => return Ok(None),
                Some(Mishap::Withheld) => std::future::pending().await,
                Some(unanswered) => {
                    self.is_down.store(unanswered == Mishap::UnansweredAndDown, SeqCst);
                    return Ok(Some(message));
                }
            }
        }
    }
}

async fn message(
    from: &mut (impl AsyncReadExt + Unpin),
    mut bytes: Vec<u8>,
) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?;
    bytes.extend(length.to_be_bytes());
    from.take(u64::from(length) - 4).read_to_end(&mut bytes).await.map(|_| bytes)
}
