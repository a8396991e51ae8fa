//! MCP on a child's standard streams: one message a line.

mod probe;
mod process;
mod skim;
mod stderr;

use std::io;
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Mutex, mpsc};
use tokio::time::timeout;

use self::probe::Probe;
pub(crate) use self::process::Process;
use self::skim::Skim;
use super::switchboard::Departure;
use super::{Greeting, LARGEST_MESSAGE, Switchboard};
use crate::setback::Setback;

const GONE: &str = "exited or closed its streams";

pub(super) struct Streams {
    board: Arc<Switchboard>,
    input: Arc<Mutex<ChildStdin>>,
    output: mpsc::Receiver<ServerJsonRpcMessage>,
    probe: Probe,
}

impl Streams {
    pub(super) fn new(
        (input, output): (ChildStdin, ChildStdout),
        board: &Arc<Switchboard>,
        greeting: Greeting,
    ) -> Self {
        let (deliver, delivered) = mpsc::channel(16);
        tokio::spawn(read(output, Arc::clone(board), deliver));
        let probe = if greeting == Greeting::Hasty { Probe::Expected } else { Probe::Over };
        Self {
            board: Arc::clone(board),
            input: Arc::new(Mutex::new(input)),
            output: delivered,
            probe,
        }
    }
}

impl Transport<RoleClient> for Streams {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.probe.note(&message);
        let (board, input) = (Arc::clone(&self.board), Arc::clone(&self.input));
        async move {
            let mut text = serde_json::to_vec(&message)?;
            text.push(b'\n');
            let mut input = timeout(board.timeout, input.lock()).await?;
            let departure = board.depart(&message);
            if matches!(departure, Departure::Withdrawn) {
                return Ok(());
            }
            let written = input.write_all(&text).await;
            if written.is_err() {
                // The reader left before the end of the line, so it cannot have acted on it.
                if let Departure::Tracked(_, line) = departure {
                    line.settle(Err(Setback::Unsent(format!("{GONE}; the call was not sent"))));
                }
                board.lose(GONE);
            }
            written
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.probe.next(&mut self.output, &self.board).await
    }

    /// The child's input closes when this is dropped.
    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What has come of the current line.
enum Partial {
    Kept(Vec<u8>),
    /// Too long to keep, so it is only skimmed for its id.
    Oversized(Skim),
}

async fn read(
    output: ChildStdout,
    board: Arc<Switchboard>,
    deliver: mpsc::Sender<ServerJsonRpcMessage>,
) {
    let mut output = BufReader::with_capacity(64 << 10, output);
    let mut partial = Partial::Kept(Vec::new());
    while let Some(Ok(chunk @ [_, ..])) = board.ended.run_until_cancelled(output.fill_buf()).await {
        let end = chunk.iter().position(|byte| *byte == b'\n');
        let piece = &chunk[..end.map_or(chunk.len(), |end| end + 1)];
        partial.extend(piece);
        let taken = piece.len();
        output.consume(taken);
        if end.is_some() {
            let line = std::mem::replace(&mut partial, Partial::Kept(Vec::new()));
            let message =
                line.interpret(&board).and_then(|shown| serde_json::from_value(shown).ok());
            if let Some(message) = message {
                drop(deliver.send(message).await);
            }
        }
    }
    if matches!(&partial, Partial::Kept(line) if !line.is_empty()) {
        partial.interpret(&board);
    }
    board.hang_up(GONE);
}

impl Partial {
    fn extend(&mut self, piece: &[u8]) {
        match self {
            Self::Kept(line) if line.len() + piece.len() <= LARGEST_MESSAGE => line.extend(piece),
            Self::Kept(line) => {
                *self = Self::Oversized(Skim::of(line));
                self.extend(piece);
            }
            Self::Oversized(skim) => skim.feed(piece),
        }
    }

    /// What `rmcp` is to see of a whole line. A bad one fails its own request and no other.
    fn interpret(self, board: &Switchboard) -> Option<Value> {
        let (skim, setback) = match self {
            Self::Oversized(skim) => (skim, Setback::too_large()),
            Self::Kept(line) if line.trim_ascii().is_empty() => return None,
            Self::Kept(line) => match serde_json::from_slice::<Value>(&line) {
                Ok(message) if is_addressed(&message) => return board.receive(message, None),
                Ok(_) => (Skim::of(&line), Setback::malformed("it is no MCP message")),
                Err(error) => (Skim::of(&line), Setback::malformed(error)),
            },
        };
        // Servers print all sorts of things by mistake, and only a spoilt answer ends a request.
        let id = skim.is_response().then(|| skim.id().or_else(|| board.only_open())).flatten();
        if id.is_none() && board.note_garbage() {
            tracing::warn!(upstream = board.name, "the upstream {setback}; such lines are ignored");
        }
        id.map(|id| board.fail(id, setback))
    }
}

fn is_addressed(message: &Value) -> bool {
    message["jsonrpc"] == "2.0" && (message["method"].is_string() || !message["id"].is_null())
}
