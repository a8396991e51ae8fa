//! What an upstream offers, as it last listed it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use lictor_core::{Digest, Secrets};
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::setback::Setback;

const MOST_PAGES: usize = 1000;
const MOST_BYTES: usize = 16 << 20;
const LONGEST_KEY: usize = 4 << 10;

/// The entries of one list, as they came, by their names or URIs.
pub(crate) type Entries = Arc<BTreeMap<String, Value>>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Catalog {
    pub(crate) tools: Entries,
    /// Tools that are listed no longer, so that a call which was approved for one can be refused.
    pub(crate) former_tools: Entries,
    pub(crate) prompts: Entries,
    pub(crate) resources: Entries,
    pub(crate) templates: Entries,
}

/// One of MCP's lists.
pub(crate) struct List {
    pub(crate) method: &'static str,
    field: &'static str,
    key: &'static str,
    most: usize,
}

pub(crate) const TOOLS: List =
    List { method: "tools/list", field: "tools", key: "name", most: 2000 };
pub(crate) const PROMPTS: List =
    List { method: "prompts/list", field: "prompts", key: "name", most: 2000 };
pub(crate) const RESOURCES: List =
    List { method: "resources/list", field: "resources", key: "uri", most: 10_000 };
pub(crate) const TEMPLATES: List = List {
    method: "resources/templates/list",
    field: "resourceTemplates",
    key: "uriTemplate",
    most: 2000,
};

impl Catalog {
    pub(crate) fn set_tools(&mut self, tools: Entries) {
        let known = self.tools.iter().chain(&*self.former_tools);
        let former = known.filter(|(name, _)| !tools.contains_key(*name)).take(TOOLS.most);
        let former = former.map(|(name, _)| (name.clone(), Value::Null)).collect();
        (self.former_tools, self.tools) = (Arc::new(former), tools);
    }

    /// Names all that the upstream says of a tool, in whatever order it says it.
    pub(crate) fn definition_hash(&self, tool: &str) -> Option<Digest> {
        serde_json_canonicalizer::to_vec(self.tools.get(tool)?).ok().map(Digest::of)
    }
}

impl List {
    /// Reads every page, within bounds. An entry that has no usable name is left out.
    pub(crate) async fn read(
        &self,
        connection: &Connection,
        upstream: &str,
        secrets: &Secrets,
    ) -> Result<Entries, Setback> {
        let (mut entries, mut cursors) = (BTreeMap::new(), HashSet::new());
        let (mut params, mut size) = (json!({}), 0);
        loop {
            let mut page = match connection.request(self.method, params, None).await {
                Err(setback) if setback.is_unknown_method() && cursors.is_empty() => break,
                page => page?,
            };
            let Value::Array(items) = page[self.field].take() else {
                return Err(Setback::malformed(format!("its list has no {}", self.field)));
            };
            let cursor = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty());
            let mut is_cut = cursor.is_some_and(|cursor| !cursors.insert(Digest::of(cursor)));
            for mut item in items {
                size += item.to_string().len();
                if entries.len() >= self.most || size > MOST_BYTES {
                    is_cut = true;
                    break;
                }
                secrets.scrubber().json(&mut item);
                match item[self.key].as_str().filter(|key| is_usable(key)) {
                    Some(key) => drop(entries.entry(key.to_owned()).or_insert(item)),
                    None => tracing::debug!(upstream, "left out one of its {}", self.field),
                }
            }
            if is_cut || cursors.len() >= MOST_PAGES {
                let (kept, field) = (entries.len(), self.field);
                tracing::warn!(upstream, "its list is too long or endless; keeping {kept} {field}");
                break;
            }
            let Some(cursor) = cursor else { break };
            params = json!({"cursor": cursor});
        }
        Ok(Arc::new(entries))
    }
}

fn is_usable(key: &str) -> bool {
    (1..=LONGEST_KEY).contains(&key.len()) && !key.contains(char::is_control)
}
