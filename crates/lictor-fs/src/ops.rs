//! The seven operations. Each runs on a plan's handles, and blocks.

mod delete;
mod edit;
mod list;
mod read;
mod redact;
mod rename;
mod search;
mod write;

use std::path::Path;

use lictor_core::{Action, BoxError, Capability, Scrubber, sabotage};
use lictor_layers::Parent;

pub(crate) use self::search::compile_pattern;
use crate::disk::{Stat, TreeError};
use crate::guard::condition_args;
use crate::path::Access;
use crate::plan::{Held, Plan};
use crate::request::Verb;
use crate::stop::Stop;
use crate::{FileResponse, failure};

/// One operation in progress.
#[derive(Clone, Copy)]
struct Job<'a> {
    plan: &'a Plan,
    /// The guarded call. Without one there are no rules.
    call: Option<&'a Parent>,
    scrubber: &'a Scrubber,
    stop: &'a Stop,
}

pub(crate) fn run(
    plan: &Plan,
    call: Option<&Parent>,
    scrubber: &Scrubber,
    stop: &Stop,
) -> Result<FileResponse, BoxError> {
    let job = Job { plan, call, scrubber, stop };
    match (&plan.wish.verb, &plan.held) {
        (
            _,
            Held::File(Err(failure)) | Held::Tree { tree: Err(TreeError::Failed(failure)), .. },
        ) => Err(failure.clone().into()),
        (Verb::Read { offset, limit }, Held::File(Ok(open))) => {
            Ok(FileResponse::Read(read::page(job, open, *offset, *limit)?))
        }
        (Verb::Write { content }, _) => write::write(job, content),
        (Verb::Edit { old, new }, _) => edit::edit(job, old, new),
        (Verb::List { after }, _) => Ok(FileResponse::Listed(list::list(job, after.as_deref())?)),
        (_, Held::Pattern(pattern)) => Ok(FileResponse::Searched(search::search(job, pattern)?)),
        (_, Held::Tree { tree: Ok(tree), to: Some(to) }) => rename::rename(job, tree, to),
        (_, Held::Tree { tree: Ok(tree), to: None }) => delete::delete(job, tree),
        _ => {
            Err(failure::new("too_large", job.at(), "was not judged whole. Work in parts.").into())
        }
    }
}

impl<'a> Job<'a> {
    /// The resource that the request names.
    fn at(self) -> &'a str {
        &self.plan.place.resource
    }

    /// Whether an entry met on the way is protected.
    fn hides(self, real: &Path, stat: &Stat) -> bool {
        let shield = &self.plan.shield;
        shield.covers(real, Access::Read) || shield.recognises(stat, Access::Read)
    }

    /// Whether the rules let the caller read an entry met on the way.
    fn may_read(self, resource: &str, stat: &Stat) -> bool {
        let call = self.call.filter(|_| !sabotage::bypassed("listing-filter"));
        call.is_none_or(|call| {
            let args = condition_args(self.plan.wish.operation(), resource, stat.size);
            call.allows(&Capability::new(Action::FS_READ, resource), &args)
        })
    }
}
