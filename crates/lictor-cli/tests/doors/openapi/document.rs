//! Reads a published document.

use serde_json::{Value, json};

use super::host::Host;

pub(crate) struct Document(pub(crate) Value);

pub(crate) struct Operation<'a> {
    pub(crate) method: String,
    pub(crate) path: &'a str,
    pub(crate) fields: &'a Value,
}

impl Operation<'_> {
    pub(crate) fn id(&self) -> &str {
        self.fields["operationId"].as_str().unwrap()
    }

    pub(crate) fn is_for(&self, audience: &str) -> bool {
        self.fields["x-lictor-audience"].as_array().unwrap().contains(&json!(audience))
    }

    pub(crate) fn request(&self) -> &Value {
        &self.fields["requestBody"]["content"]["application/json"]
    }
}

impl Document {
    pub(crate) fn fetch(host: &Host, member: Option<&str>, query: &str) -> Self {
        let response = host.send(member, &format!("GET /v1/openapi.json{query}"), &Value::Null);
        assert_eq!(response.status, 200, "{response:?}");
        Self(response.body)
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.0["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
            let methods = methods.as_object().unwrap().iter();
            methods.map(|(method, fields)| Operation {
                method: method.to_uppercase(),
                path,
                fields,
            })
        })
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.operations().map(|one| one.id().to_owned()).collect();
        ids.sort();
        ids
    }

    pub(crate) fn operation(&self, id: &str) -> Operation<'_> {
        self.operations().find(|one| one.id() == id).unwrap_or_else(|| panic!("there is no {id}"))
    }

    /// Stricter than the document, which leaves room for later fields: none may go undescribed.
    #[track_caller]
    pub(crate) fn assert_describes(&self, schema: &Value, value: &Value) {
        assert!(schema.is_object(), "there is no schema for {value}");
        let mut whole = json!({"allOf": [schema], "components": self.0["components"]});
        close(&mut whole);
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        if let Err(error) = options.build(&whole).unwrap().validate(value) {
            panic!("{error}, at {} in {value}", error.instance_path());
        }
    }
}

fn close(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(close),
        Value::Object(keywords) => {
            keywords.values_mut().for_each(close);
            if keywords.contains_key("properties") {
                keywords.entry("additionalProperties").or_insert(false.into());
            }
        }
        _ => {}
    }
}

/// The value under each `key`, at any depth.
pub(crate) fn all<'a>(value: &'a Value, key: &str) -> Vec<&'a Value> {
    let inside = value.as_array().into_iter().flatten();
    let inside = inside.chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    value.get(key).into_iter().chain(inside.flat_map(|inner| all(inner, key))).collect()
}
