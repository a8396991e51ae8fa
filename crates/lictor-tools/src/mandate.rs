//! `read_mandate`: what a caller may do and has left, in fields and in plain words.

mod words;

use lictor_core::{Balance, Decimal, Refusal, RefusalCode, Suspension, Timestamp};
use lictor_layers::DeskError;
use lictor_layers::parts::Insides;
use lictor_policy::{Bearing, Caller, Effect};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Listing, Tools};

pub(crate) const READ: &str = "read_mandate";
/// How many rules of each effect are told.
const MOST_RULES: usize = 40;

#[derive(JsonSchema)]
struct NoArguments {}

#[derive(Serialize)]
struct Standing<'a> {
    agent: &'a str,
    mandate: Option<&'a str>,
    expires_at: Option<Timestamp>,
    suspended: Option<Suspension>,
    /// A call must be within one entry of every list.
    ceiling: Vec<Vec<String>>,
    claims: &'a Value,
    allowed: Vec<Bearing>,
    needs_approval: Vec<Bearing>,
    denied: Vec<Bearing>,
    /// What a call that no rule matches gets.
    otherwise: Effect,
    /// Whether some rules are left out.
    truncated: bool,
    budgets: Vec<Allowance>,
}

#[derive(Serialize)]
struct Allowance {
    #[serde(flatten)]
    balance: Balance,
    left: Decimal,
}

pub(crate) fn listing() -> Listing {
    Listing::of::<NoArguments>(READ, "See what you may do, what needs approval, and your budgets.")
}

pub(crate) async fn read(tools: &Tools, caller: &Caller) -> Result<Value, Refusal> {
    let (desk, insides) = (tools.kernel.desk(), Insides(&tools.kernel));
    let (balances, suspensions) =
        tokio::try_join!(desk.balances_of(caller), desk.suspensions()).map_err(unavailable)?;
    let policy = insides.policy();
    let rules = policy.bearing_on(caller);
    let with = |effect| rules.iter().filter(move |rule| rule.effect == effect);
    let told = |effect| with(effect).take(MOST_RULES).cloned().collect();
    let standing = Standing {
        agent: caller.agent(),
        mandate: caller.mandate(),
        expires_at: caller.expires_at(),
        suspended: suspensions.into_iter().find(|one| one.agent == caller.agent()),
        ceiling: caller.ceiling().outline(),
        claims: caller.claims(),
        allowed: told(Effect::Allow),
        needs_approval: told(Effect::Ask),
        denied: told(Effect::Deny),
        otherwise: if policy.asks_by_default() { Effect::Ask } else { Effect::Deny },
        truncated: [Effect::Allow, Effect::Ask, Effect::Deny]
            .into_iter()
            .any(|effect| with(effect).count() > MOST_RULES),
        budgets: balances.into_iter().map(Allowance::of).collect(),
    };
    let mut result = json!(standing);
    result["summary"] = words::summary(&standing, insides.store().now()).into();
    tools.kernel.secrets().scrubber().json(&mut result);
    Ok(result)
}

impl Allowance {
    fn of(balance: Balance) -> Self {
        let left = balance.limit.saturating_sub(balance.spent).saturating_sub(balance.held);
        Self { left: left.max(Decimal::ZERO).normalize(), balance }
    }
}

fn unavailable(error: DeskError) -> Refusal {
    Refusal::new(RefusalCode::StoreUnavailable, format!("Your limits cannot be read: {error}."))
}
