//! A route as the document has it.

use axum::http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Components, Outcome, Shape};

// Plain comments, since a comment on a variant would turn the schema's `enum` into a `oneOf`.
/// Whose token an operation takes. `public` needs none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audience {
    Agent,
    Approver,
    Operator,
    Auditor,
    Public,
}

pub(crate) struct Operation {
    pub(crate) method: Method,
    pub(crate) path: &'static str,
    pub(crate) id: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) audience: &'static [Audience],
    /// A secret in the path takes the place of a token.
    pub(crate) is_secret_address: bool,
    pub(crate) query: Option<Shape>,
    /// Each optional header's name and description.
    pub(crate) headers: Vec<(&'static str, &'static str)>,
    /// The body's shape in each media type that is taken.
    pub(crate) bodies: Vec<(&'static str, Shape)>,
    pub(crate) outcomes: Vec<Outcome>,
}

impl Operation {
    pub(crate) fn new(method: Method, path: &'static str) -> Self {
        let (headers, bodies, outcomes) = Default::default();
        let (id, summary, audience, is_secret_address, query) = Default::default();
        Self {
            method,
            path,
            id,
            summary,
            audience,
            is_secret_address,
            query,
            headers,
            bodies,
            outcomes,
        }
    }

    pub(super) fn is_for(&self, audience: Audience) -> bool {
        self.audience.contains(&audience)
    }

    pub(super) fn render(&self, components: &mut Components) -> Value {
        let mut operation = json!({
            "operationId": self.id,
            "summary": self.summary,
            "x-lictor-audience": self.audience,
            "parameters": self.parameters(),
            "responses": self.responses(components),
        });
        if self.is_secret_address || self.is_for(Audience::Public) {
            operation["security"] = json!([]);
        }
        for (media_type, shape) in &self.bodies {
            operation["requestBody"]["required"] = true.into();
            operation["requestBody"]["content"][media_type]["schema"] = shape.as_read();
        }
        operation
    }

    fn parameters(&self) -> Vec<Value> {
        let text = json!({"type": "string"});
        let segments = self.path.split('/');
        let names = segments.filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let in_path =
            names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": text}));
        let in_headers = self.headers.iter().map(|(name, description)| {
            json!({"name": name, "in": "header", "description": description, "schema": text})
        });
        in_path.chain(self.query.into_iter().flat_map(in_query)).chain(in_headers).collect()
    }

    fn responses(&self, components: &mut Components) -> Map<String, Value> {
        // The check of the token comes before the handler, so the handler's type does not show it.
        let bad_token = (!self.is_for(Audience::Public)).then(Outcome::problem);
        let mut responses = Map::new();
        for outcome in self.outcomes.iter().chain(&bad_token) {
            let status = outcome.status.as_ref().map_or("default", |status| status.as_str());
            let response =
                responses.entry(status).or_insert(json!({"description": outcome.description}));
            if let Some((media_type, shape)) = outcome.content {
                response["content"][media_type]["schema"] = components.as_written(shape);
            }
        }
        responses
    }
}

fn in_query(fields: Shape) -> Vec<Value> {
    let fields = fields.as_read();
    let required = fields["required"].as_array();
    let parameter = |(name, schema): (&String, &Value)| {
        let is_required = required.is_some_and(|required| required.contains(&json!(name)));
        let mut parameter =
            json!({"name": name, "in": "query", "required": is_required, "schema": schema});
        if let Some(description) = schema.get("description") {
            parameter["description"] = description.clone();
        }
        parameter
    };
    fields["properties"].as_object().into_iter().flatten().map(parameter).collect()
}
