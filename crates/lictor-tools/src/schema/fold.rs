//! Small models often send a nested object's field beside that object. This puts it back.

use serde_json::{Map, Value};

/// How many `$ref`s are followed in a row, since they can form a circle.
const LONGEST_CHAIN: usize = 8;
/// How far down a stray field's home is looked for.
const DEEPEST_HOME: usize = 3;
/// How many objects are looked into for it. Past that nobody can say that it has only one home.
const MOST_HOMES: usize = 256;
/// A value with more strays than this is no slip of the pen.
const MOST_STRAYS: usize = 64;

type Fields = Map<String, Value>;

pub(super) fn fold(root: &Value, schema: &Value, value: &mut Value) {
    let Some(schema) = plain(root, schema) else { return };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fold(root, &schema["items"], item)),
        Value::Object(sent) => {
            let Some(known) = schema["properties"].as_object() else { return };
            if !takes_other_fields(schema) {
                let strays = sent.keys().filter(|name| !known.contains_key(*name));
                for stray in strays.take(MOST_STRAYS).cloned().collect::<Vec<_>>() {
                    if let Some(path) = only_home(root, known, &stray) {
                        move_into(sent, &path, &stray);
                    }
                }
            }
            for (name, field) in sent {
                known.get(name).into_iter().for_each(|schema| fold(root, schema, field));
            }
        }
        _ => {}
    }
}

/// The names that the object at `place` may have.
pub(super) fn fields_at<'a>(root: &'a Value, place: &[String]) -> Vec<&'a str> {
    let inner = |schema: &'a Value, step: &String| {
        plain(root, schema["properties"].get(step).unwrap_or(&schema["items"]))
    };
    let schema = plain(root, root).and_then(|top| place.iter().try_fold(top, inner));
    let known = schema.and_then(|schema| schema["properties"].as_object());
    known.into_iter().flat_map(Map::keys).map(String::as_str).collect()
}

/// The schema behind references and "this or null", unless it offers a real choice.
fn plain<'a>(root: &'a Value, mut schema: &'a Value) -> Option<&'a Value> {
    for _ in 0..LONGEST_CHAIN {
        if let Some(target) = schema["$ref"].as_str() {
            schema = root.pointer(target.strip_prefix('#')?)?;
        } else if let Some(all) =
            ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array())
        {
            let mut real = all.iter().filter(|one| one["type"] != "null");
            schema =
                real.next().filter(|_| real.next().is_none() && schema["properties"].is_null())?;
        } else {
            return schema.is_object().then_some(schema);
        }
    }
    None
}

/// Whether the schema says in so many words that a field it does not name may be meant.
fn takes_other_fields(schema: &Value) -> bool {
    schema.get("additionalProperties").is_some_and(|others| *others != false)
        || schema.get("patternProperties").is_some()
}

fn only_home<'a>(root: &'a Value, known: &'a Fields, stray: &str) -> Option<Vec<&'a str>> {
    let (mut unvisited, mut homes) = (vec![(Vec::new(), known)], Vec::new());
    for _ in 0..MOST_HOMES {
        let Some((path, fields)) = unvisited.pop() else {
            return homes.pop().filter(|_| homes.is_empty());
        };
        for (name, schema) in fields.iter().filter(|_| path.len() < DEEPEST_HOME) {
            if let Some(inner) =
                plain(root, schema).and_then(|schema| schema["properties"].as_object())
            {
                unvisited.push(([&path[..], &[name.as_str()]].concat(), inner));
            }
        }
        if fields.contains_key(stray) {
            homes.push(path);
        }
    }
    None
}

/// Does nothing if the home is not an object, or has another value for that field.
fn move_into(sent: &mut Fields, path: &[&str], stray: &str) {
    let Some(value) = sent.get(stray) else { return };
    let mut there = Some(&*sent);
    for step in path {
        there = match there.and_then(|fields| fields.get(*step)) {
            Some(Value::Object(inner)) => Some(inner),
            None | Some(Value::Null) => None,
            Some(_) => return,
        };
    }
    if there.and_then(|home| home.get(stray)).is_some_and(|other| other != value) {
        return;
    }
    let (Some(value), Some((first, rest))) = (sent.remove(stray), path.split_first()) else {
        return;
    };
    let home = rest
        .iter()
        .fold(sent.entry(*first).or_insert(Value::Null), |outer, step| &mut outer[*step]);
    home[stray] = value;
}
