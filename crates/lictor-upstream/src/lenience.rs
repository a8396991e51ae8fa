//! Mends what servers get slightly wrong, where the meaning is plain and no rule depends on it.

use serde_json::{Value, json};

/// Supplies the merely descriptive fields that `rmcp` requires of a handshake's result.
pub(crate) fn handshake(result: &mut Value) {
    let defaults = if result.get("supportedVersions").is_some() {
        json!({"resultType": "complete", "capabilities": {}, "ttlMs": 0, "cacheScope": "private"})
    } else if result.get("protocolVersion").is_some() {
        json!({"capabilities": {}, "serverInfo": {"name": "", "version": ""}})
    } else {
        return;
    };
    supply(result, &defaults);
}

fn supply(object: &mut Value, defaults: &Value) {
    let (Some(object), Some(defaults)) = (object.as_object_mut(), defaults.as_object()) else {
        return;
    };
    for (name, default) in defaults {
        match object.entry(name).or_insert(Value::Null) {
            missing @ Value::Null => missing.clone_from(default),
            given => supply(given, default),
        }
    }
}

/// An object with `properties` and no `oneOf` at its root, without which some runtimes reject the
/// whole list. The branches' fields become optional ones, and the upstream checks which go together.
pub(crate) fn root_schema(written: &Value) -> Value {
    let mut schema = written.as_object().cloned().unwrap_or_default();
    let own = schema.remove("properties");
    let mut properties = own.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    // Beside fields of the root's own, `anyOf` and `allOf` only constrain them, and are kept.
    let keys = if properties.is_empty() { &["oneOf", "anyOf", "allOf"][..] } else { &["oneOf"] };
    let choices = Vec::from_iter(keys.iter().filter_map(|key| schema.remove(*key)));
    for branch in choices.iter().filter_map(Value::as_array).flatten() {
        let target = branch["$ref"].as_str().and_then(|to| written.pointer(to.strip_prefix('#')?));
        for (name, field) in
            target.unwrap_or(branch)["properties"].as_object().into_iter().flatten()
        {
            let known = properties.entry(name).or_insert_with(|| field.clone());
            if known != field && own.as_ref().is_none_or(|own| own.get(name).is_none()) {
                *known = json!({"anyOf": [known, field]});
            }
        }
    }
    if !choices.is_empty() {
        schema.remove("unevaluatedProperties");
    }
    schema.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    schema.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_handshake_can_be_read() {
        let mut discovered =
            json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}});
        handshake(&mut discovered);
        let discovered: rmcp::model::DiscoverResult = serde_json::from_value(discovered).unwrap();
        assert!(discovered.capabilities.tools.is_some());

        let mut initialized =
            json!({"protocolVersion": "2025-06-18", "serverInfo": {"name": "shop"}});
        handshake(&mut initialized);
        let initialized: rmcp::model::InitializeResult =
            serde_json::from_value(initialized).unwrap();
        assert_eq!(initialized.server_info.name, "shop");
    }

    #[test]
    fn every_root_schema_is_an_object_with_properties() {
        let empty = json!({"type": "object", "properties": {}});
        for written in [Value::Null, json!({}), json!({"type": "object"})] {
            assert_eq!(root_schema(&written), empty);
        }
        let constrained =
            json!({"type": "object", "properties": {"a": {}}, "anyOf": [{"required": ["a"]}]});
        assert_eq!(root_schema(&constrained), constrained);
        let kind = |name| json!({"const": name});
        let branches = json!([
            {"properties": {"kind": kind("card"), "number": {}}, "required": ["number"]},
            {"properties": {"kind": kind("cash")}},
        ]);
        let merged = json!({"kind": {"anyOf": [kind("card"), kind("cash")]}, "number": {}});
        assert_eq!(
            root_schema(&json!({"oneOf": branches})),
            json!({"type": "object", "properties": merged})
        );
    }
}
