//! `/v1/grants` and `/v1/budgets`.

use axum::Json;
use axum::extract::State;
use lictor_core::{Grant, GrantId};
use serde_json::{Value, json};

use super::Problem;
use super::auth::{APerson, Anyone};
use super::params::Id;
use crate::Host;

pub(super) async fn grants(State(host): State<Host>, _: APerson) -> Result<Json<Value>, Problem> {
    Ok(Json(json!({"grants": host.kernel.desk().grants().await?, "next": null})))
}

pub(super) async fn revoke(
    State(host): State<Host>,
    APerson(person): APerson,
    Id(id): Id<GrantId>,
) -> Result<Json<Grant>, Problem> {
    Ok(Json(host.kernel.desk().revoke(&person, id).await?))
}

pub(super) async fn budgets(State(host): State<Host>, who: Anyone) -> Result<Json<Value>, Problem> {
    Ok(Json(json!({"budgets": host.kernel.desk().balances(who.agent()).await?, "next": null})))
}
