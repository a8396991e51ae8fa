//! Rewrites a tool's schema, which may be an upstream's, for its place in the document.
//!
//! One schema that an importer cannot read costs it every tool, so what is doubtful is loosened.
//! That admits nothing: calls are checked against the tool's own schema.

mod dialect;
mod references;
mod root;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use self::references::References;

type Keywords = Map<String, Value>;

/// Counted through references too, whose chains the JSON parser's own limit does not bound.
const DEEPEST: usize = 48;

const HOLD_SCHEMAS_BY_NAME: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];
const HOLD_SCHEMAS: [&str; 15] = [
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The schema of the request's body, and the components that it refers to.
pub(super) fn portable(tool: &str, schema: &Value) -> (Value, Map<String, Value>) {
    let mut references = References::new(tool, schema);
    let mut body = Value::Object(root::flatten(schema));
    rewrite(&mut body, &mut references, 0);
    root::keep_objects_whole(&mut body);
    (body, references.into_components())
}

fn rewrite(schema: &mut Value, references: &mut References<'_>, depth: usize) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if depth > DEEPEST {
        return keywords.clear();
    }
    dialect::modernise(keywords);
    for (keyword, value) in keywords.iter_mut() {
        let parts: Vec<_> = match value {
            Value::Object(named) if HOLD_SCHEMAS_BY_NAME.contains(&keyword.as_str()) => {
                named.values_mut().map(dialect::spell_out).collect()
            }
            _ if !HOLD_SCHEMAS.contains(&keyword.as_str()) => continue,
            Value::Array(several) => several.iter_mut().collect(),
            one => vec![one],
        };
        parts.into_iter().for_each(|part| rewrite(part, references, depth + 1));
    }
    dialect::split_types(keywords);
    if let Some(Value::String(reference)) = keywords.remove("$ref") {
        let moved = references.hoist(&reference, |target, inner| rewrite(target, inner, depth + 1));
        keywords.extend(moved.map(|moved| ("$ref".to_owned(), moved.into())));
    }
    dialect::drop_unfit_default(keywords);
}
