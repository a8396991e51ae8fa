//! MCP on standard input and output, for the one agent that the process was started for.

mod lines;
mod output;

use std::io;
use std::sync::Arc;

use lictor_core::Refusal;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{ServerInitializeError, serve_server};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::BufReader;
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use self::lines::Line;
use self::output::Output;
use super::changes::Changes;
use super::handler::Handler;
use super::message::{self, OpenRequests};
use super::visit::Visit;
use crate::{Host, telemetry};

/// Serves until the input ends or `stop` fires, and then until what is open has been answered.
pub(crate) async fn serve(host: Host, agent: String, stop: CancellationToken) {
    let (hung_up, closing) = (CancellationToken::new(), CancellationToken::new());
    let (output, writing) = Output::to_stdout(hung_up.clone());
    let (admitted, inbox) = mpsc::channel(1);
    let (requests, reader_host) = (OpenRequests::default(), host.clone());
    let reader = Reader { host: reader_host, agent, requests, output: output.clone(), hung_up };
    let reading = async {
        stop.run_until_cancelled(reader.read_into(&admitted)).await;
        reader.output.check_for_reader().await;
        closing.cancel();
        drop((reader, admitted));
    };
    let serving = async {
        let streams = Streams { inbox: Arc::new(Mutex::new(inbox)), output };
        loop {
            let handler = Handler::new(host.clone(), closing.child_token());
            match serve_server(handler, streams.clone()).await {
                Ok(running) => break drop(running.waiting().await),
                Err(
                    ServerInitializeError::ExpectedInitializeRequest(_)
                    | ServerInitializeError::InitializeFailed(_),
                ) => tracing::debug!("the client began with the wrong message"),
                Err(_) => break,
            }
        }
        stop.cancel();
    };
    tokio::join!(reading, serving, writing);
}

struct Reader {
    host: Host,
    agent: String,
    requests: OpenRequests,
    output: Output,
    hung_up: CancellationToken,
}

impl Reader {
    async fn read_into(&self, admitted: &mpsc::Sender<ClientJsonRpcMessage>) -> Option<()> {
        let mut input = BufReader::new(tokio::io::stdin());
        loop {
            let next = lines::next(&mut input, || self.host.current().limits.body);
            let line = self.hung_up.run_until_cancelled(next).await??;
            match self.admit(line) {
                Ok(message) => admitted.send(message).await.ok()?,
                Err(rejection) => self.output.send(&rejection).await.ok()?,
            }
        }
    }

    fn admit(&self, line: Line) -> Result<ClientJsonRpcMessage, Value> {
        let parsed = match line {
            Line::Whole(bytes) => message::parse(&bytes).map(|message| (message, bytes)),
            Line::Over(limit) => Err(ErrorData::invalid_request(
                format!("The line is over {limit} bytes (limits.body)."),
                None,
            )),
        };
        let (mut message, bytes) =
            parsed.map_err(|error| message::rejection(&Value::Null, &error))?;
        let fault = message::mend_arguments(&mut message, &bytes);
        self.typed(&message, fault).map_err(|error| message::rejection(&message, &error))
    }

    fn typed(
        &self,
        message: &Value,
        fault: Option<Refusal>,
    ) -> Result<ClientJsonRpcMessage, ErrorData> {
        let current = self.host.current();
        message::check_shape(message, current.limits.json_depth)?;
        let mut typed = ClientJsonRpcMessage::deserialize(message).map_err(|_| {
            ErrorData::invalid_request("This is no request, notification or response.", None)
        })?;
        let caller = current.identities.agent(&self.agent).ok_or_else(|| {
            let why = format!("The agent {} is no longer configured.", self.agent);
            ErrorData::invalid_request(why, None)
        })?;
        let (ticket, hung_up) = (self.requests.admit(message)?, self.hung_up.clone());
        let span = telemetry::piped_request_span(message::traceparent(message));
        let changes = Changes::asked_by(message, &self.host, &self.agent);
        typed.insert_extension(Visit { caller, hung_up, ticket, changes, span, fault });
        Ok(typed)
    }
}

/// What `rmcp` reads and writes. It is cloned for each try at a handshake.
#[derive(Clone)]
struct Streams {
    inbox: Arc<Mutex<mpsc::Receiver<ClientJsonRpcMessage>>>,
    output: Output,
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move { output.send(&message).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
