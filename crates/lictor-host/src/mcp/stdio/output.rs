//! Standard output: whole lines, from one writer.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use serde::Serialize;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

const QUEUE: usize = 16;
/// A process that dies closes its two ends one after the other.
const CLOSING: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(super) struct Output {
    lines: mpsc::Sender<Vec<u8>>,
    hung_up: CancellationToken,
}

impl Output {
    /// The future writes until every clone is dropped. `hung_up` fires once nobody reads.
    pub(super) fn to_stdout(hung_up: CancellationToken) -> (Self, impl Future<Output = ()>) {
        let (lines, mut queued) = mpsc::channel::<Vec<u8>>(QUEUE);
        let output = Self { lines, hung_up: hung_up.clone() };
        let writing = async move {
            let mut stdout = tokio::io::stdout();
            while let Some(line) = queued.recv().await {
                if stdout.write_all(&line).await.is_err() || stdout.flush().await.is_err() {
                    return hung_up.cancel();
                }
            }
        };
        (output, writing)
    }

    pub(super) async fn send(&self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.lines.send(line).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    /// At the end of the input, tells a client that still reads from one that is gone. Left to the
    /// next write, that would be found out only after a reply had counted as delivered.
    pub(super) async fn check_for_reader(&self) {
        sleep(CLOSING).await;
        // A plain file cannot be polled, and is never gone.
        let copy = io::stdout().as_fd().try_clone_to_owned();
        if let Ok(stdout) = copy.and_then(pipe::Sender::from_owned_fd_unchecked)
            && let Ok(Ok(state)) = timeout(CLOSING, stdout.ready(Interest::WRITABLE)).await
            && state.is_write_closed()
        {
            self.hung_up.cancel();
        }
    }
}
