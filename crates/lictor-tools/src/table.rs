//! Which tools there are, and which of them a caller is shown.

use std::sync::{Arc, OnceLock};

use lictor_core::{Refusal, RefusalCode};
use lictor_layers::Kernel;
use lictor_layers::parts::Insides;
use lictor_policy::Caller;

use crate::{Calls, Listing, Questions, Tool, own_calls};

/// How many names the refusal of an unknown tool offers.
const NAMES_OFFERED: usize = 20;

/// Tools that come and go while the host runs.
pub trait Source: Send + Sync {
    /// Those that there are now.
    fn tools(&self) -> Vec<Arc<Tool>>;
    /// The one of that name, listed or not.
    fn find(&self, name: &str) -> Option<Arc<Tool>>;
    /// The tool that the name would be, while the source cannot tell which tools there are.
    fn presume(&self, _name: &str) -> Option<Arc<Tool>> {
        None
    }
}

/// The table. Clones share it.
#[derive(Clone)]
pub struct Tools {
    pub(crate) kernel: Kernel,
    tools: Arc<[Arc<Tool>]>,
    /// A team's own, which stand in place of `tools` once they are given.
    team: Arc<OnceLock<Vec<Arc<Tool>>>>,
    source: Option<Arc<dyn Source>>,
    pub(crate) address: Option<Arc<str>>,
}

impl Tools {
    /// These tools, and those with which an agent follows its own calls and asks a person.
    pub fn new(kernel: &Kernel, tools: impl IntoIterator<Item = Tool>) -> Self {
        let tools = tools.into_iter().map(Arc::new).collect();
        Self { kernel: kernel.clone(), tools, team: Arc::default(), source: None, address: None }
    }

    /// Adds the source's tools, less any whose name is taken.
    #[must_use]
    pub fn with_source(self, source: Arc<dyn Source>) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Serves a team's own tools in place of the built-in ones. A table takes them once.
    pub fn replace(&self, tools: impl IntoIterator<Item = Tool>) -> Result<(), String> {
        let tools = Vec::from_iter(tools.into_iter().map(Arc::new));
        for (at, name) in tools.iter().map(|tool| &tool.listing.name).enumerate() {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
                return Err(format!(
                    "{name:?} is no name for a tool; use 1 to 64 of A-Z a-z 0-9 _"
                ));
            }
            if own_calls::has(name) || tools[..at].iter().any(|other| other.listing.name == *name) {
                return Err(format!("there is already a tool {name:?}; give each its own name"));
            }
        }
        self.team.set(tools).map_err(|_| "the host already has its tools".into())
    }

    /// Keeps the team's own tools through a reload.
    pub fn inherit(&mut self, earlier: &Self) {
        self.team = Arc::clone(&earlier.team);
    }

    /// Where people reach this host, for the links at which they answer questions.
    #[must_use]
    pub fn with_address(self, base_url: &str) -> Self {
        Self { address: Some(base_url.trim_end_matches('/').into()), ..self }
    }

    /// The stored calls.
    pub fn calls(&self) -> Calls<'_> {
        Calls::new(self)
    }

    /// The questions that wait for a person.
    pub fn questions(&self) -> Questions<'_> {
        Questions::new(self)
    }

    /// The tools that some rule could allow this caller. One that is left out is judged all the same.
    pub fn list(&self, caller: &Caller) -> Vec<Listing> {
        let policy = Insides(&self.kernel).policy();
        self.listed(|tool| tool.could_serve(&policy, caller))
    }

    /// Every tool that is listed for anyone.
    pub fn listings(&self) -> Vec<Listing> {
        self.listed(|_| true)
    }

    /// The tool of that name, unless it is of the kind that is never listed.
    pub fn listing(&self, name: &str) -> Option<Listing> {
        match self.find(name) {
            Some(tool) => tool.is_listed().then(|| tool.listing.clone()),
            None => own_calls::listings().iter().find(|own| own.name == name).cloned(),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<Arc<Tool>> {
        let sourced = || self.source.as_ref().filter(|_| !own_calls::has(name))?.find(name);
        self.fixed(name).cloned().or_else(sourced)
    }

    /// A key that was seen before gives its outcome, though the tool is out of reach for now.
    pub(crate) async fn find_for_retry(
        &self,
        name: &str,
        caller: &Caller,
        key: &str,
    ) -> Option<Arc<Tool>> {
        let tool = self.source.as_ref().filter(|_| !own_calls::has(name))?.presume(name)?;
        let earlier = Insides(&self.kernel).keyed(caller, key).await.ok()??;
        let is_same = caller.owns(&earlier) && earlier.tool.as_deref() == Some(name);
        (is_same && !earlier.may_run_again()).then_some(tool)
    }

    pub(crate) fn unknown(&self, caller: &Caller, name: &str) -> Refusal {
        let mut names: Vec<_> = self.list(caller).into_iter().map(|tool| tool.name).collect();
        let which = if names.len() > NAMES_OFFERED && name.len() < 200 {
            names.sort_by_cached_key(|known| strsim::levenshtein(known, name));
            "The nearest are"
        } else {
            "The tools are"
        };
        names.truncate(NAMES_OFFERED);
        let message = format!("There is no tool {name:?}. {which} {}.", names.join(", "));
        Refusal::new(RefusalCode::UnknownTool, message)
    }

    fn fixed(&self, name: &str) -> Option<&Arc<Tool>> {
        self.all_fixed().iter().find(|tool| tool.listing.name == name)
    }

    fn all_fixed(&self) -> &[Arc<Tool>] {
        self.team.get().map_or(&self.tools, |team| team)
    }

    fn listed(&self, is_shown: impl Fn(&Tool) -> bool) -> Vec<Listing> {
        let is_free = |tool: &Arc<Tool>| {
            self.fixed(&tool.listing.name).is_none() && !own_calls::has(&tool.listing.name)
        };
        let show =
            |tool: &Arc<Tool>| (tool.is_listed() && is_shown(tool)).then(|| tool.listing.clone());
        let sourced = self.source.iter().flat_map(|source| source.tools()).filter(is_free);
        let own = own_calls::listings().iter().cloned();
        self.all_fixed()
            .iter()
            .filter_map(show)
            .chain(own)
            .chain(sourced.filter_map(|tool| show(&tool)))
            .collect()
    }
}
