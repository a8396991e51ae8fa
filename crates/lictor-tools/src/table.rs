//! Which tools there are, and which of them a caller is shown.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use lictor_core::{Action, ErrorKind, Refusal, RefusalCode};
use lictor_layers::parts::{Entry, Insides};
use lictor_layers::{Guardable, Guarded, Kernel};
use lictor_policy::Caller;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Reply, arguments, own_calls};

/// A tool as agents are shown it.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// What it is called by.
    pub name: &'static str,
    /// What it does, for a model to read.
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
}

impl Listing {
    pub(crate) fn new<Args: JsonSchema>(name: &'static str, description: &'static str) -> Self {
        Self { name, description, input_schema: arguments::schema::<Args>() }
    }
}

type Run = Box<dyn Fn(Entry, &Value) -> BoxFuture<'static, Reply> + Send + Sync>;

/// A name and arguments for one kind of request to a guarded service. It can reach nothing else.
pub struct Tool {
    pub(crate) listing: Listing,
    /// It is listed if, for each of these sets, the rules could allow one of its actions.
    needs: Vec<Vec<Action>>,
    pub(crate) run: Run,
}

impl Tool {
    /// A tool whose arguments `request` turns into a request to `service`.
    ///
    /// The response's JSON form is the tool's result. It must be what the capability stores, since
    /// a later look at the call is answered from that.
    pub fn new<C, Args>(
        name: &'static str,
        description: &'static str,
        service: &Guarded<C>,
        request: fn(Args) -> C::Request,
    ) -> Self
    where
        C: Guardable<Response: Serialize>,
        Args: DeserializeOwned + JsonSchema + 'static,
    {
        let service = service.clone();
        let run = move |entry: Entry, arguments: &Value| match arguments::parse(name, arguments) {
            Err(refusal) => entry.refuse(refusal).map(Reply::from).boxed(),
            Ok(args) => (entry.submit(&service, request(args)))
                .map(|answer| {
                    answer.map_or_else(Reply::from, |answer| {
                        let result = serde_json::to_value(answer.response);
                        let result = result.map_err(|_| ErrorKind::Erased);
                        Reply::new(answer.call_id, result).replayed(answer.replayed)
                    })
                })
                .boxed(),
        };
        Self {
            listing: Listing::new::<Args>(name, description),
            needs: Vec::new(),
            run: Box::new(run),
        }
    }

    /// Every call needs one of `actions`, so the tool is not listed where no rule could allow any.
    #[must_use]
    pub fn needs(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.needs.push(actions.into_iter().collect());
        self
    }
}

/// The table. Clones share it.
#[derive(Clone)]
pub struct Tools {
    pub(crate) kernel: Kernel,
    tools: Arc<[Tool]>,
}

impl Tools {
    /// These tools, and those with which an agent follows its own calls.
    pub fn new(kernel: &Kernel, tools: impl IntoIterator<Item = Tool>) -> Self {
        Self { kernel: kernel.clone(), tools: tools.into_iter().collect() }
    }

    /// The tools that some rule could allow this caller. One that is left out is judged all the same.
    pub fn list(&self, caller: &Caller) -> Vec<Listing> {
        let policy = Insides(&self.kernel).policy();
        let is_open =
            |any_of: &Vec<_>| any_of.iter().any(|action| policy.could_allow(caller, action));
        let usable = self.tools.iter().filter(|tool| tool.needs.iter().all(is_open));
        usable.map(|tool| tool.listing.clone()).chain(own_calls::listings()).collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.listing.name == name)
    }

    pub(crate) fn unknown(&self, caller: &Caller, name: &str) -> Refusal {
        let names: Vec<_> = self.list(caller).iter().map(|tool| tool.name).collect();
        let message = format!("There is no tool {name:?}. The tools are {}.", names.join(", "));
        Refusal::new(RefusalCode::UnknownTool, message)
    }
}
