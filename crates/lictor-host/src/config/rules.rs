//! The rules and budgets, handed to the policy crate, with its complaints traced to their lines.

use lictor_core::Role;
use lictor_policy::{Budget, Effect, Policy, PolicyBuilder, PolicyError, PolicyPart, Rule};

use super::budgets::budget;
use super::include::Included;
use super::layers::Layers;
use super::schema::{self, Settings, Unmatched};
use super::values::Word;
use super::{Config, ConfigError};

impl Config {
    /// A fresh policy, with the agents, their ceilings and the approvers declared.
    #[expect(clippy::expect_used, reason = "the same parts were built when they were loaded")]
    pub fn policy(&self) -> Policy {
        let ceilings =
            self.agents.iter().map(|agent| (&agent.name, agent.caller.ceiling().clone()));
        let builder =
            ceilings.fold(self.rules.builder(), |all, (name, most)| all.ceiling(name, most));
        builder.build().expect("a checked policy builds")
    }

    /// The ids of the rules that its presets add.
    pub fn preset_rules(&self) -> Vec<&str> {
        self.rules.included.sources.iter().map(|(id, _)| id.as_str()).collect()
    }
}

/// The parts of a policy that is known to build.
#[derive(Clone, Debug)]
pub(super) struct CheckedPolicy {
    ask_by_default: bool,
    /// A team's own.
    actions: Vec<String>,
    agents: Vec<String>,
    approvers: Vec<String>,
    outside_approvers: bool,
    rules: Vec<Rule>,
    included: Included,
    budgets: Vec<Budget>,
}

impl CheckedPolicy {
    pub(super) fn new(settings: &Settings, layers: &Layers) -> Result<Self, ConfigError> {
        let approves =
            |person: &schema::Person| person.roles.iter().any(|role| role.0 == Role::Approver);
        let approvers = settings.people.iter().filter(|(_, person)| approves(person));
        let budgets = settings.budgets.iter().enumerate();
        let parts = Self {
            ask_by_default: matches!(settings.policy.default, Some(Word(Unmatched::Ask))),
            actions: settings.policy.actions.clone(),
            agents: settings.agents.keys().cloned().collect(),
            approvers: approvers.map(|(name, _)| name.clone()).collect(),
            outside_approvers: settings.oidc.as_ref().is_some_and(|oidc| oidc.gives_approvers()),
            rules: settings.rules.iter().map(rule).collect(),
            included: Included::new(&settings.policy.include, layers)?,
            budgets: budgets.map(|(at, one)| budget(at, one, layers)).collect::<Result<_, _>>()?,
        };
        parts.builder().build().map_err(|error| {
            match error.index.checked_sub(parts.rules.len()) {
                Some(index) if error.part == PolicyPart::Rule => {
                    parts.included.locate(index, &error, layers)
                }
                _ => locate(&error, layers),
            }
        })?;
        Ok(parts)
    }

    pub(super) fn warnings(&self, settings: &Settings) -> Vec<String> {
        let asks = settings.rules.iter().any(|rule| rule.effect.0 == Effect::Ask);
        let concerns = [
            (self.agents.is_empty(), "there are no agents, so nothing can call; add [agents.NAME]"),
            (
                (asks || self.included.asks || self.ask_by_default)
                    && self.approvers.is_empty()
                    && !self.outside_approvers,
                "some calls ask, and nobody can answer; add [people.NAME] with roles = \
                [\"approver\"]",
            ),
            (
                self.rules.is_empty() && self.included.rules.is_empty() && !self.ask_by_default,
                "there are no rules, so every call is refused; add [[rules]]",
            ),
        ];
        let concerns = concerns.into_iter().filter(|(applies, _)| *applies);
        concerns.map(|(_, text)| text.into()).chain(self.included.warnings.clone()).collect()
    }

    fn builder(&self) -> PolicyBuilder {
        let builder = Policy::builder().ask_by_default(self.ask_by_default);
        let builder = self.actions.iter().cloned().fold(builder, PolicyBuilder::action);
        let builder = builder.agents(&self.agents).approvers(&self.approvers);
        let builder = builder.outside_approvers(self.outside_approvers);
        let rules = self.rules.iter().chain(&self.included.rules);
        let builder = rules.cloned().fold(builder, |all, rule| all.rule(rule));
        self.budgets.iter().cloned().fold(builder, |all, budget| all.budget(budget))
    }
}

fn rule(written: &schema::Rule) -> Rule {
    let rule = Rule::new(&written.id, written.effect.0)
        .actions(&written.actions)
        .except(&written.except)
        .private_network(written.private_network)
        .passkey(written.passkey)
        .bar_issuer(written.bar_issuer);
    let rule = written.quorum.into_iter().fold(rule, Rule::quorum);
    let rule = written.resources.iter().fold(rule, Rule::resources);
    let rule = written.agents.iter().fold(rule, Rule::agents);
    let rule = written.when.iter().fold(rule, Rule::when);
    let rule = written.approvers.iter().fold(rule, Rule::approvers);
    let rule = written.reason.iter().fold(rule, Rule::reason);
    written.remember.into_iter().fold(rule, Rule::remember)
}

fn locate(error: &PolicyError, layers: &Layers) -> ConfigError {
    if error.part == PolicyPart::Action {
        return layers.mistake(&["policy", "actions", &error.index.to_string()], &error.message);
    }
    let list = if error.part == PolicyPart::Budget { "budgets" } else { "rules" };
    let (index, item) = (error.index.to_string(), error.item.map(|item| item.to_string()));
    let key = Vec::from_iter([list, &index, error.field].into_iter().chain(item.as_deref()));
    // The policy sees "src\temp" only once TOML has made a tab of it.
    let has_escape = |typed: &str| typed.starts_with('"') && typed.contains('\\');
    if error.message.contains("control character")
        && layers.document.typed(&key).is_some_and(has_escape)
    {
        let fix = "a backslash in double quotes starts an escape; write paths with forward slashes";
        return layers.mistake(&key, fix);
    }
    layers.origin(&key).mistake(error.to_string())
}
