//! Loads the features, with each outline expanded and each scenario named by its id.

mod soundness;

use cucumber::feature::Ext;
use cucumber::gherkin::{Feature, GherkinEnv, Scenario};

use crate::AcceptError;

/// A feature file's path and text.
pub(crate) type Source<'a> = (&'a str, &'a str);

pub(crate) const BUILT_IN: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/features.rs"));

/// Every scenario comes back with its id at the front of its name, and with all the tags that it
/// inherits, the name of its folder among them.
pub(crate) fn load(sources: &[Source<'_>]) -> Result<Vec<Feature>, AcceptError> {
    let (mut features, mut checker) = (Vec::new(), soundness::Checker::default());
    for &(path, text) in sources {
        let loaded = Feature::parse(text, GherkinEnv::default()).map_err(|why| why.to_string());
        let loaded = loaded.and_then(|mut feature| {
            feature.path = Some(path.into());
            inherit_tags(&mut feature, path.rsplit('/').nth(1));
            checker.check(path, text, &feature);
            feature.expand_examples().map_err(|why| why.to_string())
        });
        match loaded {
            Ok(feature) => features.push(with_ids(feature)),
            Err(why) => checker.faults.push(format!("{path}: {why}")),
        }
    }
    if checker.faults.is_empty() { Ok(features) } else { Err(AcceptError::Unsound(checker.faults)) }
}

pub(crate) fn scenarios(feature: &Feature) -> impl Iterator<Item = &Scenario> {
    feature.scenarios.iter().chain(feature.rules.iter().flat_map(|rule| &rule.scenarios))
}

/// The lists that a feature keeps its scenarios in: its own, and one for each rule.
pub(crate) fn lists(feature: &mut Feature) -> impl Iterator<Item = &mut Vec<Scenario>> {
    let of_rules = feature.rules.iter_mut().map(|rule| &mut rule.scenarios);
    [&mut feature.scenarios].into_iter().chain(of_rules)
}

/// The id of a scenario that [`load`] gave.
pub(crate) fn id_of(scenario: &Scenario) -> &str {
    scenario.name.split(' ').next().unwrap_or_default()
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
    for rule in &mut feature.rules {
        rule.scenarios.iter_mut().for_each(|scenario| scenario.tags.extend(rule.tags.clone()));
    }
    let common = Vec::from_iter(feature.tags.iter().cloned().chain(folder.map(str::to_owned)));
    lists(feature).flatten().for_each(|scenario| scenario.tags.extend(common.clone()));
}

fn with_ids(mut feature: Feature) -> Feature {
    let (mut previous, mut row) = (String::new(), 0);
    for scenario in lists(&mut feature).flatten() {
        let mut id = scenario.tags.iter().find(|tag| is_id(tag)).cloned().unwrap_or_default();
        row = if id == previous { row + 1 } else { 1 };
        previous.clone_from(&id);
        if !scenario.examples.is_empty() {
            id = format!("{id}.{row}");
            scenario.tags.push(id.clone());
        }
        scenario.name = format!("{id} {}", scenario.name);
    }
    feature
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_lists_exactly_the_scenarios() {
        let features = load(BUILT_IN).unwrap();
        let tags = features.iter().flat_map(scenarios).flat_map(|scenario| &scenario.tags);
        let mut written = Vec::from_iter(tags.map(String::as_str).filter(|tag| is_id(tag)));
        let index = include_str!("../features/README.md");
        let words = index.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        let mut listed = Vec::from_iter(words.filter(|word| is_id(word)));
        for ids in [&mut written, &mut listed] {
            ids.sort_unstable();
            ids.dedup();
        }
        assert_eq!(listed, written);
    }
}
