//! The view that the file rules come to.

use std::fs;
use std::os::unix::fs::symlink;

use lictor_core::{Action, Capability};
use lictor_policy::{Caller, Ceiling, Decider, Effect, Policy, PolicyBuilder, Query, Rule};
use lictor_process::Snapshot;
use lictor_sandbox::Access::{self, Hidden, Read, Write};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::{Site, coder, policy, seeded};

const FILES: &str = "a/a/a a/a/x.k a/b a/.e b/a/b/x.k b/x.k b/.e/a .e x.k c";

fn site() -> Site {
    let site = Site::new();
    FILES.split(' ').for_each(|path| site.write(path, ""));
    site
}

fn entries(site: &Site, policy: &Policy) -> Vec<(String, Access)> {
    let view = Snapshot::take(&site.settings, policy, &coder()).unwrap().view();
    let name = |path: &std::path::Path| {
        path.strip_prefix(&site.settings.root).unwrap_or(path).display().to_string()
    };
    view.iter().map(|(path, access)| (name(path), access)).collect()
}

fn expect(site: &Site, rules: &[&str], expected: &[(&str, Access)]) {
    let found = entries(site, &policy(rules));
    let found = Vec::from_iter(found.iter().map(|(path, access)| (path.as_str(), *access)));
    assert_eq!(found, expected, "{rules:?}");
}

#[test]
fn allows_round_down_and_restrictions_mask_what_exists() {
    let site = site();
    expect(&site, &["allow fs:* **"], &[("", Write)]);
    expect(&site, &["allow fs:write **"], &[("", Hidden)]);
    expect(&site, &["allow fs:read a/*"], &[("", Hidden), ("a/.e", Read), ("a/b", Read)]);
    expect(&site, &["allow fs:* **", "ask fs:write b/**"], &[("", Write), ("b", Read)]);
    expect(
        &site,
        &["allow fs:* a/**", "deny fs:* a/**/*.k"],
        &[("", Hidden), ("a", Write), ("a/a/x.k", Hidden)],
    );
    expect(
        &site,
        &["allow fs:read **", "allow fs:write new/out/**"],
        &[("", Read), ("new/out", Write)],
    );
    assert!(!site.path("new").exists());
}

#[test]
fn links_open_nothing() {
    let site = site();
    site.write("../outside/secret", "");
    symlink("../outside", site.path("link")).unwrap();
    expect(&site, &["allow fs:* link/**"], &[("", Hidden)]);
}

#[test]
fn a_decider_closes_everything() {
    struct Silent;
    impl Decider for Silent {
        fn decide(&self, _: &Query<'_>) -> Option<Effect> {
            None
        }
    }
    let all = Rule::allow("all").actions(["fs:*"]).resources(["**"]);
    let policy = Policy::builder().rule(all).decider("own", Silent).build().unwrap();
    assert_eq!(entries(&site(), &policy), [(String::new(), Hidden)]);
}

#[test]
fn the_hosts_files_are_protected_wherever_they_lie() {
    let mut site = site();
    site.write("../tools/token", "");
    site.settings.read = vec![site.base.join("tools"), site.path("b")];
    site.settings.protected = vec![site.base.join("tools/token"), site.path("a"), site.path("new")];
    site.settings.protected_from_writes = vec![site.path("c"), "/usr/bin/env".into()];
    let rules = policy(&["allow fs:* **", "deny fs:write a/a/**", "deny fs:* b/**"]);
    let snapshot = Snapshot::take(&site.settings, &rules, &coder()).unwrap();
    let access = |path| snapshot.view().access(&site.base.join(path));
    let paths = ["tools", "tools/token", "workspace/a/a/a", "workspace/b", "workspace/c"];
    assert_eq!(paths.map(access), [Read, Hidden, Hidden, Hidden, Read]);
    let [warning] = &snapshot.warnings()[..] else { panic!("{:?}", snapshot.warnings()) };
    assert!(warning.contains("workspace/new"), "{warning}");
}

/// A directory that is too deep to look through is hidden, which shows whether it was walked.
#[test]
fn only_a_floating_pattern_has_the_whole_tree_walked() {
    let site = site();
    fs::create_dir_all(site.path(&["target"; 140].join("/"))).unwrap();
    expect(&site, &["allow fs:* **", "deny fs:* a/b"], &[("", Write), ("a/b", Hidden)]);
    let walked = entries(&site, &policy(&["allow fs:* **", "deny fs:* **/none"]));
    assert!(matches!(&walked[..], [_, (deep, Hidden)] if deep.starts_with("target/")));
}

fn patterns() -> impl Strategy<Value = String> {
    let segment = select(vec!["a", "b", ".e", "*.k", "*", "**", "**", "{a,c}", "new"]);
    prop::collection::vec(segment, 1..4).prop_map(|segments| segments.join("/"))
}

fn rules() -> impl Strategy<Value = Vec<Rule>> {
    let effect = select(vec![Effect::Allow, Effect::Allow, Effect::Ask, Effect::Deny]);
    let action = select(vec!["fs:read", "fs:write", "fs:*", "fs:*"]);
    let when = select(vec!["args.size > 5", "resource != 'c'", "agent == 'coder'", "agent == 'x'"]);
    let parts = (effect, action, patterns(), prop::option::weighted(0.3, patterns()));
    prop::collection::vec((parts, prop::option::weighted(0.15, when)), 1..5).prop_map(|all| {
        let rules =
            all.into_iter().enumerate().map(|(id, ((effect, action, pattern, except), when))| {
                let rule = Rule::new(id.to_string(), effect).actions([action]).resources([pattern]);
                when.into_iter().fold(rule.except(except), Rule::when)
            });
        rules.collect()
    })
}

#[test]
fn the_view_opens_just_the_files_that_the_rules_allow_outright() {
    let site = site();
    let check = |(rules, is_open, ceiling): (Vec<Rule>, bool, Option<String>)| {
        let all = is_open.then(|| Rule::allow("all").actions(["fs:*"]).resources(["**"]));
        let built =
            rules.into_iter().chain(all).fold(Policy::builder(), PolicyBuilder::rule).build();
        let Ok(policy) = built else { return Ok(()) };
        let ceiling = ceiling.map(|pattern| Ceiling::parse([format!("fs:* {pattern}")]).unwrap());
        let caller = ceiling.iter().fold(coder(), Caller::narrow);
        let snapshot = Snapshot::take(&site.settings, &policy, &caller).unwrap();
        let written = policy.describe().to_string();
        let is_exact = !written.contains("args.") && !written.contains("resource !=");
        let allowed = |path: &str| {
            let allows = |action: Action| {
                let (need, sizes) =
                    (Capability::new(action, path), [0, 9].map(|n| json!({"size": n})));
                let mut queries = sizes.iter().map(|args| Query::new(&caller, &need, args, args));
                queries.all(|query| policy.decide(&query).effect() == Effect::Allow)
            };
            let reads = allows(Action::FS_READ);
            [Hidden, Read, Write]
                [usize::from(reads) + usize::from(reads && allows(Action::FS_WRITE))]
        };
        let (view, directories) = (snapshot.view(), ". a a/a b b/a b/a/b b/.e");
        for path in FILES.split(' ').chain(directories.split(' ')) {
            let given = view.access(&site.path(path));
            // What is protected inside a directory keeps it in place, so only its contents change.
            let is_pinned = allowed(path) == Read
                && allowed(&format!("{path}/any-other")) == Write
                && view.iter().any(|(one, access)| {
                    access < Write
                        && one.parent().is_some_and(|above| above.starts_with(site.path(path)))
                });
            prop_assert!(given <= allowed(path) || is_pinned, "{path} is {given:?}");
            prop_assert!(!is_exact || site.path(path).is_dir() || given == allowed(path), "{path}");
        }
        // Where nothing is reported, no name that comes to exist is more open than it should be.
        for path in ["new", "new/x.k", "a/new", "a/new/.e", "b/a/c", "z/a/b", "b/.e/x.k"] {
            let is_reported = snapshot.warnings().iter().any(|line| line.contains("masked"));
            prop_assert!(is_reported || view.access(&site.path(path)) <= allowed(path), "{path}");
        }
        Ok(())
    };
    let cases = (rules(), any::<bool>(), prop::option::weighted(0.2, patterns()));
    TestRunner::new(seeded(2000)).run(&cases, check).unwrap();
}
