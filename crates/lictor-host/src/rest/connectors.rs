//! `/v1/connectors`.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use lictor_core::store::Connector;
use lictor_core::{Role, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::auth::APerson;
use super::params::Id;
use super::{LocalReader, Problem};
use crate::{Host, connector};

#[derive(Serialize, JsonSchema)]
pub(super) struct ConnectorPage {
    connectors: Vec<ConnectorSummary>,
    next: Option<String>,
}

/// That an agent has a connector address. The address itself is not kept.
#[derive(Serialize, JsonSchema)]
pub(super) struct ConnectorSummary {
    agent: String,
    /// Who made it.
    person: String,
    #[schemars(with = "String")]
    created_at: Timestamp,
}

/// A new connector address. It is shown this once.
#[derive(Serialize, JsonSchema)]
pub(super) struct NewConnector {
    #[serde(flatten)]
    summary: ConnectorSummary,
    /// Whoever has this is the agent.
    url: String,
    /// The end of `url`, for a host that is reached under another name.
    path: String,
}

impl From<Connector> for ConnectorSummary {
    fn from(Connector { agent, person, created_at, .. }: Connector) -> Self {
        Self { agent, person, created_at }
    }
}

pub(super) async fn list(
    State(host): State<Host>,
    person: APerson,
    request: Request,
) -> Result<Json<ConnectorPage>, Problem> {
    if request.extensions().get::<LocalReader>().is_none() {
        person.with(Role::Operator)?;
    }
    let connectors = connector::list(&host).await?.into_iter().map(Into::into).collect();
    Ok(Json(ConnectorPage { connectors, next: None }))
}

pub(super) async fn create(
    State(host): State<Host>,
    person: APerson,
    Id(agent): Id<String>,
) -> Result<Json<NewConnector>, Problem> {
    let (person, current) = (person.with(Role::Operator)?, host.current());
    if current.identities.agent(&agent).is_none() {
        return Err(Problem::new(StatusCode::NOT_FOUND, "No agent of that name is configured."));
    }
    let (connector, path) = connector::create(&host, &agent, &person).await?;
    let url = format!("{}{path}", current.base_url);
    Ok(Json(NewConnector { summary: connector.into(), url, path }))
}

pub(super) async fn revoke(
    State(host): State<Host>,
    person: APerson,
    Id(agent): Id<String>,
) -> Result<Json<ConnectorSummary>, Problem> {
    let revoked = connector::revoke(&host, &agent, &person.with(Role::Operator)?).await?;
    let none = |_| Problem::new(StatusCode::NOT_FOUND, "That agent has no connector address.");
    Ok(Json(revoked.map_err(none)?.into()))
}
