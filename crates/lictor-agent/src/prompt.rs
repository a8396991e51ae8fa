//! What the model is told. It is short and plain, so that a small model can follow it.

use lictor_tools::Listing;
use serde_json::Value;

use crate::runs::Typed;

pub(crate) const NO_CELL: &str = "Nothing ran: your reply had no js block. Reply with one ```js \
    block. If the task is finished, call ctx.done in it.";
pub(crate) const UNCLOSED: &str =
    "Nothing ran: your js block was not closed. Send all of it again, and end it with ```.";
pub(crate) const INCOMPLETE: &str =
    "Nothing ran: your reply was cut off. Send a shorter js block, and do less in it.";

const RULES: &str = r#"You do a task by writing JavaScript. Each reply must have one js block, like this:

```js
const reply = await ctx.call("read_file", {path: "notes.txt"});
console.log(reply);
```

The block is run, and you are shown what it logged. Then you write the next one.
- ctx.call(tool, arguments) is the only way to act. There is no import, require, fetch or timer.
- If reply.status is "completed", the data is in reply.result. If not, read reply.message.
- Variables are not kept from one block to the next."#;

/// The loop waits for each call to be over, so a cell has no use for these.
const NOT_OFFERED: [&str; 4] = ["get_call", "list_calls", "withdraw_call", "relay_answer"];

pub(crate) fn system(tools: &[Listing], typed: Option<&Typed>) -> String {
    let ending = match typed {
        None => "When the task is finished, call ctx.done(\"what you did\"). The work is then \
                 checked."
            .to_owned(),
        Some(typed) => format!(
            "Give your answer with ctx.done(value). The value must fit this JSON Schema: {}",
            typed.schema
        ),
    };
    let offered = tools.iter().filter(|tool| !NOT_OFFERED.contains(&tool.name.as_str()));
    let lines = Vec::from_iter(offered.map(signature)).join("\n");
    format!("{RULES}\n- {ending}\n\nTools (? marks an optional argument):\n{lines}")
}

fn signature(tool: &Listing) -> String {
    let description = Vec::from_iter(tool.description.split_whitespace()).join(" ");
    format!("{} {}: {description:.400}", tool.name, shape(&tool.input_schema, 3))
}

/// A schema as TypeScript would write it, to `depth` levels.
fn shape(schema: &Value, depth: u8) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return Vec::from_iter(choices.iter().take(20).map(Value::to_string)).join("|");
    }
    let kind = schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any");
    match (schema["properties"].as_object(), schema.get("items")) {
        (Some(fields), _) if depth > 0 => {
            let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
            let field = |(name, schema): (&String, &Value)| {
                let mark = if required.iter().any(|one| one == name) { "" } else { "?" };
                format!("{name}{mark}: {}", shape(schema, depth - 1))
            };
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", "))
        }
        (_, Some(items)) if depth > 0 => format!("{}[]", shape(items, depth - 1)),
        _ => kind.to_owned(),
    }
}
