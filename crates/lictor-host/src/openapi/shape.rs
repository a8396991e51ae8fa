//! From Rust types to the document's schemas.

use std::borrow::Cow;

use lictor_tools::Reply;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value};

use super::records;

pub(super) const SCHEMAS: &str = "/components/schemas";

/// A type's schema, not yet made.
#[derive(Clone, Copy)]
pub(crate) struct Shape(fn(&mut SchemaGenerator) -> Schema);

impl Shape {
    pub(crate) fn of<T: JsonSchema>() -> Self {
        Self(SchemaGenerator::subschema_for::<T>)
    }

    /// What the host accepts as this type, with no references.
    pub(super) fn as_read(self) -> Value {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        self.0(&mut settings.for_deserialize().into_generator()).into()
    }
}

/// The schemas that operations refer to by name.
pub(super) struct Components {
    generator: SchemaGenerator,
    from_tools: Map<String, Value>,
}

impl Components {
    pub(super) fn new() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|it| it.definitions_path = SCHEMAS.into());
        Self { generator: settings.for_serialize().into_generator(), from_tools: Map::new() }
    }

    /// What the host sends for this type.
    pub(super) fn as_written(&mut self, shape: Shape) -> Value {
        shape.0(&mut self.generator).into()
    }

    pub(super) fn extend(&mut self, schemas: Map<String, Value>) {
        self.from_tools.extend(schemas);
    }

    pub(super) fn into_schemas(mut self) -> Map<String, Value> {
        self.generator.take_definitions(true).into_iter().chain(self.from_tools).collect()
    }
}

/// A type from a crate that has no schemas, sent as it is and described on this side.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Described<T>(pub(crate) T);

impl<T> Described<T> {
    pub(crate) fn each(items: Vec<T>) -> Vec<Self> {
        items.into_iter().map(Self).collect()
    }
}

impl JsonSchema for Described<Reply> {
    fn schema_name() -> Cow<'static, str> {
        "Reply".into()
    }

    /// The tool table's own schema is kept short for models. A generated client needs every field.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Reply::schema();
        let rest = records::RestOfReply::json_schema(generator).to_value();
        for (name, field) in rest["properties"].as_object().into_iter().flatten() {
            schema["properties"][name] = field.clone();
        }
        schema.try_into().unwrap_or_default()
    }
}

macro_rules! described_by {
    ($($real:ty => $mirror:ty,)*) => {$(
        impl JsonSchema for Described<$real> {
            fn schema_name() -> Cow<'static, str> {
                <$mirror>::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                <$mirror>::json_schema(generator)
            }
        }
    )*};
}

described_by! {
    lictor_core::Balance => records::Balance,
    lictor_core::Grant => records::Grant,
    lictor_layers::PendingCall => records::PendingCall,
    lictor_tools::CallSummary => records::CallSummary,
    lictor_tools::Listing => records::Tool,
}
