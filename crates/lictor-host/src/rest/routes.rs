//! The table of routes. The router and the OpenAPI document are both made from it.

use axum::http::{Method, StatusCode};
use serde_json::{Map, Value};

use super::{
    Route, approvals, books, calls, connectors, events, health, openapi, params, questions, tools,
};
use crate::openapi::Audience::{self, Agent, Approver, Auditor, Operator, Public};
use crate::openapi::{Operation, Outcome, Shape};

const PEOPLE: &[Audience] = &[Approver, Operator, Auditor];
const AGENTS_AND_PEOPLE: &[Audience] = &[Agent, Approver, Operator, Auditor];

pub(super) fn operations() -> Vec<Operation> {
    rest().into_iter().map(|route| route.operation).chain(mcp()).collect()
}

pub(super) fn rest() -> Vec<Route> {
    [tools(), calls(), approvals(), questions(), books(), connectors(), the_host()]
        .into_iter()
        .chain([super::mandates::routes(), super::agents::routes()])
        .flatten()
        .chain(super::resource::routes())
        .chain(crate::models::routes())
        .chain(super::audit::routes())
        .chain(crate::console::entrances())
        .chain(super::runs::routes())
        .chain(super::triggers::routes())
        .collect()
}

/// The MCP door takes every method on these paths, and the protocol defines the rest.
pub(super) fn mcp() -> Vec<Operation> {
    let (send, listen, end) =
        ("Send an MCP message.", "Listen to an MCP session.", "End an MCP session.");
    let (plain, connector) = ("/mcp", "/mcp/{secret}");
    let rows = [
        (Method::POST, plain, "sendMcp", send),
        (Method::GET, plain, "listenMcp", listen),
        (Method::DELETE, plain, "endMcp", end),
        (Method::POST, connector, "sendMcpAtConnector", send),
        (Method::GET, connector, "listenMcpAtConnector", listen),
        (Method::DELETE, connector, "endMcpAtConnector", end),
    ];
    let message = Shape::of::<Map<String, Value>>();
    let describe = |(method, path, id, summary)| {
        let events = Outcome::text("text/event-stream", "JSON-RPC messages.");
        let accepted = Outcome::empty(StatusCode::ACCEPTED);
        let (bodies, outcomes) = match method {
            Method::POST => (
                vec![("application/json", message)],
                vec![events, Outcome::json(StatusCode::OK, message), accepted],
            ),
            Method::GET => (Vec::new(), vec![events]),
            _ => (Vec::new(), vec![accepted]),
        };
        let rejected = [Outcome::problem(), Outcome::json_error(message)];
        Operation {
            id,
            summary,
            audience: &[Agent],
            is_secret_address: path == connector,
            bodies,
            outcomes: outcomes.into_iter().chain(rejected).collect(),
            ..Operation::new(method, path)
        }
    };
    rows.map(describe).into()
}

fn tools() -> Vec<Route> {
    let takes_a_call = |route: Route| {
        route
            .audience(&[Agent])
            .query::<params::Waiting>()
            .header("Idempotency-Key", "The same key and arguments give the first call's reply.")
            .body::<Map<String, Value>>()
    };
    vec![
        Route::get("/v1/tools", tools::list)
            .named("listTools", "List the tools that some rule could allow this agent.")
            .audience(&[Agent]),
        takes_a_call(Route::post("/v1/tools/{name}", tools::call))
            .named("callTool", "Call a tool. The HTTP status follows the reply's."),
        takes_a_call(Route::post("/v1/agent/tools/{name}", tools::call_always_ok))
            .named("callToolAlwaysOk", "Call a tool, and get 200 with every reply."),
    ]
}

fn calls() -> Vec<Route> {
    vec![
        Route::get("/v1/calls", calls::list)
            .named("listCalls", "List calls, newest first. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<calls::Filter>(),
        Route::get("/v1/calls/{id}", calls::show)
            .named("getCall", "Get a call's reply. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<params::Waiting>(),
        Route::post("/v1/calls/{id}/withdraw", calls::withdraw)
            .named("withdrawCall", "Take back a call that has not opened.")
            .audience(&[Agent]),
        Route::post("/v1/calls/{id}/resolve", calls::resolve)
            .named("resolveCall", "Say whether a call with an unknown outcome happened.")
            .audience(&[Operator])
            .body::<calls::Resolution>(),
    ]
}

fn approvals() -> Vec<Route> {
    vec![
        Route::get("/v1/approvals", approvals::list)
            .named("listApprovals", "List the parked calls, oldest first.")
            .audience(&[Approver])
            .query::<approvals::Cursor>(),
        Route::get("/v1/approvals/{id}", approvals::show)
            .named("getApproval", "Get one parked call.")
            .audience(&[Approver]),
        Route::post("/v1/approvals/{id}", approvals::decide)
            .named("decideApproval", "Approve or deny a parked call.")
            .audience(&[Approver])
            .body::<approvals::Verdict>(),
    ]
}

fn questions() -> Vec<Route> {
    let mut routes = vec![
        Route::get("/v1/questions", questions::list)
            .named("listQuestions", "List the questions that wait for a person, oldest first.")
            .audience(PEOPLE)
            .query::<approvals::Cursor>(),
        Route::post("/v1/questions/{id}", questions::answer)
            .named("answerQuestion", "Answer a question. It counts as verified.")
            .audience(&[Approver, Operator])
            .body::<questions::Answer>(),
    ];
    routes.extend(crate::answer::routes());
    routes
}

fn books() -> Vec<Route> {
    vec![
        Route::get("/v1/grants", books::grants)
            .named("listGrants", "List the remembered approvals that can still be used.")
            .audience(PEOPLE),
        Route::post("/v1/grants/{id}/revoke", books::revoke)
            .named("revokeGrant", "End a remembered approval.")
            .audience(&[Approver, Operator]),
        Route::get("/v1/budgets", books::budgets)
            .named("listBudgets", "Show where each allowance stands. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<super::mandates::Cursor>(),
        Route::get("/v1/events", events::stream)
            .named("followJournal", "Follow the journal. An agent sees its own records.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<events::Start>()
            .header("Last-Event-ID", "The seq to resume after. It overrides `after`.")
            .answers([Outcome::text("text/event-stream", "One event a record; its id is seq.")]),
    ]
}

fn connectors() -> Vec<Route> {
    vec![
        Route::get("/v1/connectors", connectors::list)
            .named("listConnectors", "List the agents that have a connector address.")
            .audience(&[Operator]),
        Route::post("/v1/connectors/{agent}", connectors::create)
            .named("createConnector", "Give an agent an MCP address, in place of any that it has.")
            .audience(&[Operator]),
        Route::post("/v1/connectors/{agent}/revoke", connectors::revoke)
            .named("revokeConnector", "End an agent's connector address.")
            .audience(&[Operator]),
    ]
}

fn the_host() -> Vec<Route> {
    vec![
        Route::get("/v1/openapi.json", openapi::document)
            .named("getOpenApi", "Get this document. An agent's token narrows it to its tools.")
            .audience(&[Public])
            .query::<openapi::View>(),
        Route::get("/metrics", health::metrics)
            .named("getMetrics", "Get the host's metrics.")
            .audience(&[Operator])
            .answers([Outcome::text("text/plain", "Prometheus's text format.")]),
        Route::get("/healthz", health::alive)
            .named("checkAlive", "Check that the host is alive.")
            .audience(&[Public])
            .untraced(),
        Route::new(Method::GET, "/readyz", health::ready())
            .named("checkReady", "Check that the host can write its store and is not stopping.")
            .audience(&[Public])
            .answers([Outcome::json(StatusCode::OK, Shape::of::<health::Health>())])
            .answers([Outcome::problem()])
            .untraced(),
    ]
}
