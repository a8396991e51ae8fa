//! The HTTP tool.

use std::borrow::Cow;

use lictor_core::Action;
use lictor_http::{Fetch, FetchRequest};
use lictor_layers::Guarded;
use lictor_tools::Tool;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(transparent)]
struct Arguments(FetchRequest);

impl JsonSchema for Arguments {
    fn schema_name() -> Cow<'static, str> {
        "http_request".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "url": {"type": "string", "description": "The whole URL, with http:// or https://."},
                "method": {"type": "string", "description": "Left out, GET."},
                "headers": {
                    "type": "object",
                    "additionalProperties": {"type": "string"},
                    "description": "Send no credentials.",
                },
                "body": {"type": "string", "description": "The body, as text."},
            },
            "required": ["url"],
            "additionalProperties": false,
        })
    }
}

pub(crate) fn http(service: &Guarded<Fetch>) -> Tool {
    let description = "Send an HTTP request. The host adds credentials. Any status is completed.";
    Tool::new("http_request", description, service, |Arguments(request)| request)
        .needs([Action::HTTP_READ, Action::HTTP_WRITE])
}
