//! Answers the requests that a 2025 upstream makes of its client.

use std::sync::Arc;

use rmcp::model::{
    ClientResult, CustomResult, Implementation, InitializeRequestParams, ProtocolVersion,
    ServerNotification, ServerRequest,
};
use rmcp::service::{NotificationContext, RequestContext, Service};
use rmcp::{ErrorData, RoleClient};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::Switchboard;
use super::line::Event;

/// Carries a request through `rmcp` unparsed, with the id of the call that it is for.
pub(super) fn wrap(mut request: Value, addressee: Option<i64>) -> Value {
    let mut question = json!({"method": request["method"].take()});
    if request["params"].is_object() {
        question["params"] = request["params"].take();
    }
    let params = json!({"addressee": addressee, "question": question});
    json!({"jsonrpc": "2.0", "id": request["id"].take(), "method": "lictor/relay", "params": params})
}

pub(super) struct Handler(pub(super) Arc<Switchboard>);

impl Handler {
    async fn relay(&self, mut wrapped: Value) -> Result<Value, String> {
        let Some(line) = wrapped["addressee"].as_i64().and_then(|id| self.0.line(id)) else {
            let method = &wrapped["question"]["method"];
            tracing::warn!(upstream = self.0.name, "turned down {method}: its call cannot be told");
            return Err("The host cannot tell whose call this request belongs to.".into());
        };
        let (answer, answered) = oneshot::channel();
        let question = Event::Question(wrapped["question"].take(), answer);
        line.events.try_send(question).map_err(|_| "The call takes no more requests.")?;
        answered.await.map_err(|_| "The call is over.")?
    }
}

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        // The switchboard wraps every request but a ping.
        let ServerRequest::CustomRequest(request) = request else {
            return Ok(ClientResult::empty(()));
        };
        let relayed =
            context.ct.run_until_cancelled(self.relay(request.params.unwrap_or_default()));
        let result = relayed.await.unwrap_or_else(|| Err("It was cancelled.".into()));
        let result = result.map_err(|why| ErrorData::invalid_request(why, None))?;
        Ok(ClientResult::CustomResult(CustomResult(result)))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    /// Roots are left out: a server applies them to the whole session, which all agents share.
    fn get_info(&self) -> InitializeRequestParams {
        let capabilities = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}});
        let capabilities = serde_json::from_value(capabilities).unwrap_or_default();
        let host = Implementation::new("lictor", env!("CARGO_PKG_VERSION"));
        InitializeRequestParams::new(capabilities, host)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}
