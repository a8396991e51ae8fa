//! The command tool.

use std::borrow::Cow;

use lictor_core::{Action, EffectKind};
use lictor_layers::Guarded;
use lictor_process::{Command, Commands, Wish};
use lictor_tools::{Observer, Tool};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(transparent)]
struct Arguments(Wish);

impl JsonSchema for Arguments {
    fn schema_name() -> Cow<'static, str> {
        "run_command".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "argv": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "The program and its arguments.",
                },
                "shell": {"type": "string", "description": "Or else a line for sh."},
                "cwd": {"type": "string", "description": "A directory of the workspace."},
                "timeout_seconds": {"type": "number", "description": "How long it may run."},
            },
            "additionalProperties": false,
        })
    }
}

pub(crate) fn commands(service: &Guarded<Commands>) -> Tool {
    let description = "Run argv or shell in a sandbox. Any exit code or timeout is completed.";
    let request =
        |Arguments(wish), observer: Observer| Command::new(wish).cancelled_by(observer.cancel);
    Tool::observed("run_command", description, service, request)
        .needs([Action::PROC_SPAWN])
        .effect(EffectKind::Irreversible)
}
