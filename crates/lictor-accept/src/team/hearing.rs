//! One of a team's scenarios: what it has supposed, and the last answers that it had.

use std::sync::Arc;

use cucumber::gherkin::Step;
use serde_json::{Map, Value};

use super::ruling::Ruling;
use super::vocabulary::{self, Meaning, Sentence};
use super::{Question, Team, deeds};
use crate::stage::task::blocking;

pub(crate) struct Hearing {
    team: Arc<Team>,
    claims: Map<String, Value>,
    facts: Map<String, Value>,
    is_malformed: bool,
    /// What "it" is: one ruling for each agent that the last deed was about.
    rulings: Vec<Ruling>,
    /// Whether the last step claimed something, and whether a question awaits such a step.
    ends_on_a_check: bool,
    is_asking: bool,
}

impl Hearing {
    pub(crate) fn new(team: Arc<Team>) -> Self {
        let (claims, facts, is_malformed, rulings, ends_on_a_check, is_asking) = Default::default();
        Self { team, claims, facts, is_malformed, rulings, ends_on_a_check, is_asking }
    }

    /// A sentence means the same after any keyword.
    pub(crate) async fn perform(&mut self, step: &Step) -> Result<(), String> {
        // So that a step which fails is the scenario's only fault.
        self.ends_on_a_check = true;
        let sentence = vocabulary::read(&step.value)?;
        if step.table.is_some() || step.docstring.is_some() {
            return Err("no step takes a table or a text; use an outline with Examples".into());
        }
        let json = || deeds::object(sentence.json.unwrap_or_default());
        match sentence.meaning {
            Meaning::Claims => self.claims = json()?,
            Meaning::Facts => self.facts = json()?,
            Meaning::Malformed => self.is_malformed = true,
            Meaning::Asks => {
                self.rulings = vec![self.ask(sentence.name, &sentence).await?];
                self.is_asking = true;
            }
            _ if sentence.deed.is_some() => return self.claim(&sentence).await,
            _ => return self.detail(&sentence),
        }
        self.ends_on_a_check = false;
        Ok(())
    }

    pub(crate) fn conclude(&self) -> Result<(), &'static str> {
        self.ends_on_a_check.then_some(()).ok_or("the scenario ends on a step that checks nothing")
    }

    async fn ask(&self, agent: &str, sentence: &Sentence<'_>) -> Result<Ruling, String> {
        if self.is_asking {
            return Err("nothing has checked what came of the request before this one".into());
        }
        let (agent, team) = (agent.to_owned(), Arc::clone(&self.team));
        let (facts, claims) = (self.facts.clone(), self.claims.clone());
        let question =
            Question { agent: agent.clone(), facts, claims, ..deeds::question(sentence)? };
        let ruling = Ruling { agent, json: blocking(move || (team.explain)(question)).await? };
        if !ruling.is_the_policys() {
            return Err(format!("the policy was never asked, since {ruling}"));
        }
        match ruling.doubt() {
            Some(rule) if !self.is_malformed => Err(format!(
                "the rule {} cannot evaluate {}: {}. A whole request may fare otherwise, so give \
                 what it reads: with 'JSON', the facts are 'JSON' or the claims are 'JSON'. If this \
                 is what you mean to try, first say: the request is malformed",
                rule["rule"],
                rule["when"],
                rule["condition"]["why"].as_str().unwrap_or_default()
            )),
            _ => Ok(ruling),
        }
    }

    /// A sentence that says how a deed fares.
    async fn claim(&mut self, sentence: &Sentence<'_>) -> Result<(), String> {
        let everyone = self.team.agents.iter().map(String::as_str);
        let expected: Vec<_> = match sentence.meaning {
            Meaning::Gets(decision) => vec![(sentence.name, decision)],
            Meaning::NobodyMay => everyone.map(|agent| (agent, "deny")).collect(),
            Meaning::EveryoneMay => everyone.map(|agent| (agent, "allow")).collect(),
            _ => {
                let others = everyone.filter(|agent| *agent != sentence.name);
                [(sentence.name, "allow")]
                    .into_iter()
                    .chain(others.map(|it| (it, "deny")))
                    .collect()
            }
        };
        let mut rulings = Vec::new();
        for (agent, decision) in expected {
            let ruling = self.ask(agent, sentence).await?;
            if ruling.decision() != decision {
                return Err(ruling.to_string());
            }
            rulings.push(ruling);
        }
        if sentence.meaning == Meaning::OnlyOneMay {
            rulings.truncate(1);
        }
        self.rulings = rulings;
        if self.rulings.is_empty() { Err("the configuration has no agent".into()) } else { Ok(()) }
    }

    /// A sentence that says more of the last deed.
    fn detail(&mut self, &Sentence { meaning, name, .. }: &Sentence<'_>) -> Result<(), String> {
        if self.rulings.is_empty() {
            return Err("no step before this one names a deed".into());
        }
        let people = &self.team.people;
        if matches!(meaning, Meaning::MayApprove(_)) && !people.iter().any(|it| it == name) {
            return Err(format!("there is no person {name:?}; there are: {}", people.join(", ")));
        }
        self.is_asking = false;
        let mut named = Vec::from_iter(name.split(',').map(str::trim));
        named.sort_unstable();
        for ruling in &self.rulings {
            let (asks, quorum) = (ruling.decision() == "ask", &ruling.json["quorum"]);
            let holds = match meaning {
                Meaning::Was(decision) => ruling.decision() == decision,
                Meaning::DecidedBy => ruling.is_decided_by(name),
                Meaning::DecidedByNoRule => ["", "default"].contains(&ruling.text("rule")),
                Meaning::RefusedAs => ruling.text("code") == name,
                Meaning::Approvers => asks && ruling.approvers() == named,
                Meaning::MayApprove(may) => asks && ruling.approvers().contains(&name) == may,
                Meaning::Quorum if asks && quorum.as_u64() != name.parse().ok() => {
                    return Err(format!("the quorum is {quorum}"));
                }
                Meaning::Quorum => asks,
                _ => unreachable!("{meaning:?} says nothing of an earlier deed"),
            };
            if !holds {
                return Err(ruling.to_string());
            }
        }
        Ok(())
    }
}
