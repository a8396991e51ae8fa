//! Inside the document, `#` is no longer the tool's schema, so what it refers to moves out too.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::openapi::shape::SCHEMAS;

pub(super) struct References<'a> {
    tool: &'a str,
    root: &'a Value,
    /// Where each reference now points. Nowhere yet, while its target is being rewritten.
    moved: HashMap<String, Option<String>>,
    components: Map<String, Value>,
}

impl<'a> References<'a> {
    pub(super) fn new(tool: &'a str, root: &'a Value) -> Self {
        Self { tool, root, moved: HashMap::new(), components: Map::new() }
    }

    /// Makes a component of the target, and gives the reference to that.
    ///
    /// There is none for a target outside the tool's schema, which an importer would fetch, or for
    /// the reference that closes a cycle, on which importers that expand references give up.
    pub(super) fn hoist(
        &mut self,
        reference: &str,
        rewrite: impl FnOnce(&mut Value, &mut Self),
    ) -> Option<String> {
        if let Some(known) = self.moved.get(reference) {
            return known.clone();
        }
        let mut target = resolve(self.root, reference)?.clone();
        self.moved.insert(reference.to_owned(), None);
        // No tool's name has a dot, nor has any of the host's own components.
        let name = format!("{}.{}", self.tool, self.moved.len());
        rewrite(super::dialect::spell_out(&mut target), self);
        let moved = format!("#{SCHEMAS}/{name}");
        self.components.insert(name, target);
        self.moved.insert(reference.to_owned(), Some(moved.clone()));
        Some(moved)
    }

    pub(super) fn into_components(self) -> Map<String, Value> {
        self.components
    }
}

pub(super) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let own_id = root["$id"].as_str().unwrap_or_default();
    let fragment = reference.strip_prefix(own_id).unwrap_or(reference).strip_prefix('#')?;
    let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
    let target = root.pointer(&fragment).or_else(|| anchored(root, &fragment))?;
    (target.is_object() || target.is_boolean()).then_some(target)
}

fn anchored<'a>(value: &'a Value, anchor: &str) -> Option<&'a Value> {
    match value {
        Value::Object(_) if value["$anchor"] == anchor => Some(value),
        Value::Object(fields) => fields.values().find_map(|field| anchored(field, anchor)),
        Value::Array(items) => items.iter().find_map(|item| anchored(item, anchor)),
        _ => None,
    }
}
