//! What a scenario has said about its host, and the configuration file that this makes.

use std::collections::BTreeMap;

use cucumber::gherkin::Step;
use serde_json::{Value, json};

/// A row of a step's table, by column, without its empty cells.
pub(crate) type Row = BTreeMap<String, String>;

pub(crate) const AGENTS: [&str; 2] = ["coder", "tester"];
pub(crate) const PEOPLE: [(&str, &[&str]); 4] = [
    ("alice", &["approver"]),
    ("bob", &["approver"]),
    ("olga", &["operator"]),
    ("audrey", &["auditor"]),
];

#[derive(Default)]
pub(crate) struct Setup {
    pub(crate) rules: Vec<Row>,
    pub(crate) budgets: Vec<Row>,
    /// TOML values, by dotted key.
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) placement: Placement,
}

/// Where the host's own files are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Placement {
    #[default]
    BesideWorkspace,
    InWorkspace,
    /// No configuration is named, so the host uses what it finds, and its defaults.
    Unnamed,
}

impl Setup {
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.settings.insert(key.to_owned(), value.into().to_string());
    }

    /// JSON's strings and lists are TOML's too.
    pub(crate) fn to_toml(&self) -> String {
        let mut lines =
            Vec::from_iter(self.settings.iter().map(|(key, is)| format!("{key} = {is}")));
        let token = |name| format!("{{ env = \"{}\" }}", token_variable(name));
        lines.extend(AGENTS.map(|name| format!("agents.{name}.token = {}", token(name))));
        for (name, roles) in PEOPLE {
            lines.push(format!("people.{name}.token = {}", token(name)));
            lines.push(format!("people.{name}.roles = {}", json!(roles)));
        }
        for (heading, rows) in [("[[rules]]", &self.rules), ("[[budgets]]", &self.budgets)] {
            for row in rows {
                lines.push(heading.to_owned());
                lines.extend(row.iter().map(|(key, cell)| format!("{key} = {}", typed(key, cell))));
            }
        }
        lines.join("\n") + "\n"
    }
}

fn typed(key: &str, cell: &str) -> Value {
    match key {
        "actions" | "resources" | "except" | "agents" | "approvers" => list(cell).collect(),
        "quorum" => cell.parse::<u32>().expect("a number").into(),
        "private_network" | "remember" | "passkey" | "bar_issuer" => {
            cell.parse::<bool>().expect("true or false").into()
        }
        _ => cell.into(),
    }
}

pub(crate) fn list(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(", ").filter(|item| !item.is_empty())
}

pub(crate) fn token_variable(name: &str) -> String {
    format!("TOKEN_OF_{}", name.to_uppercase())
}

pub(crate) fn rows(step: &Step) -> Vec<Row> {
    let (columns, rows) =
        step.table().expect("this step takes a table").rows.split_first().unwrap();
    assert!(!rows.is_empty(), "the table has a heading and no rows");
    let row = |cells: &Vec<String>| {
        let cells = columns.iter().cloned().zip(cells.iter().cloned());
        cells.filter(|(_, cell)| !cell.is_empty()).collect()
    };
    rows.iter().map(row).collect()
}
