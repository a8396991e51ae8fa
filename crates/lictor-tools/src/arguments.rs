//! A tool's arguments: their schema, and errors that name the field and the fix.

use lictor_core::Refusal;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Rust's names for numbers, which mean nothing to a model.
const NUMBERS: [(&str, &str); 7] = [
    ("u8", "expected a whole number from 0 to 255"),
    ("u16", "expected a whole number from 0 to 65535"),
    ("u32", "expected a whole number from 0 to 4294967295"),
    ("u64", "expected a whole number from 0"),
    ("i32", "expected a whole number"),
    ("i64", "expected a whole number"),
    ("f64", "expected a number"),
];

/// A flat schema with one type a field, which is all that some runtimes can import.
pub(crate) fn schema<Args: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let mut schema = settings.into_generator().into_root_schema_for::<Args>();
    for noise in ["title", "description"] {
        schema.remove(noise);
    }
    schema.ensure_object().entry("properties").or_insert_with(|| Value::Object(Default::default()));
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    schema.remove("format");
    if let Some(types) = schema.get_mut("type")
        && let Some(only) = types.as_array().and_then(|all| all.iter().find(|name| *name != "null"))
    {
        *types = only.clone();
    }
}

pub(crate) fn parse<Args: DeserializeOwned>(
    tool: &str,
    arguments: &Value,
) -> Result<Args, Refusal> {
    require_object(tool, arguments)?;
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().to_string());
        let plain =
            |cause: String, (name, words)| cause.replace(&format!("expected {name}"), words);
        let cause = NUMBERS.into_iter().fold(cause, plain);
        Refusal::invalid(if field == "." || cause.starts_with("unknown field") {
            format!("The arguments of {tool} are wrong: {cause}.")
        } else {
            format!("The argument `{field}` of {tool} is wrong: {cause}.")
        })
    })
}

pub(crate) fn require_object(tool: &str, arguments: &Value) -> Result<(), Refusal> {
    let fault = || format!("The arguments of {tool} must be one JSON object, with a field each.");
    arguments.is_object().then_some(()).ok_or_else(|| Refusal::invalid(fault()))
}
