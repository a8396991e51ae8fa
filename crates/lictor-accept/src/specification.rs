//! Loads features as a flat list of cases: one for each scenario, or each row of an outline.

pub(crate) mod controls;
mod soundness;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cucumber::feature::Ext;
use cucumber::gherkin::{Feature, GherkinEnv, Rule, Scenario, Step};

use crate::AcceptError;

/// A feature file's path and text.
pub(crate) type Source<'a> = (&'a str, &'a str);

pub(crate) const BUILT_IN: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/features.rs"));

/// Whose features they are. Only Lictor's own need an id and exactly one When.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author {
    Lictor,
    Team,
}

pub(crate) struct Case {
    /// Such as `APR-5`, or `APR-5.2` for a row. For a team's, its file and line.
    pub(crate) id: String,
    /// The id that all the rows of an outline share.
    pub(crate) family: String,
    pub(crate) path: String,
    pub(crate) feature: Arc<Feature>,
    /// The place of its rule in the feature, and its own place in that.
    place: (Option<usize>, usize),
    /// With its row filled in, its backgrounds' steps first, and all the tags that it inherits, the
    /// name of its folder among them.
    pub(crate) scenario: Scenario,
}

impl Case {
    pub(crate) fn name(&self) -> String {
        format!("{} {}", self.id, self.scenario.name)
    }

    pub(crate) fn has_tag(&self, tag: &str) -> bool {
        self.scenario.tags.iter().any(|own| own == tag)
    }

    pub(crate) fn rule(&self) -> Option<&Rule> {
        self.place.0.map(|place| &self.feature.rules[place])
    }

    /// The scenario or outline as it stands in its file.
    pub(crate) fn written(&self) -> &Scenario {
        &self.rule().map_or(&self.feature.scenarios, |rule| &rule.scenarios)[self.place.1]
    }

    pub(crate) fn background(&self) -> impl Iterator<Item = &Step> {
        let of_rule = self.rule().and_then(|rule| rule.background.as_ref());
        self.feature.background.iter().chain(of_rule).flat_map(|background| &background.steps)
    }
}

pub(crate) fn load(sources: &[Source<'_>], author: Author) -> Result<Vec<Case>, AcceptError> {
    let (mut cases, mut checker) = (Vec::new(), soundness::Checker::new(author));
    for &(path, text) in sources {
        let loaded = Feature::parse(text, GherkinEnv::default()).map_err(|why| why.to_string());
        let loaded = loaded.and_then(|mut feature| {
            feature.path = Some(path.into());
            inherit_tags(&mut feature, path.rsplit('/').nth(1));
            checker.check(path, text, &feature);
            let expanded = feature.clone().expand_examples().map_err(|why| why.to_string())?;
            Ok(cases_of(path, &Arc::new(feature), &expanded, author))
        });
        match loaded {
            Ok(more) => cases.extend(more),
            Err(why) => checker.faults.push(format!("{path}: {why}")),
        }
    }
    if checker.faults.is_empty() { Ok(cases) } else { Err(AcceptError::Unsound(checker.faults)) }
}

fn cases_of(path: &str, feature: &Arc<Feature>, expanded: &Feature, author: Author) -> Vec<Case> {
    let of_rules = feature.rules.iter().enumerate().map(|(at, rule)| (Some(at), &rule.scenarios));
    let lists = [(None, &feature.scenarios)].into_iter().chain(of_rules);
    let places = lists.flat_map(|(rule, list)| (0..).map(move |at| (rule, at)).zip(list));
    let mut cases = Vec::new();
    for (place, written) in places {
        let family = match author {
            Author::Lictor => written.tags.iter().find(|tag| is_id(tag)).cloned(),
            Author::Team => Some(format!("{path}:{}", written.position.line)),
        };
        let family = family.unwrap_or_default();
        for (row, scenario) in (1..).zip(scenarios(expanded).filter(|it| it.span == written.span)) {
            let is_row = !written.examples.is_empty();
            let id = if is_row { format!("{family}.{row}") } else { family.clone() };
            let (family, path, feature) = (family.clone(), path.to_owned(), Arc::clone(feature));
            let mut case = Case { id, family, path, feature, place, scenario: scenario.clone() };
            case.scenario.steps = case.background().chain(&scenario.steps).cloned().collect();
            case.scenario
                .tags
                .extend((is_row && author == Author::Lictor).then(|| case.id.clone()));
            cases.push(case);
        }
    }
    cases
}

fn scenarios(feature: &Feature) -> impl Iterator<Item = &Scenario> {
    feature.scenarios.iter().chain(feature.rules.iter().flat_map(|rule| &rule.scenarios))
}

/// Whether a tag has the form `APR-3`.
fn is_id(tag: &str) -> bool {
    tag.split_once('-').is_some_and(|(area, number)| {
        area.len() >= 2
            && area.bytes().all(|letter| letter.is_ascii_uppercase())
            && number.parse::<u16>().is_ok()
    })
}

fn inherit_tags(feature: &mut Feature, folder: Option<&str>) {
    let common = Vec::from_iter(feature.tags.iter().cloned().chain(folder.map(str::to_owned)));
    feature.scenarios.iter_mut().for_each(|scenario| scenario.tags.extend(common.clone()));
    for rule in &mut feature.rules {
        let inherited = [rule.tags.clone(), common.clone()].concat();
        rule.scenarios.iter_mut().for_each(|scenario| scenario.tags.extend(inherited.clone()));
    }
}
