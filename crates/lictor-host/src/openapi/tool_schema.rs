//! Rewrites a tool's schema for its place in the document.

use serde_json::{Map, Value};

pub(super) fn portable(_tool: &str, schema: &Value) -> (Value, Map<String, Value>) {
    (schema.clone(), Map::new())
}
