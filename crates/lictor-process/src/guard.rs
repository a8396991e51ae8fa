//! Puts a sandbox behind the whole stack.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Capability, EffectKind, Refusal};
use lictor_layers::parts;
use lictor_layers::{Context, Description, Guardable, Guarded, Kernel, Network, Outcome};
use lictor_policy::{Caller, Decision, Policy, Query};
use lictor_sandbox::Provider;
use serde_json::{Value, json};

use crate::plan::Plan;
use crate::sandbox::{blocking, provider};
use crate::{Command, Output, Sandbox, Settings, Snapshot, Wish, run};

/// Time for the sandbox to start and to clear up, on top of the command's own.
const SLACK: Duration = Duration::from_mins(2);

/// The process capability: `proc:spawn` on argument vectors. [`Sandbox::guard`] makes it.
#[derive(Debug)]
pub struct Commands(Sandbox);

/// All that was worked out when a command was judged.
pub(crate) struct Ready {
    pub(crate) settings: Arc<Settings>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) snapshot: Snapshot,
    pub(crate) plan: Plan,
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) facts: Value,
    pub(crate) time: Duration,
    pub(crate) is_operators: bool,
}

impl Sandbox {
    /// Puts the sandbox behind the kernel's rules, approvals, budgets and journal.
    pub fn guard(&self, kernel: &Kernel) -> Guarded<Commands> {
        let (sandbox, watched) = (self.clone(), kernel.clone());
        let raw = tower::service_fn(move |call| run::run(call, sandbox.clone(), watched.clone()));
        kernel.guard(Commands(self.clone())).parent_service(raw)
    }
}

/// The capabilities that a shell line would need, each with its `args`. It blocks.
pub fn judge_line(
    settings: &Settings,
    policy: &Policy,
    caller: &Caller,
    wish: &Wish,
) -> Result<Vec<(Capability, Value)>, Refusal> {
    let snapshot = Snapshot::take(settings, policy, caller)?;
    let plan = Plan::new(wish, settings, &snapshot, (policy, caller))?;
    Ok(plan.needs(policy, caller, &facts(&plan, None)))
}

impl Guardable for Commands {
    type Request = Command;
    type Response = Output;

    const NAME: &'static str = "proc";

    async fn describe(
        &self,
        command: &mut Command,
        context: Context<'_>,
    ) -> Result<Description, Refusal> {
        (command.ready, command.slot) = (None, None);
        let (settings, policy) = (self.0.settings(), parts::policy_of(&context));
        let (time, ports) = match &command.handover {
            Some(handover) => (handover.time, handover.extras.ports.clone()),
            None => (command.wish.time(settings.timeout, settings.limits.time)?, Vec::new()),
        };
        let own_path = command.handover.as_ref().map(|handover| handover.path.clone());
        let is_operators = own_path.is_some();

        let given = (command.wish.clone(), Arc::clone(&settings), Arc::clone(&policy));
        let caller = context.caller().clone();
        let planned = blocking(move || {
            let (wish, settings, policy) = given;
            let snapshot = Snapshot::take(&settings, &policy, &caller)?;
            let judge = (&*policy, &caller);
            let plan = match own_path {
                Some(path) => Plan::for_operator(wish, &path, &settings, &snapshot, judge)?,
                None => Plan::new(&wish, &settings, &snapshot, judge)?,
            };
            Ok::<_, Refusal>((snapshot, plan))
        });
        let (snapshot, plan) = planned.await??;
        let provider = provider(&settings, &snapshot, &ports).await;
        let facts = facts(&plan, provider.as_ref().ok().map(|provider| provider.name()));
        let needs = match is_operators {
            true => Vec::from_iter(plan.first_need()),
            false => plan.needs(&policy, context.caller(), &facts),
        };
        let description = Description::new(EffectKind::Irreversible, json!(command.wish))
            .facts(facts.clone())
            .deadline(time.saturating_add(settings.limits.grace + SLACK));
        match provider {
            Ok(provider) => {
                let ready =
                    Ready { settings, policy, snapshot, plan, provider, facts, time, is_operators };
                command.ready = Some(Box::new(ready));
            }
            // A refusal by the rules says more, and stands wherever the command is sent.
            Err(_)
                if !is_operators
                    && refusal(&needs, &policy, context.caller(), &facts).is_some() => {}
            Err(unavailable) => return Err(unavailable),
        }
        let description = (needs.into_iter())
            .fold(description, |described, (need, args)| described.needs_with(need, args));
        Ok(if is_operators { parts::by_operator(description) } else { description })
    }

    async fn locate(&self, command: &mut Command) -> Result<Network, Refusal> {
        command.slot = Some(self.0.slot()?);
        Ok(Network::Public)
    }

    fn store(&self, output: &Output) -> Outcome {
        Outcome::of(output)
    }

    fn restore(&self, result: Value) -> Option<Output> {
        serde_json::from_value(result).ok()
    }
}

/// They are part of the digest, so an approval lapses if a program or its confinement changes.
fn facts(plan: &Plan, provider: Option<&str>) -> Value {
    let programs = plan.pins.iter().map(|(path, contents)| match contents {
        Some(contents) => json!({"path": path.to_string_lossy(), "contents": contents}),
        None => json!({"path": path.to_string_lossy()}),
    });
    json!({"provider": provider, "programs": Value::from_iter(programs)})
}

/// The first of these needs that the policy refuses.
pub(crate) fn refusal(
    needs: &[(Capability, Value)],
    policy: &Policy,
    caller: &Caller,
    facts: &Value,
) -> Option<Refusal> {
    needs.iter().find_map(|(need, args)| {
        match policy.decide(&Query::new(caller, need, args, facts)) {
            Decision::Refuse(refusal) => Some(refusal),
            _ => None,
        }
    })
}
