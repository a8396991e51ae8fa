//! A tool as an operation of its own, in the form that importers turn back into a tool.

use lictor_tools::{Listing, Reply};
use serde_json::{Value, json};

use super::{Audience, Components, Described, Shape, tool_schema};

/// Importers drop the body of an error, so this is the route on which every reply is a 200.
pub(super) fn path(tool: &Listing) -> String {
    format!("/v1/agent/tools/{}", tool.name)
}

/// It has no parameters, since a model would be asked to fill them in.
pub(super) fn operation(tool: &Listing, components: &mut Components) -> Value {
    let (arguments, definitions) = tool_schema::portable(&tool.name, &tool.input_schema);
    components.extend(definitions);
    let reply = components.as_written(Shape::of::<Described<Reply>>());
    json!({
        "operationId": tool.name,
        // Some importers show the model only the one, and some only the other.
        "summary": tool.description,
        "description": tool.description,
        "x-lictor-audience": [Audience::Agent],
        "requestBody": {"required": true, "content": {"application/json": {"schema": arguments}}},
        "responses": {"200": {
            "description": "The reply. Its `status` says whether the call ran.",
            "content": {"application/json": {"schema": reply}},
        }},
    })
}
