//! Finds what refused calls lacked, and still lack.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use lictor_core::store::StoreError;
use lictor_core::{Action, Capability, Refusal, RefusalCode};
use lictor_layers::Kernel;
use lictor_policy::{Caller, Decision, Effect, Policy, Query};

use super::exact::Exact;
use super::gaps;
use super::past::{self, Filter, Kind, Payload, Record};
use super::suggestions::{LeftOut, Seen, SuggestedRule, Suggestions};
use crate::config::{Config, Preset};

const MOST_RESOURCES: usize = 10_000;
/// No pattern or condition is longer.
const LONGEST_RESOURCE: usize = 4096;

/// The narrowest rules that would let through the calls which `config` has no rule for.
pub async fn suggest(
    kernel: &Kernel,
    config: &Config,
    filter: &Filter,
) -> Result<Suggestions, StoreError> {
    let as_policy = |preset: Preset| {
        let rules = preset.rules(preset.name, None, Effect::Allow).into_iter();
        let policy = rules.fold(Policy::builder(), |all, made| all.rule(made.rule)).build();
        Some((preset.name, policy.ok()?))
    };
    let mut survey = Survey {
        config,
        policy: config.policy(),
        presets: Preset::all().filter_map(as_policy).collect(),
        lacks: BTreeMap::new(),
        left_out: BTreeMap::new(),
    };
    past::read(kernel, filter.for_store(), &[Kind::Refused, Kind::RefusalsCounted], |record| {
        if filter.admits(&record)
            && let Err(why) = survey.add(&record)
        {
            *survey.left_out.entry(why).or_default() += record.count.unwrap_or(1);
        }
    })
    .await?;
    Ok(survey.finish())
}

struct Survey<'a> {
    config: &'a Config,
    policy: Policy,
    presets: Vec<(&'static str, Policy)>,
    /// By agent and capability.
    lacks: BTreeMap<(String, Capability), Lack>,
    left_out: BTreeMap<LeftOut, u64>,
}

#[derive(Default)]
struct Lack {
    count: u64,
    last: Timestamp,
    private: bool,
    preset: Option<&'static str>,
    bypasses: BTreeSet<String>,
}

impl Survey<'_> {
    fn add(&mut self, record: &Record) -> Result<(), LeftOut> {
        if record.code != Some(RefusalCode::PermissionRequired) {
            return Err(LeftOut::of(record.code, record.rule.as_deref()));
        }
        let payload = record.payload.as_ref().ok_or(LeftOut::NotRecorded)?;
        let caller = record.caller(self.config).ok_or(LeftOut::Gone)?;
        let missing = self.missing(payload, &caller)?;
        for query in missing {
            let key = (record.agent.clone(), query.capability.clone());
            if self.lacks.len() >= MOST_RESOURCES && !self.lacks.contains_key(&key) {
                return Err(LeftOut::TooMany);
            }
            let lack = self.lacks.entry(key).or_default();
            (lack.count, lack.last) = (lack.count + 1, lack.last.max(record.time));
            lack.private |= query.private;
            let covers = |policy: &Policy| policy.decide(&query).effect() == Effect::Allow;
            let preset = self.presets.iter().find(|(_, policy)| covers(policy));
            lack.preset = lack.preset.or(preset.map(|(name, _)| *name));
            let unmet = self.policy.explain(&query).1.into_iter();
            let unmet = unmet.filter(|rule| !rule.applies && rule.effect == Effect::Allow);
            lack.bypasses.extend(unmet.map(|rule| rule.rule));
        }
        Ok(())
    }

    /// The needs that no rule covers today. There are none to suggest if another is forbidden.
    fn missing<'p>(
        &self,
        payload: &'p Payload,
        caller: &'p Caller,
    ) -> Result<Vec<Query<'p>>, LeftOut> {
        let (mut missing, mut is_whole) = (Vec::new(), payload.capabilities_omitted == 0);
        for (capability, args) in payload.needs() {
            let query = Query::new(caller, capability, args, &payload.facts);
            let query = query.with_private(payload.was_private());
            match gaps::decide(&self.policy, &query) {
                Some(Decision::Refuse(Refusal {
                    code: RefusalCode::PermissionRequired, ..
                })) => {
                    self.check_nameable(capability)?;
                    missing.push(query);
                }
                Some(Decision::Refuse(refusal)) => {
                    return Err(LeftOut::of(Some(refusal.code), None));
                }
                Some(_) => {}
                None => is_whole = false,
            }
        }
        match (missing.is_empty(), is_whole && !payload.capabilities.is_empty()) {
            (false, _) => Ok(missing),
            (true, true) => Err(LeftOut::Covered),
            (true, false) => Err(LeftOut::NotRecorded),
        }
    }

    fn check_nameable(
        &self,
        Capability { action, resource, .. }: &Capability,
    ) -> Result<(), LeftOut> {
        let of_upstream = [Action::TOOL_CALL, Action::PROMPT_GET, Action::RESOURCE_READ];
        let upstream = resource.split('/').next().unwrap_or_default();
        if of_upstream.contains(action)
            && self.config.upstreams.iter().all(|it| it.name != upstream)
        {
            return Err(LeftOut::Gone);
        }
        if resource.len() > LONGEST_RESOURCE { Err(LeftOut::Unwritable) } else { Ok(()) }
    }

    fn finish(mut self) -> Suggestions {
        let mut groups = BTreeMap::<_, Vec<Seen>>::new();
        for ((agent, capability), lack) in self.lacks {
            let Lack { count, last, private, preset, bypasses } = lack;
            let Some(Exact { pattern, when, private_network }) = Exact::of(&capability, private)
            else {
                *self.left_out.entry(LeftOut::Unwritable).or_default() += count;
                continue;
            };
            let seen = Seen { pattern, count, last, preset, bypasses };
            groups.entry((agent, capability.action, when, private_network)).or_default().push(seen);
        }
        let described = self.policy.describe();
        let rules = described["rules"].as_array().into_iter().flatten();
        let mut taken =
            BTreeSet::from_iter(rules.filter_map(|rule| rule["id"].as_str()).map(str::to_owned));
        let rules =
            groups.into_iter().map(|((agent, action, when, private_network), resources)| {
                let stem = format!("{agent}-{}", action.as_str().replace(':', "-"));
                let (mut id, mut number) = (stem.clone(), 1);
                while !taken.insert(id.clone()) {
                    number += 1;
                    id = format!("{stem}-{number}");
                }
                SuggestedRule { id, agent, action, resources, when, private_network }
            });
        Suggestions { rules: rules.collect(), left_out: self.left_out }
    }
}
