//! The web console, and the page of an approval link. Every request passes the `gate`; the pages
//! then ask the desk, which decides.

mod case;
mod fault;
mod gate;
mod layout;
mod link;
mod pages;
mod passkeys;
mod show;
mod sign_in;

use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use lictor_core::Role::{self, Approver, Auditor, Operator};
use lictor_fs::Workspace;

use self::fault::Fault;
use self::gate::{Arrival, action, open, page};
use self::pages::{account, agents, budgets, call, grants, inbox, journal, mandates, outcomes};
pub use self::passkeys::reset_passkeys;
use crate::config::{Config, ConsoleConfig};
use crate::identity::OidcSettings;
use crate::links;
use crate::openapi::{Audience, Outcome};
use crate::rest::Route;

const EVERYONE: &[Role] = &[Approver, Operator, Auditor];
/// An auditor changes nothing.
const IN_CHARGE: &[Role] = &[Approver, Operator];

type Reply = Result<Response, Fault>;

/// What the console needs of the configuration in force.
pub(crate) struct Console {
    settings: ConsoleConfig,
    agents: Vec<String>,
    provider: Option<OidcSettings>,
    /// Unguarded, but within its bounds and protections. It is only read, for diffs.
    workspace: Option<Workspace>,
}

impl Console {
    pub(crate) fn new(config: &Config, workspace: Option<Workspace>) -> Self {
        Self {
            settings: config.console,
            agents: config.agents.iter().map(|agent| agent.name.clone()).collect(),
            provider: config.identity.oidc.clone(),
            workspace,
        }
    }
}

/// The routes that others link to, which the OpenAPI document therefore lists.
pub(crate) fn entrances() -> Vec<Route> {
    let html = || [Outcome::text("text/html", "A page.")];
    vec![
        page("/console", inbox::show)
            .named("showConsole", "Show the console. A browser is first sent to sign in.")
            .audience(&[Audience::Approver, Audience::Operator, Audience::Auditor])
            .answers(html()),
        open(Method::GET, links::ROUTE, link::show)
            .named("showApprovalPage", "Show a call to the holder of an approval link.")
            .audience(&[Audience::Public])
            .answers(html()),
        open(Method::POST, links::ROUTE, link::submit)
            .named("submitApprovalPage", "Approve or deny a call at an approval link, once.")
            .audience(&[Audience::Public])
            .body_as::<link::Form>("application/x-www-form-urlencoded")
            .answers(html()),
    ]
}

/// The routes that only the console's own pages use. A new page also takes a row in `layout::TABS`.
pub(crate) fn interior() -> Vec<Route> {
    vec![
        page("/console/", inbox::show),
        page("/console/live", inbox::pulse).untraced(),
        page("/console/calls/{id}", call::show),
        page("/console/calls/{id}/arguments", call::arguments),
        page("/console/outcomes", outcomes::show),
        page("/console/runs", pages::runs::show),
        page("/console/runs/{id}", pages::runs::one::show),
        page("/console/journal", journal::show),
        page("/console/budgets", budgets::show),
        page("/console/agents", agents::show),
        page("/console/grants", grants::show),
        page("/console/mandates", mandates::show),
        page("/console/account", account::show),
        action("/console/calls/{id}/decide", &[Approver], call::decide),
        action("/console/calls/{id}/resolve", &[Operator], outcomes::resolve),
        action("/console/agents/{name}/suspend", IN_CHARGE, agents::suspend),
        action("/console/agents/{name}/reinstate", &[Operator], agents::reinstate),
        action("/console/grants/{id}/revoke", IN_CHARGE, grants::revoke),
        action("/console/mandates/{id}/revoke", IN_CHARGE, mandates::revoke),
        action("/console/passkeys/add", IN_CHARGE, passkeys::add),
        action("/console/passkeys/remove", IN_CHARGE, passkeys::remove),
        action("/console/passkeys/reset", &[Operator], passkeys::reset),
        action("/console/sign-out", EVERYONE, sign_in::out),
        open(Method::GET, "/console/sign-in", sign_in::show),
        open(Method::POST, "/console/sign-in", sign_in::with_token),
        open(Method::GET, "/console/oidc/begin", sign_in::provider::begin),
        open(Method::GET, "/console/oidc/callback", sign_in::provider::finish),
        open(Method::GET, "/console/assets/{name}", asset).untraced(),
    ]
}

async fn asset(arrival: Arrival) -> Reply {
    let (kind, text) = match arrival.param(0) {
        "style.css" => ("text/css; charset=utf-8", include_str!("console/assets/style.css")),
        "script.js" => ("text/javascript; charset=utf-8", include_str!("console/assets/script.js")),
        "icon.svg" => ("image/svg+xml", include_str!("console/assets/icon.svg")),
        _ => return Err(Fault::not_found()),
    };
    Ok(([(header::CONTENT_TYPE, kind)], text).into_response())
}
