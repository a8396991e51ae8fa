//! Reads what a verified token says.

use serde_json::Value;

/// The claim at a dotted path. A claim's own name may have dots, as `https://example.com/roles` has.
pub(super) fn find<'a>(claims: &'a Value, path: &str) -> Option<&'a Value> {
    let nested = |(dot, _)| find(claims.get(&path[..dot])?, &path[dot + 1..]);
    claims.get(path).or_else(|| path.match_indices('.').find_map(nested))
}

/// What a claim lists: its one text, a list's texts, or an object's keys.
pub(super) fn listed<'a>(claims: &'a Value, path: &str) -> Vec<&'a str> {
    match find(claims, path) {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        Some(Value::Object(fields)) => fields.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}
