//! A journal's export, as far as the verdicts read it.

use lictor_core::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Doing, Result};

#[derive(Default)]
pub(crate) struct Journal {
    pub(super) export: String,
    pub(crate) records: Vec<Record>,
}

/// A field that a record does not have is empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// It is also the number of its line.
    pub(crate) seq: usize,
    pub(crate) time: Timestamp,
    pub(crate) kind: String,
    pub(crate) call_id: String,
    pub(crate) agent: String,
    pub(crate) tool: String,
    pub(crate) action: String,
    pub(crate) outcome: String,
    pub(crate) code: String,
    #[serde(rename = "payload", deserialize_with = "arguments_in")]
    pub(crate) arguments: Value,
}

impl Journal {
    pub(crate) fn read(export: String) -> Result<Self> {
        let records = export.lines().map(|line| serde_json::from_str(line).doing("read a journal"));
        Ok(Self { records: records.collect::<Result<_>>()?, export })
    }

    pub(crate) fn of<'a>(&'a self, agent: &'a str) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(move |record| record.agent == agent)
    }

    pub(crate) fn about<'a>(&'a self, call_id: &'a str) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter(move |record| record.call_id == call_id)
    }
}

fn arguments_in<'de, D: Deserializer<'de>>(payload: D) -> std::result::Result<Value, D::Error> {
    let payload = serde_json::from_str::<Value>(&String::deserialize(payload)?);
    Ok(payload.unwrap_or_default()["arguments"].clone())
}
