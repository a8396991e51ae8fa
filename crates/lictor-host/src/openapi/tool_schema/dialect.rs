//! One schema's own keywords, in the form that OpenAPI 3.1 and its importers take.

use serde_json::{Value, json};

use super::Keywords;

/// They name places in a schema that is about to be taken apart.
const LOCATIONS: [&str; 8] = [
    "$anchor",
    "$defs",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$schema",
    "definitions",
    "dependencies",
];
/// A small model sends an example as its answer.
const EXAMPLES: [&str; 2] = ["example", "examples"];

pub(super) fn modernise(keywords: &mut Keywords) {
    for keyword in LOCATIONS.into_iter().chain(EXAMPLES) {
        keywords.remove(keyword);
    }
    let rest = keywords.remove("additionalItems");
    if keywords.get("items").is_some_and(Value::is_array) {
        let tuple = keywords.insert("items".into(), rest.unwrap_or(json!({})));
        keywords.extend(tuple.map(|tuple| ("prefixItems".to_owned(), tuple)));
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(&Value::Bool(is_exclusive)) = keywords.get(exclusive) {
            keywords.remove(exclusive);
            let bound = is_exclusive.then(|| keywords.remove(bound)).flatten();
            keywords.extend(bound.map(|bound| (exclusive.to_owned(), bound)));
        }
    }
}

/// JSON Schema lets a default break its own schema, as `null` for a string often does. OpenAPI's
/// validators reject the whole document for it.
pub(super) fn drop_unfit_default(keywords: &mut Keywords) {
    let Some(default) = keywords.get("default") else { return };
    let options = jsonschema::draft202012::options().should_validate_formats(true);
    let schema = options.build(&Value::Object(keywords.clone()));
    if !schema.is_ok_and(|schema| schema.is_valid(default)) {
        keywords.remove("default");
    }
}

/// `true` and `false` are schemas, but importers look keywords up in every field's.
pub(super) fn spell_out(schema: &mut Value) -> &mut Value {
    match schema {
        Value::Object(_) => {}
        Value::Bool(false) => *schema = json!({"not": {}}),
        _ => *schema = json!({}),
    }
    schema
}

/// Turns a list of types into an `anyOf`, unless there is one already to say what is allowed.
pub(super) fn split_types(keywords: &mut Keywords) {
    let Some(Value::Array(types)) = keywords.get("type").cloned() else { return };
    keywords.remove("type");
    if types.is_empty() || keywords.contains_key("anyOf") {
        return;
    }
    let branch = |name: Value| match name.as_str() {
        // Model providers want `items` beside the word "array".
        Some("array") if !keywords.contains_key("prefixItems") => {
            json!({"type": name, "items": keywords.remove("items").unwrap_or(json!({}))})
        }
        _ => json!({"type": name}),
    };
    let branches = types.into_iter().map(branch).collect();
    keywords.insert("anyOf".into(), Value::Array(branches));
}
