//! Gives up on `server/discover` sooner than `rmcp` does, since some older servers never answer a
//! method that they do not know, and the host must be ready before `rmcp`'s wait is over.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, RequestId, ServerJsonRpcMessage};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::connection::Switchboard;

const PATIENCE: Duration = Duration::from_secs(5);

pub(super) enum Probe {
    /// Not sent yet.
    Expected,
    Open(RequestId, Instant),
    /// `initialize` has followed it, which a late answer would upset.
    GivenUp(RequestId),
    /// Answered, or left to `rmcp`.
    Over,
}

impl Probe {
    pub(super) fn note(&mut self, sent: &ClientJsonRpcMessage) {
        if let (Self::Expected, ClientJsonRpcMessage::Request(sent)) = (&self, sent)
            && matches!(sent.request, ClientRequest::DiscoverRequest(_))
        {
            *self = Self::Open(sent.id.clone(), Instant::now() + PATIENCE);
        }
    }

    /// The next message, or in its place the error that has `rmcp` try `initialize`.
    pub(super) async fn next(
        &mut self,
        output: &mut mpsc::Receiver<ServerJsonRpcMessage>,
        board: &Switchboard,
    ) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = match self {
                Self::Open(id, deadline) => match timeout_at(*deadline, output.recv()).await {
                    Ok(message) => message?,
                    Err(_) => {
                        let (id, error) =
                            (id.clone(), ErrorData::invalid_request("no answer", None));
                        *self = Self::GivenUp(id.clone());
                        board.hurried.cancel();
                        return Some(ServerJsonRpcMessage::error(error, Some(id)));
                    }
                },
                _ => output.recv().await?,
            };
            match self {
                Self::GivenUp(id) if answers(&message, id) => continue,
                Self::Open(id, _) if answers(&message, id) => *self = Self::Over,
                _ => {}
            }
            return Some(message);
        }
    }
}

fn answers(message: &ServerJsonRpcMessage, id: &RequestId) -> bool {
    match message {
        ServerJsonRpcMessage::Response(response) => response.id == *id,
        ServerJsonRpcMessage::Error(error) => error.id.as_ref().is_none_or(|own| own == id),
        _ => false,
    }
}
