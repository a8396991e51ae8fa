//! A request to an upstream as the guard stack sees it.

mod describe;
pub(crate) mod questions;
mod rounds;

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Digest, EffectKind, Refusal};
use lictor_layers::{Context, Description, Guardable, Guarded, Opened, Outcome};
use lictor_tools::Observer;
use serde_json::Value;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::connection::Audience;
use crate::roster::Roster;
use crate::upstream::Upstream;

/// The capability: `tool:call`, `prompt:get` and `resource:read`.
pub(crate) struct Relay(Arc<Roster>);

/// What is asked for.
#[derive(Clone)]
pub(crate) enum Subject {
    Tool { upstream: String, name: String },
    Prompt,
    Resource,
    Completion,
}

impl Subject {
    pub(crate) fn method(&self) -> &'static str {
        match self {
            Self::Tool { .. } => "tools/call",
            Self::Prompt => "prompts/get",
            Self::Resource => "resources/read",
            Self::Completion => "completion/complete",
        }
    }
}

pub(crate) struct Request {
    subject: Subject,
    /// A tool's arguments, or the MCP params of anything else.
    arguments: Value,
    observer: Observer,
    /// Fixed when the request is described, so that what was judged is what is sent.
    plan: Option<Plan>,
}

impl Request {
    pub(crate) fn new(subject: Subject, arguments: Value, observer: Observer) -> Self {
        Self { subject, arguments, observer, plan: None }
    }
}

struct Plan {
    upstream: Arc<Upstream>,
    params: Value,
    effect: EffectKind,
    /// The hash of the tool's definition, as it was judged.
    definition: Option<Digest>,
    _keeps_it_running: TaskTrackerToken,
}

impl Relay {
    pub(crate) fn guard(roster: &Arc<Roster>) -> Guarded<Self> {
        let secrets = roster.kernel.secrets().clone();
        let send = tower::service_fn(move |opened: Opened<Self>| {
            let secrets = secrets.clone();
            async move {
                let (Request { subject, observer, plan, .. }, parent) = opened.into_parts();
                let plan = plan.ok_or("The request was never described.")?;
                let audience = Audience { parent: &parent, observer: &observer };
                let result = rounds::run(&subject, &plan, audience, &secrets).await;
                result.map_err(|why| why.for_stack(plan.upstream.name(), plan.effect))
            }
        });
        // Each exchange has its own clock, which stops while a person is asked. The stack's does not.
        roster.kernel.guard(Self(Arc::clone(roster))).deadline(Duration::MAX).parent_service(send)
    }
}

impl Guardable for Relay {
    type Request = Request;
    type Response = Value;
    const NAME: &'static str = "upstream";

    async fn describe(
        &self,
        request: &mut Request,
        context: Context<'_>,
    ) -> Result<Description, Refusal> {
        let (roster, arguments) = (&*self.0, &request.arguments);
        let (description, plan) = match &request.subject {
            Subject::Tool { upstream, name } => {
                describe::tool(roster, upstream, name, arguments, context).await
            }
            Subject::Prompt => describe::prompt(roster, arguments, context),
            Subject::Resource => describe::resource(roster, arguments, context),
            Subject::Completion => describe::completion(roster, arguments, context),
        }?;
        if context.is_approved() && !matches!(request.subject, Subject::Tool { .. }) {
            plan.upstream
                .connection()
                .await
                .map_err(|why| describe::later(&plan.upstream, &why))?;
        }
        request.plan = Some(plan);
        Ok(description)
    }

    fn store(&self, result: &Value) -> Outcome {
        Outcome::new(result.clone())
    }

    fn restore(&self, result: Value) -> Option<Value> {
        Some(result)
    }
}
