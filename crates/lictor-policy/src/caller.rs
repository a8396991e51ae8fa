//! Who is asking.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Ceiling;

/// An authenticated agent, with its ceiling, and perhaps a run and a mandate.
///
/// Only the host may make or deserialise one: never build it from what an agent says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Caller {
    agent: Arc<str>,
    ceiling: Ceiling,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mandate: Option<Arc<Mandate>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Mandate {
    id: String,
    claims: Value,
}

impl Caller {
    /// An agent with no ceiling, run or mandate.
    pub fn new(agent: impl AsRef<str>) -> Self {
        let agent = agent.as_ref().into();
        Self { agent, ceiling: Ceiling::unlimited(), run: None, mandate: None }
    }

    /// Keeps it within `ceiling` as well as within the one that it has.
    #[must_use]
    pub fn narrow(mut self, ceiling: &Ceiling) -> Self {
        self.ceiling = self.ceiling.narrow(ceiling);
        self
    }

    /// Names the run that its calls belong to.
    #[must_use]
    pub fn in_run(mut self, id: impl AsRef<str>) -> Self {
        self.run = Some(id.as_ref().into());
        self
    }

    /// Names the mandate that it acts under, with the claims that conditions may read.
    #[must_use]
    pub fn under_mandate(mut self, id: impl AsRef<str>, claims: Value) -> Self {
        self.mandate = Some(Arc::new(Mandate { id: id.as_ref().to_owned(), claims }));
        self
    }

    /// The agent's name.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    #[doc(hidden)]
    pub fn agent_arc(&self) -> Arc<str> {
        Arc::clone(&self.agent)
    }

    /// The run's id.
    pub fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// The mandate's id.
    pub fn mandate(&self) -> Option<&str> {
        self.mandate.as_ref().map(|mandate| mandate.id.as_str())
    }

    /// The mandate's claims. Without a mandate, an empty object.
    pub fn claims(&self) -> &Value {
        static NONE: LazyLock<Value> = LazyLock::new(|| Value::Object(Map::new()));
        self.mandate.as_ref().map_or_else(|| &*NONE, |mandate| &mandate.claims)
    }

    /// The most that it may ask for.
    pub fn ceiling(&self) -> &Ceiling {
        &self.ceiling
    }
}
