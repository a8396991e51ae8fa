//! The fields of a record that a report reads.

use lictor_core::journal::Kind;
use lictor_core::{CallId, Decimal, Digest, Timestamp};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::table::{plain, short};

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    pub(super) seq: u64,
    pub(super) time: Timestamp,
    pub(super) kind: Kind,
    pub(super) call_id: Option<CallId>,
    pub(super) agent: Option<String>,
    pub(super) tool: Option<String>,
    pub(super) action: Option<String>,
    pub(super) rule: Option<String>,
    pub(super) policy: Option<Digest>,
    pub(super) person: Option<String>,
    pub(super) authentication: Option<String>,
    pub(super) decision: Option<String>,
    pub(super) mandate: Option<String>,
    pub(super) outcome: Option<String>,
    pub(super) code: Option<String>,
    pub(super) happened: Option<bool>,
    pub(super) count: Option<u32>,
    #[serde(default)]
    pub(super) approved_by: Vec<String>,
    #[serde(default)]
    pub(super) grants: Vec<String>,
    #[serde(default)]
    pub(super) amounts: Vec<Amount>,
    #[serde(default)]
    pub(super) estimate: bool,
    #[serde(default)]
    pub(super) overrun: bool,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Amount {
    pub(super) budget: String,
    pub(super) scope: String,
    pub(super) unit: String,
    pub(super) amount: Decimal,
}

impl Record<'_> {
    /// Null if there is none.
    pub(super) fn payload(&self) -> Value {
        self.payload_as().unwrap_or_default()
    }

    /// One field of the payload, as a person reads it.
    pub(super) fn words(&self, name: &str) -> String {
        self.payload_as::<Value>().map_or("(erased)".into(), |all| short(&plain(&all[name])))
    }

    /// What a parked or opened call needs.
    pub(super) fn request(&self) -> String {
        #[derive(Deserialize)]
        struct Request {
            capabilities: Vec<lictor_core::Capability>,
        }
        let needs = self.payload_as::<Request>().map(|request| request.capabilities);
        let name = self.action.as_deref().or(self.tool.as_deref()).unwrap_or_default();
        match needs.as_deref() {
            Some([only]) => short(&only.to_string()),
            Some([first, rest @ ..]) => {
                format!("{}, and {} more", short(&first.to_string()), rest.len())
            }
            None if self.payload.is_none() => format!("{} (erased)", short(name)),
            _ => short(name),
        }
    }

    fn payload_as<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&serde_json::from_str::<String>(self.payload?.get()).ok()?).ok()
    }
}

/// A field that may be absent, for a cell.
pub(super) fn field(text: &Option<String>) -> String {
    short(text.as_deref().unwrap_or_default())
}
