//! The policy's answer to one question.

use std::fmt;

use serde_json::Value;

/// The refusals that are the policy's word. Any other says that the question was faulty.
const OF_THE_POLICY: [&str; 3] = ["permission_denied", "permission_required", "outside_ceiling"];

pub(super) struct Ruling {
    pub(super) agent: String,
    /// As `lictor explain --json` prints it.
    pub(super) json: Value,
}

impl Ruling {
    pub(super) fn text(&self, field: &str) -> &str {
        self.json[field].as_str().unwrap_or_default()
    }

    pub(super) fn decision(&self) -> &str {
        self.text("decision")
    }

    pub(super) fn is_the_policys(&self) -> bool {
        self.decision() != "deny" || OF_THE_POLICY.contains(&self.text("code"))
    }

    pub(super) fn approvers(&self) -> Vec<&str> {
        let names = self.json["waiting_for"].as_array().into_iter().flatten();
        names.filter_map(Value::as_str).collect()
    }

    fn rules(&self) -> impl Iterator<Item = &Value> {
        self.json["rules"].as_array().into_iter().flatten()
    }

    /// Every rule that has the effect which won.
    pub(super) fn is_decided_by(&self, id: &str) -> bool {
        let has_won = |rule: &Value| rule["applies"] == true && rule["effect"] == self.decision();
        let named = self.text("rule");
        named == id || (!named.is_empty() && self.rules().any(|it| has_won(it) && it["rule"] == id))
    }

    /// A rule whose condition could not be evaluated, where a whole request might fare otherwise.
    pub(super) fn doubt(&self) -> Option<&Value> {
        let is_unsure = |rule: &&Value| rule["condition"]["outcome"] == "unevaluable";
        let of = |effect: &'static str| self.rules().filter(move |rule| rule["effect"] == effect);
        let is_sure = |effect| of(effect).any(|rule| rule["applies"] == true && !is_unsure(&rule));
        let unsure = |effect| of(effect).find(is_unsure);
        match (self.decision(), self.text("code")) {
            ("deny", "permission_denied") if !is_sure("deny") => unsure("deny"),
            ("deny", "permission_required") => unsure("allow"),
            ("ask", _) => unsure("ask").or_else(|| unsure("allow").filter(|_| !is_sure("ask"))),
            _ => None,
        }
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (agent, rule) = (&self.agent, self.text("rule"));
        match self.decision() {
            "allow" => write!(f, "for {agent} it is allowed, by the rule {rule:?}"),
            "ask" => {
                let people = self.approvers().join(", ");
                write!(f, "for {agent} it needs approval, by the rule {rule:?}, from [{people}]")
            }
            _ => write!(
                f,
                "for {agent} it is refused: {}: {}",
                self.text("code"),
                self.text("message")
            ),
        }
    }
}
