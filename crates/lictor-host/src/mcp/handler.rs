//! The MCP methods that the host serves.
#![expect(deprecated, reason = "logging is on its way out of MCP, and upstreams still log")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use lictor_core::{Refusal, RefusalCode};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, CustomRequest,
    CustomResult, ErrorCode, GetPromptRequestParams, GetPromptResponse, Implementation,
    ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    LoggingLevel, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, SetLevelRequestParams, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::exchange::{Answer, Exchange, Wish, is_in_session};
use super::updates::Wanted;
use super::visit::Visit;
use super::{catalog, results};
use crate::Host;
use crate::host::Composition;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answered<T> = Result<T, ErrorData>;

const INSTRUCTIONS: &str = "Rules decide each call, and some calls wait for a person. When a \
    reply's status is not completed, do what its next_step says.";

/// Serves one session, or one request that has none.
pub(super) struct Handler {
    host: Host,
    /// Fires when the client will send nothing more.
    closing: CancellationToken,
    is_announcing: AtomicBool,
    session_log_level: Mutex<LoggingLevel>,
}

impl Handler {
    pub(super) fn new(host: Host, closing: CancellationToken) -> Self {
        let session_log_level = Mutex::new(LoggingLevel::Info);
        Self { host, closing, is_announcing: AtomicBool::new(false), session_log_level }
    }

    async fn exchange(&self, now: &Composition, wish: Wish, context: &Context) -> Answered<Answer> {
        let of_session = *self.session_log_level.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = Wanted {
            progress: context.meta.get_progress_token(),
            logs_from: context.meta.log_level().or(is_in_session(context).then_some(of_session)),
        };
        let visit = Visit::of(&context.extensions)?;
        Exchange { host: &self.host, tools: &now.tools, context, visit, wanted }.answer(wish).await
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        // All of them always, since a reload can add an upstream in the middle of a session.
        let capabilities = (ServerCapabilities::builder().enable_logging().enable_completions())
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("lictor", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.host.current().tools.listing(name).and_then(catalog::tool)
    }

    async fn list_tools(&self, page: Page, context: Context) -> Answered<ListToolsResult> {
        let caller = &lister(page, &context)?.caller;
        Ok(ListToolsResult::with_all_items(catalog::tools(&self.host.current(), caller)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answered<CallToolResponse> {
        let (current, tool) = (self.host.current(), request.name.into_owned());
        let is_upstream = current.tools.listing(&tool).is_some_and(|one| one.upstream.is_some());
        // The table has an entry for each method below, under the method's name.
        let arguments = match tool.contains('/') {
            true => Err(Refusal::new(RefusalCode::UnknownTool, format!("{tool} is not a tool."))),
            false => (Visit::of(&context.extensions)?.fault.clone())
                .map_or_else(|| Ok(Value::Object(request.arguments.unwrap_or_default())), Err),
        };
        let (state, responses) = (request.request_state, request.input_responses);
        let wish = Wish { tool, arguments, state, responses };
        let reply = match self.exchange(&current, wish, &context).await? {
            Answer::InputRequired(required) => return Ok(required.into()),
            Answer::Reply(reply) => reply,
        };
        if let Some(error) =
            results::missing_capability(&reply).filter(|_| !is_in_session(&context))
        {
            return Err(error);
        }
        let marks_errors = current.mcp.marks_errors(Visit::of(&context.extensions)?.caller.agent());
        let passed_on = is_upstream.then(|| results::of_upstream_tool(&reply)).flatten();
        Ok(passed_on.unwrap_or_else(|| results::of_reply(&reply, marks_errors)).into())
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Answered<ListPromptsResult> {
        let caller = &lister(page, &context)?.caller;
        let prompts = self.host.current().upstreams.prompts(caller);
        Ok(ListPromptsResult::with_all_items(catalog::all_typed(prompts)))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Answered<GetPromptResponse> {
        let arguments = request.arguments.unwrap_or_default();
        let wish = Wish {
            tool: "prompts/get".into(),
            arguments: Ok(json!({"name": request.name, "arguments": arguments})),
            state: request.request_state,
            responses: request.input_responses,
        };
        match self.exchange(&self.host.current(), wish, &context).await? {
            Answer::InputRequired(required) => Ok(required.into()),
            Answer::Reply(reply) => {
                results::or_error(&reply, None).map(GetPromptResponse::Complete)
            }
        }
    }

    async fn list_resources(&self, page: Page, context: Context) -> Answered<ListResourcesResult> {
        let caller = &lister(page, &context)?.caller;
        let resources = self.host.current().upstreams.resources(caller);
        Ok(ListResourcesResult::with_all_items(catalog::all_typed(resources)))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Answered<ListResourceTemplatesResult> {
        let caller = &lister(page, &context)?.caller;
        let templates = self.host.current().upstreams.resource_templates(caller);
        Ok(ListResourceTemplatesResult::with_all_items(catalog::all_typed(templates)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answered<ReadResourceResponse> {
        let wish = Wish {
            tool: "resources/read".into(),
            arguments: Ok(json!({"uri": request.uri})),
            state: request.request_state,
            responses: request.input_responses,
        };
        match self.exchange(&self.host.current(), wish, &context).await? {
            Answer::InputRequired(required) => Ok(required.into()),
            Answer::Reply(reply) => {
                results::or_error(&reply, Some(&request.uri)).map(ReadResourceResponse::Complete)
            }
        }
    }

    async fn complete(
        &self,
        mut request: CompleteRequestParams,
        context: Context,
    ) -> Answered<CompleteResult> {
        request.meta = None;
        let (tool, arguments) = ("completion/complete".into(), Ok(json!(request)));
        let wish = Wish { tool, arguments, state: None, responses: None };
        match self.exchange(&self.host.current(), wish, &context).await? {
            // MCP has no way to ask for input here.
            Answer::InputRequired(_) => Ok(CompleteResult::default()),
            Answer::Reply(reply) => results::or_error(&reply, None),
        }
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Answered<()> {
        *self.session_log_level.lock().unwrap_or_else(PoisonError::into_inner) = request.level;
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if let Ok(Some(changes)) = Visit::of(&context.extensions).map(|visit| visit.changes.clone())
            && !self.is_announcing.swap(true, Ordering::Relaxed)
        {
            let announcing = changes.announce_in_session(context.peer);
            tokio::spawn(self.closing.clone().run_until_cancelled_owned(announcing));
        }
    }

    fn accepted_subscription_filter(&self, all: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // `rmcp` narrows it to the capabilities.
        Some(all.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answered<()> {
        let visit = Visit::of(&context.request_context().extensions)?;
        let Some(changes) = visit.changes.clone() else { return Ok(()) };
        tokio::select! {
            () = changes.announce_to(context.sink()) => {}
            () = context.cancelled() => {}
            () = self.closing.cancelled() => {}
        }
        Ok(())
    }

    /// A known method comes here too, when its `params` cannot be read.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: Context,
    ) -> Answered<CustomResult> {
        let needs = match request.method.as_str() {
            "prompts/get" => "`name`, and `arguments` as an object",
            "resources/read" => "`uri`",
            "completion/complete" => "`ref` and `argument`",
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "No such method.", None)),
        };
        Err(ErrorData::invalid_params(format!("{} takes {needs}.", request.method), None))
    }
}

/// Who asks for a list. Every list is one page, so no cursor is ever right.
fn lister(page: Page, context: &Context) -> Answered<&Visit> {
    if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
        return Err(ErrorData::invalid_params("This list has one page. Leave `cursor` out.", None));
    }
    Visit::of(&context.extensions)
}
