//! Puts each of the gate's tools behind Lictor's stack.
//!
//! A tool first plans, which changes nothing and gives the facts that rules, budgets and the buyer
//! see. Only a call that they let through is run, and what runs is that plan.

use std::marker::PhantomData;
use std::sync::Arc;

use lictor::host::Tool;
use lictor::{
    BoxError, Capability, Context, Description, EffectKind, Failure, Guardable, Kernel, Opened,
    Outcome, Parent, Refusal,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::catalogue::euros;
use crate::gate::Gate;

pub(crate) const READ: &str = "purchasing:read";
pub(crate) const REQUEST: &str = "purchasing:request";
pub(crate) const ORDER: &str = "purchasing:order";
pub(crate) const AMEND: &str = "purchasing:amend";
pub(crate) const WITHDRAW: &str = "purchasing:withdraw";

/// A tool, as the type of its arguments.
pub(crate) trait Step:
    DeserializeOwned + Serialize + JsonSchema + Send + Sync + Sized + 'static
{
    const NAME: &'static str;
    const ABOUT: &'static str;
    const ACTION: &'static str;
    const EFFECT: EffectKind;
    type Plan: Send + 'static;

    fn plan(
        &self,
        gate: &Gate,
        context: Context<'_>,
    ) -> impl Future<Output = Result<Planned<Self::Plan>, Refusal>> + Send;

    fn run(
        self,
        plan: Self::Plan,
        gate: &Gate,
        call: &Parent,
    ) -> impl Future<Output = Result<Value, BoxError>> + Send;

    /// A call that needs this tool's action on `resource`.
    fn on(&self, resource: &str) -> Description {
        Description::new(Self::EFFECT, json!(self)).needs(Capability::new(Self::ACTION, resource))
    }
}

/// A call, and its plan or why there is none. A retry of a call that has run needs no plan.
pub(crate) type Planned<Plan> = (Description, Result<Plan, Refusal>);

pub(crate) fn tool<S: Step>(kernel: &Kernel, gate: &Arc<Gate>) -> Tool {
    let stack = kernel.guard(Guard::<S>(Arc::clone(gate), PhantomData));
    let gate = Arc::clone(gate);
    let service = stack.parent_service(tower::service_fn(move |opened: Opened<Guard<S>>| {
        let (gate, (Job { arguments, plan }, call)) = (Arc::clone(&gate), opened.into_parts());
        async move {
            let plan = plan.ok_or_else(|| Failure::new("not_planned", "Send it again."))?;
            arguments.run(plan, &gate, &call).await
        }
    }));
    let tool = Tool::new(S::NAME, S::ABOUT, &service, |arguments| Job { arguments, plan: None });
    let tool = tool.needs([S::ACTION.into()]).effect(S::EFFECT);
    if S::EFFECT == EffectKind::Irreversible { tool.transactional() } else { tool }
}

struct Guard<S>(Arc<Gate>, PhantomData<S>);

struct Job<S: Step> {
    arguments: S,
    plan: Option<S::Plan>,
}

impl<S: Step> Guardable for Guard<S> {
    type Request = Job<S>;
    type Response = Value;
    const NAME: &'static str = "purchasing";

    async fn describe(&self, job: &mut Job<S>, call: Context<'_>) -> Result<Description, Refusal> {
        let (description, plan) = job.arguments.plan(&self.0, call).await?;
        Ok(match plan {
            Ok(plan) => {
                job.plan = Some(plan);
                description
            }
            Err(refusal) => description.refused_unless_retry(refusal),
        })
    }

    fn store(&self, result: &Value) -> Outcome {
        let charged = result["charged"].as_str().and_then(|amount| amount.parse().ok());
        let outcome = Outcome::new(result.clone());
        charged.into_iter().fold(outcome, |outcome, amount| outcome.cost(euros(), amount))
    }

    fn restore(&self, result: Value) -> Option<Value> {
        Some(result)
    }
}
