//! Tells the tools that the caller runs from those that the provider runs, and bills.

use serde_json::Value;

use super::Survey;
use crate::Unbounded;
use crate::document::{items, text};

/// For the definition of a tool that the provider defines and the caller runs, and of a set of them.
const BUILT_IN_TOOL: u64 = 2048;
const BUILT_IN_TOOLSET: u64 = 16_384;
/// Those tools, by the start of their types.
const RUN_BY_CALLER: &[&str] = &[
    "apply_patch",
    "bash_",
    "browser_",
    "computer",
    "local_shell",
    "memory_",
    "text_editor_",
    "wait_",
];

impl Survey {
    pub(super) fn tool(&mut self, tool: &Value) {
        self.cache_marks(tool);
        let kind = text(&tool["type"]);
        match kind {
            "namespace" => return items(&tool["tools"]).iter().for_each(|inner| self.tool(inner)),
            "" | "function" | "custom" => {}
            _ if !is_run_by_caller(kind, tool) => {
                self.found(Unbounded::HostedTools, &format!("the hosted tool {kind:.64}"));
            }
            _ if kind.contains("toolset") => self.added_tokens += BUILT_IN_TOOLSET,
            _ => self.added_tokens += BUILT_IN_TOOL,
        }
        let name = [&tool[kind]["name"], &tool["name"]].into_iter().find_map(Value::as_str);
        self.tools.push(name.unwrap_or(kind).to_owned());
    }
}

fn is_run_by_caller(kind: &str, tool: &Value) -> bool {
    match kind {
        "shell" => ["", "local"].contains(&text(&tool["environment"]["type"])),
        "tool_search" | "video_read" => tool["execution"] == "client",
        _ => RUN_BY_CALLER.iter().any(|start| kind.starts_with(start)),
    }
}
