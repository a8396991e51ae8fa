//! Tells an OAuth client where to get a token: RFC 9728's metadata, and the challenge that leads to it.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use axum::http::{Method, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Problem, Route};
use crate::Host;
use crate::host::Composition;
use crate::openapi::{Audience, Outcome, Shape};

const OF_THE_HOST: &str = "/.well-known/oauth-protected-resource";
const OF_MCP: &str = "/.well-known/oauth-protected-resource/mcp";

/// What a token is wanted for.
#[derive(Clone, Copy)]
pub(crate) enum Resource {
    Host,
    Mcp,
}

/// Who issues tokens for this host.
#[derive(Serialize, JsonSchema)]
struct ProtectedResource {
    resource: String,
    resource_name: &'static str,
    authorization_servers: Vec<String>,
    bearer_methods_supported: Vec<&'static str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    scopes_supported: Vec<String>,
}

pub(super) fn routes() -> Vec<Route> {
    let route = |path, resource: Resource| {
        let describe = move |State(host): State<Host>| async move {
            // A client in a web page asks before it has been admitted to anything.
            ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], resource.describe(&host)).into_response()
        };
        let found = Outcome::json(StatusCode::OK, Shape::of::<ProtectedResource>());
        Route::new(Method::GET, path, get(describe))
            .audience(&[Audience::Public])
            .answers([found, Outcome::problem()])
    };
    vec![
        route(OF_THE_HOST, Resource::Host)
            .named("getProtectedResource", "Say who issues tokens for this host, if anyone does."),
        route(OF_MCP, Resource::Mcp)
            .named("getProtectedMcp", "Say who issues tokens for /mcp, if anyone does."),
    ]
}

impl Resource {
    /// The value of `WWW-Authenticate`. `error` is one of RFC 6750's codes.
    pub(super) fn challenge(self, host: &Host, error: Option<&str>, scope: Option<&str>) -> String {
        let current = host.current();
        if current.identities.issuers().next().is_none() {
            return "Bearer realm=\"lictor\"".into();
        }
        let metadata = format!("{}{OF_THE_HOST}{}", current.base_url, self.path());
        let mut challenge = format!("Bearer resource_metadata=\"{metadata}\"");
        let scope = scope.map_or_else(|| scopes(&current).join(" "), str::to_owned);
        for (name, value) in [("error", error.unwrap_or_default()), ("scope", &scope)] {
            if !value.is_empty() {
                challenge += &format!(", {name}=\"{value}\"");
            }
        }
        challenge
    }

    fn describe(self, host: &Host) -> Result<Json<ProtectedResource>, Problem> {
        let current = host.current();
        let issuers = current.identities.issuers().map(|one| one.provider.issuer.clone());
        let authorization_servers = Vec::from_iter(issuers);
        if authorization_servers.is_empty() {
            let detail =
                "This host has no OAuth issuer. It takes the tokens that it is set up with.";
            return Err(Problem::new(StatusCode::NOT_FOUND, detail));
        }
        Ok(Json(ProtectedResource {
            resource: format!("{}{}", current.base_url, self.path()),
            resource_name: "Lictor",
            authorization_servers,
            bearer_methods_supported: vec!["header"],
            scopes_supported: scopes(&current),
        }))
    }

    fn path(self) -> &'static str {
        match self {
            Self::Host => "",
            Self::Mcp => "/mcp",
        }
    }
}

fn scopes(current: &Composition) -> Vec<String> {
    let all = current.identities.issuers().flat_map(|issuer| issuer.scopes.iter().cloned());
    BTreeSet::from_iter(all).into_iter().collect()
}
