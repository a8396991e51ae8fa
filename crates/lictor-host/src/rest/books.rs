//! `/v1/grants` and `/v1/budgets`.

use axum::Json;
use axum::extract::State;
use lictor_core::{Balance, Grant, GrantId};
use schemars::JsonSchema;
use serde::Serialize;

use super::Problem;
use super::auth::{APerson, Anyone};
use super::params::Id;
use crate::Host;
use crate::openapi::Described;

#[derive(Serialize, JsonSchema)]
pub(super) struct GrantPage {
    grants: Vec<Described<Grant>>,
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct BudgetPage {
    budgets: Vec<Described<Balance>>,
    next: Option<String>,
}

pub(super) async fn grants(
    State(host): State<Host>,
    _: APerson,
) -> Result<Json<GrantPage>, Problem> {
    Ok(Json(GrantPage { grants: Described::each(host.kernel.desk().grants().await?), next: None }))
}

pub(super) async fn revoke(
    State(host): State<Host>,
    APerson(person): APerson,
    Id(id): Id<GrantId>,
) -> Result<Json<Described<Grant>>, Problem> {
    Ok(Json(Described(host.kernel.desk().revoke(&person, id).await?)))
}

pub(super) async fn budgets(
    State(host): State<Host>,
    who: Anyone,
) -> Result<Json<BudgetPage>, Problem> {
    let budgets = Described::each(host.kernel.desk().balances(who.agent()).await?);
    Ok(Json(BudgetPage { budgets, next: None }))
}
