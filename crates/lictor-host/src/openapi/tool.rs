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
    let mut body = json!({"schema": arguments});
    if let Some(example) = example(&arguments) {
        body["example"] = example;
    }
    let guidance = match tool.description.trim() {
        "" => &tool.name,
        description => description,
    };
    let mut operation = json!({
        "operationId": tool.name,
        // Some importers show the model only the one, and some only the other.
        "summary": guidance,
        "description": guidance,
        "x-lictor-audience": [Audience::Agent],
        "requestBody": {"required": true, "content": {"application/json": body}},
        "responses": {"200": {
            "description": "The reply. Its `status` says whether the call ran.",
            "content": {"application/json": {"schema": reply}},
        }},
    });
    if tool.human_input {
        operation["x-lictor-human-input"] = true.into();
    }
    operation
}

/// Each required field as `<name>`. A number or a choice has no placeholder that fits its schema,
/// and a model would send a real value as it stands, so a tool that needs one has no example.
fn example(arguments: &Value) -> Option<Value> {
    let placeholder = |name: &Value| {
        let name = name.as_str()?;
        let field = arguments["properties"][name].as_object()?;
        let is_any_text = field.get("type")? == "string"
            && field.keys().all(|keyword| ["type", "title", "description"].contains(&&**keyword));
        is_any_text.then(|| (name.to_owned(), format!("<{name}>")))
    };
    arguments["required"].as_array()?.iter().map(placeholder).collect()
}
