//! A JSON Schema that came from outside the host, and what is wrong with a value by it.

mod fold;

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

const FAULTS_TOLD: usize = 3;

pub(crate) struct Schema {
    written: Value,
    /// Compiled at the first use, since most of an upstream's tools are never called.
    compiled: OnceLock<Option<Validator>>,
}

impl Schema {
    pub(crate) fn new(written: &Value) -> Self {
        Self { written: written.clone(), compiled: OnceLock::new() }
    }

    /// Moves each field that was sent beside the object that it belongs in, if only one can be meant.
    pub(crate) fn fold(&self, value: &mut Value) {
        fold::fold(&self.written, &self.written, value);
    }

    /// The first few faults, each naming its field. A schema that does not compile finds none, which
    /// leaves the check to its owner: rules never depend on it.
    pub(crate) fn check(&self, value: &Value) -> Result<(), String> {
        let compile = || {
            // This engine takes linear time whatever the pattern, and nothing is ever fetched.
            let options = jsonschema::options().with_pattern_options(PatternOptions::regex());
            let compiled = options.should_validate_formats(false).build(&self.written);
            compiled
                .inspect_err(|_| tracing::debug!("a schema does not compile, and is not checked"))
                .ok()
        };
        let Some(validator) = self.compiled.get_or_init(compile) else { return Ok(()) };
        if validator.is_valid(value) {
            return Ok(());
        }
        let faults = validator.iter_errors(value).take(FAULTS_TOLD);
        Err(faults.map(|fault| self.describe(&fault)).collect::<Vec<_>>().join(" "))
    }

    fn describe(&self, fault: &ValidationError<'_>) -> String {
        let place: Vec<_> = fault.instance_path().iter().map(|step| step.to_string()).collect();
        let within = |name: &str| [&place[..], &[name.to_owned()]].concat().join(".");
        match fault.kind() {
            ValidationErrorKind::Required { property } => {
                format!("Add `{}`, which is required.", within(property.as_str().unwrap_or("?")))
            }
            ValidationErrorKind::AdditionalProperties { unexpected } => {
                let name = within(unexpected.first().map_or("?", String::as_str));
                match fold::fields_at(&self.written, &place).join("`, `").as_str() {
                    "" => format!("Leave out `{name}`, which is not a field."),
                    known => format!("`{name}` is not a field; the fields there are `{known}`."),
                }
            }
            ValidationErrorKind::Enum { options } => {
                format!("`{}` must be one of {options}.", place.join("."))
            }
            // The value is left out, since it may be long.
            _ if place.is_empty() => format!("{}.", fault.masked_with("The whole")),
            _ => format!("{}.", fault.masked_with(format!("`{}`", place.join(".")))),
        }
    }
}

#[cfg(test)]
mod tests;
