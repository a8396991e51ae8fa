//! The upstreams in force, and which of them a prompt or a resource belongs to.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lictor_core::{Action, Capability};
use lictor_layers::Kernel;
use lictor_layers::parts::Insides;
use lictor_policy::Caller;
use serde_json::Value;

use crate::catalog::{Catalog, Entries};
use crate::upstream::Upstream;
use crate::{lock, template};

pub(crate) struct Roster {
    pub(crate) kernel: Kernel,
    /// Longest prefix first, then by name: the order in which they claim a name or a URI.
    members: Mutex<Vec<Arc<Upstream>>>,
}

/// Something that an upstream offers, under the upstream's own name for it.
pub(crate) struct Offer {
    pub(crate) upstream: Arc<Upstream>,
    pub(crate) name: String,
}

pub(crate) fn capability(action: Action, upstream: &Upstream, name: &str) -> Capability {
    Capability::new(action, format!("{}/{name}", upstream.name()))
}

impl Roster {
    pub(crate) fn new(kernel: &Kernel) -> Self {
        Self { kernel: kernel.clone(), members: Mutex::default() }
    }

    pub(crate) fn members(&self) -> Vec<Arc<Upstream>> {
        lock(&self.members).clone()
    }

    pub(crate) fn replace(&self, mut members: Vec<Arc<Upstream>>) {
        members.sort_by_key(|one| (Reverse(one.settings.prefix.len()), one.name().to_owned()));
        *lock(&self.members) = members;
    }

    pub(crate) fn named(&self, name: &str) -> Option<Arc<Upstream>> {
        lock(&self.members).iter().find(|upstream| upstream.name() == name).cloned()
    }

    /// The prompt that agents know by this name.
    pub(crate) fn prompt(&self, caller: &Caller, shown: &str) -> Option<Offer> {
        let offers = self.members().into_iter().filter_map(|upstream| {
            let name = shown.strip_prefix(&upstream.settings.prefix)?.to_owned();
            upstream.catalog().prompts.contains_key(&name).then_some(Offer { upstream, name })
        });
        self.choose(caller, &Action::PROMPT_GET, offers.collect())
    }

    /// The upstream that lists this URI, or else has a template for it.
    pub(crate) fn resource(&self, caller: &Caller, uri: &str) -> Option<Offer> {
        let among = |has: &dyn Fn(Catalog) -> bool| {
            let having = self.members().into_iter().filter(|upstream| has(upstream.catalog()));
            let offers = having.map(|upstream| Offer { upstream, name: uri.to_owned() });
            self.choose(caller, &Action::RESOURCE_READ, offers.collect())
        };
        among(&|catalog| catalog.resources.contains_key(uri)).or_else(|| {
            among(&|catalog| catalog.templates.keys().any(|one| template::fits(one, uri)))
        })
    }

    /// Of several, the one that this caller is shown. If it is shown none, the rules refuse the first.
    fn choose(&self, caller: &Caller, action: &Action, offers: Vec<Offer>) -> Option<Offer> {
        let policy = Insides(&self.kernel).policy();
        let is_shown = |offer: &Offer| {
            policy.could_allow_on(caller, &capability(action.clone(), &offer.upstream, &offer.name))
        };
        let place = offers.iter().position(is_shown).unwrap_or_default();
        offers.into_iter().nth(place)
    }

    /// The entries of one list, across all upstreams, that a rule could allow this caller.
    pub(crate) fn shown(
        &self,
        caller: &Caller,
        action: &Action,
        list: fn(Catalog) -> Entries,
    ) -> Vec<Value> {
        let (policy, mut shown) = (Insides(&self.kernel).policy(), BTreeMap::new());
        for upstream in self.members() {
            for (name, entry) in &*list(upstream.catalog()) {
                if !policy.could_allow_on(caller, &capability(action.clone(), &upstream, name)) {
                    continue;
                }
                let (mut name, mut entry) = (name.clone(), entry.clone());
                if *action == Action::PROMPT_GET {
                    name.insert_str(0, &upstream.settings.prefix);
                    entry["name"] = name.as_str().into();
                }
                shown.entry(name).or_insert(entry);
            }
        }
        shown.into_values().collect()
    }
}
