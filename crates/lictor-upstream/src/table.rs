//! The upstreams' tools, as the tool table takes them.

use std::collections::HashMap;
use std::sync::Arc;

use lictor_core::Action;
use lictor_layers::Guarded;
use lictor_tools::{Listing, Tool};
use serde_json::Value;

use crate::relay::{Relay, Request, Subject};
use crate::roster::{Roster, capability};
use crate::upstream::Upstream;
use crate::{lenience, names};

/// Built anew whenever a list or the configuration has changed.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) listed: Vec<Arc<Tool>>,
    pub(crate) by_name: HashMap<String, Arc<Tool>>,
}

impl Table {
    pub(crate) fn new(roster: &Roster, relay: &Guarded<Relay>) -> Self {
        let (mut table, mut members) = (Self::default(), roster.members());
        for subject in [Subject::Prompt, Subject::Resource, Subject::Completion] {
            table.add_unlisted(subject.method().into(), subject, relay);
        }
        members.sort_by(|one, other| one.name().cmp(other.name()));
        let prefixes = Vec::from_iter(members.iter().map(|one| one.settings.prefix.as_str()));
        for upstream in &members {
            let catalog = upstream.catalog();
            for (name, definition) in catalog.tools.iter().chain(&*catalog.former_tools) {
                let shown = names::of_tool(&upstream.settings, name, &prefixes);
                let subject =
                    Subject::Tool { upstream: upstream.name().into(), name: name.clone() };
                if table.by_name.contains_key(&shown) {
                    tracing::warn!(
                        upstream = upstream.name(),
                        "left out {name:?}: {shown} is taken"
                    );
                } else if definition.is_null() {
                    table.add_unlisted(shown, subject, relay);
                } else {
                    let listing = listing(&shown, upstream, name, definition);
                    let needs = capability(Action::TOOL_CALL, upstream, name);
                    let request = move |arguments, observer| {
                        Request::new(subject.clone(), arguments, observer)
                    };
                    let tool = Arc::new(Tool::dynamic(listing, relay, needs, request));
                    table.listed.push(Arc::clone(&tool));
                    table.by_name.insert(shown, tool);
                }
            }
        }
        table
    }

    fn add_unlisted(&mut self, name: String, subject: Subject, relay: &Guarded<Relay>) {
        let request = move |arguments, observer| Request::new(subject.clone(), arguments, observer);
        let tool = Tool::unlisted(name.as_str(), relay, request);
        self.by_name.insert(name, Arc::new(tool));
    }
}

/// The tool that `shown` would be, of an upstream that has not yet said which tools it has.
pub(crate) fn presumed(shown: &str, roster: &Roster, relay: &Guarded<Relay>) -> Option<Tool> {
    let members = roster.members();
    let prefixes = Vec::from_iter(members.iter().map(|one| one.settings.prefix.as_str()));
    members.iter().filter(|upstream| !upstream.has_listed()).find_map(|upstream| {
        let name = shown.strip_prefix(&upstream.settings.prefix)?;
        let subject = Subject::Tool { upstream: upstream.name().into(), name: name.into() };
        let request = move |arguments, observer| Request::new(subject.clone(), arguments, observer);
        (names::of_tool(&upstream.settings, name, &prefixes) == shown)
            .then(|| Tool::unlisted(shown, relay, request))
    })
}

fn listing(shown: &str, upstream: &Upstream, name: &str, definition: &Value) -> Listing {
    let description = ["description", "title"].iter().find_map(|field| definition[field].as_str());
    let schema = lenience::root_schema(&definition["inputSchema"]);
    let mut listing = Listing::new(shown, description.unwrap_or_default(), schema);
    listing.effect = Some(upstream.settings.effect_of(name));
    listing.upstream = Some(definition.clone());
    listing
}
