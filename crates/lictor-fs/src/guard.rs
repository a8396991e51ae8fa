//! Puts a workspace behind the whole stack.

mod description;

use std::future::ready;
use std::sync::Arc;

use lictor_core::{Action, BoxError, Capability, Refusal, RefusalCode, Secrets};
use lictor_layers::parts::Insides;
use lictor_layers::{
    Context, Description, Guardable, Guarded, Kernel, Network, Opened, Outcome, Permitted, Stack,
};
use lictor_policy::{Effect, Query};
use serde_json::Value;

pub(crate) use self::description::condition_args;
use crate::path::{Access, Place};
use crate::plan::Plan;
use crate::{FileRequest, FileResponse, Workspace, ops, stop};

/// The file capability: `fs:read` and `fs:write` on real paths. [`Workspace::guard`] makes it.
#[derive(Debug)]
pub struct Files {
    workspace: Workspace,
    kernel: Kernel,
}

impl Workspace {
    /// Puts the workspace behind the kernel's rules, approvals, budgets and journal.
    pub fn guard(self, kernel: &Kernel) -> Guarded<Files> {
        self.guard_with(kernel, |stack| stack)
    }

    /// As [`guard`](Self::guard), with a deadline or vetoes of your own.
    pub fn guard_with(
        self,
        kernel: &Kernel,
        configure: impl FnOnce(Stack<Files>) -> Stack<Files>,
    ) -> Guarded<Files> {
        let (judge, secrets) = (kernel.clone(), kernel.secrets().clone());
        let files = Files { workspace: self, kernel: kernel.clone() };
        let stack = kernel.guard(files).veto(move |call| ready(may_make_dirs(&judge, call)));
        configure(stack).parent_service(tower::service_fn(move |call| run(call, secrets.clone())))
    }
}

/// The capability that `action` on `path` would be judged as, or why no rule would be asked.
///
/// It follows symlinks, as a read or a write does. It blocks on the file system.
pub fn judge_path(
    workspace: &Workspace,
    action: &Action,
    path: &str,
) -> Result<Capability, Refusal> {
    let access = if *action == Action::FS_READ { Access::Read } else { Access::Write };
    let place = Place::find_contents(&workspace.root, &workspace.shield(), path, access)?;
    Ok(Capability::new(action.clone(), place.resource))
}

impl Guardable for Files {
    type Request = FileRequest;
    type Response = FileResponse;

    const NAME: &'static str = "fs";

    async fn describe(
        &self,
        request: &mut FileRequest,
        context: Context<'_>,
    ) -> Result<Description, Refusal> {
        request.plan = None;
        let (workspace, wish) = (self.workspace.clone(), Arc::clone(&request.wish));
        let (policy, caller) = (Insides(&self.kernel).policy(), context.caller().clone());
        let planned = stop::blocking(move |stop| {
            let mut plan = Plan::new(&workspace, wish, stop)?;
            if description::refuses_top_of_tree(&plan, &policy, &caller) {
                plan.forget_tree();
            }
            Ok::<_, Refusal>((description::of(&plan), plan))
        });
        let (description, mut plan) = planned.await.map_err(|_| {
            let message = "The host stopped while it examined the path. Send the call again.";
            Refusal::new(RefusalCode::StoreUnavailable, message)
        })??;
        let write = Capability::new(Action::FS_WRITE, plan.place.resource.as_str());
        plan.must_create = request.content().is_some()
            && plan.place.found().is_none()
            && !context.allows_unconditionally(&write);
        request.plan = Some(Box::new(plan));
        Ok(description)
    }

    /// The first step at which the caller is known to have a right to what is there.
    async fn locate(&self, request: &mut FileRequest) -> Result<Network, Refusal> {
        request.plan.as_deref().map_or(Ok(()), Plan::within_bounds).map(|()| Network::Public)
    }

    fn store(&self, response: &FileResponse) -> Outcome {
        Outcome::of(response)
    }

    fn restore(&self, result: Value) -> Option<FileResponse> {
        serde_json::from_value(result).ok()
    }
}

async fn run(call: Opened<Files>, secrets: Secrets) -> Result<FileResponse, BoxError> {
    let (request, parent) = call.into_parts();
    let plan = request.plan.ok_or("the request was never described")?;
    stop::blocking(move |stop| ops::run(&plan, Some(&parent), &secrets.scrubber(), stop)).await?
}

/// Refuses to make a directory that a deny rule names.
///
/// These are not among the call's needs: they need no rule that allows them, and an approval must
/// not lapse because one has been made meanwhile.
fn may_make_dirs(kernel: &Kernel, call: &Permitted<Files>) -> Result<(), Refusal> {
    let (request, policy) = (call.request(), Insides(kernel).policy());
    let place = request.plan.as_deref().and_then(Plan::place_to_make);
    for dir in place.into_iter().flat_map(Place::missing_dirs) {
        let args = condition_args(request.operation(), &dir, 0);
        let capability = Capability::new(Action::FS_WRITE, dir);
        // The reasons show a deny even where the decision is about the ceiling.
        let (decision, reasons) =
            policy.explain(&Query::new(call.caller(), &capability, &args, call.facts()));
        let denial = reasons.iter().find(|reason| reason.applies && reason.effect == Effect::Deny);
        if let Some(denial) = denial.filter(|_| decision.effect() == Effect::Deny) {
            let message = format!(
                "The directory {:?} would have to be made, and rule \"{}\" denies that. Choose \
                 another path.",
                capability.resource, denial.rule
            );
            return Err(Refusal::new(RefusalCode::PermissionDenied, message).by_rule(&denial.rule));
        }
    }
    Ok(())
}
