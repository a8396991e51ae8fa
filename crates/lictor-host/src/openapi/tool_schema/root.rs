//! Importers make a tool's parameters from the root's `properties`, and look nowhere else.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Keywords, references};

/// How many of the root's branches are followed, which also ends a cycle among them.
const MOST_BRANCHES: usize = 256;

/// One object with every field that any of the root's branches has.
pub(super) fn flatten(root: &Value) -> Keywords {
    let mut forms = BTreeMap::<&String, Vec<&Value>>::new();
    let mut required = Vec::new();
    let branches = branches(root);
    for &(branch, always_applies) in &branches {
        for (name, form) in branch["properties"].as_object().into_iter().flatten() {
            let known = forms.entry(name).or_default();
            known.extend((!known.contains(&form)).then_some(form));
        }
        let names = branch["required"].as_array().into_iter().flatten();
        required.extend(names.filter(|_| always_applies).filter_map(Value::as_str));
    }
    required.sort_unstable();
    required.dedup();
    let field = |(name, forms): (&String, Vec<&Value>)| match forms[..] {
        [only] => (name.clone(), only.clone()),
        _ => (name.clone(), json!({"anyOf": forms})),
    };
    let mut flat = Keywords::new();
    flat.insert("type".into(), "object".into());
    flat.insert("properties".into(), forms.into_iter().map(field).collect::<Keywords>().into());
    if !required.is_empty() {
        flat.insert("required".into(), required.into());
    }
    // With patterns left out, a closed root would shut out the fields that match them.
    if let (Some(others), None) = (root.get("additionalProperties"), root.get("patternProperties"))
    {
        flat.insert("additionalProperties".into(), others.clone());
    }
    flat
}

/// The root and all that it is combined from, each with whether every call must fit it.
fn branches(root: &Value) -> Vec<(&Value, bool)> {
    let mut found = vec![(root, true)];
    for next in 0..MOST_BRANCHES {
        let Some(&(branch, always_applies)) = found.get(next) else { break };
        let listed = |keyword: &str| branch[keyword].as_array().into_iter().flatten();
        let target = branch["$ref"].as_str().and_then(|to| references::resolve(root, to));
        found.extend(listed("allOf").chain(target).map(|part| (part, always_applies)));
        let conditional = ["then", "else"].into_iter().filter_map(|keyword| branch.get(keyword));
        let choices = listed("oneOf").chain(listed("anyOf")).chain(conditional);
        found.extend(choices.map(|choice| (choice, false)));
    }
    found
}

/// Semantic Kernel takes apart a field that it sees is an object, and builds it again from the
/// parts that it knows: a map such as `headers` arrives empty. Behind an `anyOf` it is left alone.
pub(super) fn keep_objects_whole(body: &mut Value) {
    let fields = body.get_mut("properties").and_then(Value::as_object_mut);
    for field in fields.into_iter().flat_map(|fields| fields.values_mut()) {
        let Some(keywords) = field.as_object_mut() else { continue };
        let is_object = keywords.get("type").is_some_and(|name| name == "object");
        if is_object || keywords.contains_key("properties") || keywords.contains_key("$ref") {
            let description = keywords.remove_entry("description");
            let whole = json!([std::mem::take(keywords)]);
            keywords.extend(description.into_iter().chain([("anyOf".to_owned(), whole)]));
        }
    }
}
