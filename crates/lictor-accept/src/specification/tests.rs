//! The index and the manual name the scenarios that there are, and no others.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::*;
use crate::stage::scratch::files_under;

/// These have the form of an id in the area of the shared store.
const HASHES: [&str; 4] = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];

#[test]
fn the_index_lists_exactly_the_scenarios() {
    let cases = load(BUILT_IN, Author::Lictor).unwrap();
    let written = BTreeSet::from_iter(cases.iter().map(|case| case.family.as_str()));
    let listed = controls::all().into_iter().flat_map(|control| control.scenarios);
    let listed = BTreeSet::from_iter(listed);
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&written)), Vec::<&&str>::new());
}

/// What `text` names as a scenario, or a row of one, that does not exist. Unless it `is_a_map`, a
/// word such as UTF-8 is passed over for having no known area.
fn unknown_ids(text: &str, is_a_map: bool, cases: &[Case]) -> Vec<String> {
    let words = regex::Regex::new(r"\b([A-Z]{2,}-)[0-9]+(\.[0-9]+)?\b").unwrap();
    let named = words.captures_iter(text).filter(|word| {
        let is_of_an_area = cases.iter().any(|case| case.id.starts_with(&word[1]));
        let exists = cases.iter().any(|case| case.id == word[0] || case.family == word[0]);
        (is_a_map || is_of_an_area) && !exists && !HASHES.contains(&&word[0])
    });
    named.map(|word| word[0].to_owned()).collect()
}

#[test]
fn no_document_names_a_scenario_that_does_not_exist() {
    let cases = load(BUILT_IN, Author::Lictor).unwrap();
    let sample = "APR-1, APR-999, APR-5.1, APR-1.7, SHA-256, UTF-8.";
    assert_eq!(unknown_ids(sample, false, &cases), ["APR-999", "APR-1.7"]);
    assert_eq!(unknown_ids("ARP-1", true, &cases), ["ARP-1"]);

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut paths = vec![root.join("README.md")];
    paths.extend(["docs", "features", "deploy"].iter().flat_map(|it| files_under(&root.join(it))));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    assert!(paths.iter().any(|path| path.ends_with("docs/owasp.md")));
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let unknown = unknown_ids(&text, path.ends_with("owasp.md"), &cases);
        assert!(unknown.is_empty(), "{} names {unknown:?}", path.display());
    }
}
