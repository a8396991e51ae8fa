//! The lists that a caller is shown, in MCP's terms.

use lictor_core::EffectKind;
use lictor_policy::Caller;
use lictor_tools::{Listing, Reply};
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::host::Composition;

/// The `_meta` keys that begin with this are the host's word, whatever an upstream says.
const OWN_KEYS: &str = "lictor/";

pub(super) fn tools(current: &Composition, caller: &Caller) -> Vec<Tool> {
    current.tools.list(caller).into_iter().filter_map(tool).collect()
}

pub(super) fn tool(listing: Listing) -> Option<Tool> {
    let Listing { name, description, input_schema, effect, human_input, upstream, .. } = listing;
    let mut definition = match upstream {
        // A reply that is parked or refused would not fit it, and clients then abort their run.
        Some(Value::Object(mut definition)) => {
            definition.remove("outputSchema");
            // A malformed trimming costs only itself, or the doors would differ in their tools.
            definition.retain(|field, value| {
                Tool::deserialize(json!({"name": "", "inputSchema": {}, field: value})).is_ok()
            });
            Value::Object(definition)
        }
        _ => json!({"outputSchema": Reply::schema(), "annotations": annotations(effect)}),
    };
    definition["name"] = name.into();
    definition["description"] = description.into();
    definition["inputSchema"] = input_schema;
    let mut tool: Tool = typed(definition)?;
    if human_input {
        tool.meta.get_or_insert_default().insert("lictor/humanInput".into(), true.into());
    }
    Some(tool)
}

/// Only what differs from MCP's defaults, which assume the worst.
fn annotations(effect: Option<EffectKind>) -> Value {
    match effect {
        Some(EffectKind::Read) => json!({"readOnlyHint": true}),
        Some(EffectKind::Idempotent) => json!({"readOnlyHint": false, "idempotentHint": true}),
        _ => json!({"readOnlyHint": false}),
    }
}

/// An upstream's definitions. One that is malformed is left out, so that the rest can be used.
pub(super) fn all_typed<T: DeserializeOwned>(definitions: Vec<Value>) -> Vec<T> {
    definitions.into_iter().filter_map(typed).collect()
}

/// An MCP object that an upstream may have written, without any of the host's own keys.
pub(super) fn typed<T: DeserializeOwned>(mut object: Value) -> Option<T> {
    if let Some(fields) = object.as_object_mut() {
        drop_own_keys(fields);
    }
    let parsed = serde_json::from_value(object);
    parsed.inspect_err(|error| tracing::warn!(%error, "an upstream sent what is not MCP")).ok()
}

fn drop_own_keys(object: &mut JsonObject) {
    let Some(Value::Object(meta)) = object.get_mut("_meta") else { return };
    meta.retain(|key, _| !key.starts_with(OWN_KEYS) && key != "io.modelcontextprotocol/serverInfo");
    if meta.is_empty() {
        object.remove("_meta");
    }
}
