//! The `proc:spawn` capabilities that a plan needs.
//!
//! A program has several names, such as `git` and `/usr/bin/git`. It needs the one that fares best,
//! and also any that a deny or an ask singles out, so no choice of spelling gets round a rule.

use lictor_core::{Action, Capability};
use lictor_policy::{Caller, Decision, Effect, Policy, Query};
use serde_json::{Value, json};

use super::Plan;
use super::program::Program;

/// A program's name that no rule spells out.
const NOBODY: &str = "\u{fffd}";

/// One command, as rules may come to see it.
pub(super) struct Subject {
    /// Empty, if it was only seen inside another, and so needs no rule of its own.
    names: Vec<String>,
    likenesses: Vec<String>,
    arguments: Vec<String>,
    cwd: String,
}

impl Subject {
    pub(super) fn started(program: &Program, arguments: &[String], cwd: &str) -> Self {
        let (names, likenesses) = (program.names.clone(), program.likenesses.clone());
        Self { names, likenesses, arguments: arguments.into(), cwd: cwd.into() }
    }

    pub(super) fn seen(program: &Program, arguments: &[String], cwd: &str) -> Self {
        let mut subject = Self::started(program, arguments, cwd);
        subject.likenesses.splice(..0, std::mem::take(&mut subject.names));
        subject
    }

    fn need(&self, name: &str) -> (Capability, Value) {
        let argv = Vec::from_iter([name].into_iter().chain(self.arguments.iter().map(|a| &**a)));
        // It fails only on a NUL, which was refused earlier.
        let line = shlex::try_join(argv.iter().copied()).unwrap_or_default();
        (Capability::new(Action::PROC_SPAWN, line), json!({"argv": argv, "cwd": self.cwd}))
    }
}

impl Plan {
    /// Each capability, with the `args` that conditions read for it.
    pub(crate) fn needs(
        &self,
        policy: &Policy,
        caller: &Caller,
        facts: &Value,
    ) -> Vec<(Capability, Value)> {
        let explain = |(capability, args): &(Capability, Value)| {
            policy.explain(&Query::new(caller, capability, args, facts))
        };
        let restricting = |need: &_| {
            let reasons = explain(need).1.into_iter();
            let reasons = reasons.filter(|reason| reason.applies && reason.effect != Effect::Allow);
            Vec::from_iter(reasons.map(|reason| reason.rule))
        };
        let rank = |need: &_| match explain(need).0 {
            Decision::Allow { .. } => 0,
            Decision::Ask(_) => 1,
            Decision::Refuse(_) => 2,
        };
        let mut needs = Vec::new();
        for subject in &self.subjects {
            let best = subject.names.iter().map(|name| subject.need(name)).min_by_key(rank);
            let mut heard = restricting(&subject.need(NOBODY));
            heard.extend(best.iter().flat_map(restricting));
            needs.extend(best.filter(|best| !needs.contains(best)));
            for name in subject.names.iter().chain(&subject.likenesses) {
                let need = subject.need(name);
                let rules = restricting(&need);
                if rules.iter().any(|rule| !heard.contains(rule)) && !needs.contains(&need) {
                    needs.push(need);
                }
                heard.extend(rules);
            }
        }
        needs
    }

    /// The command as the journal names it where no rule is asked.
    pub(crate) fn first_need(&self) -> Option<(Capability, Value)> {
        let subject = self.subjects.first()?;
        Some(subject.need(subject.names.first()?))
    }
}
