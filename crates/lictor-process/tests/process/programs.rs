//! Which names a program goes by.

use std::os::unix::fs::symlink;

use crate::{Site, policy};

fn site() -> Site {
    let site = Site::new().with_bin();
    ["../bin/tool", "tool", "sub/run", "../other/tool"]
        .iter()
        .for_each(|path| site.write(path, ""));
    site
}

#[test]
fn only_a_program_on_the_path_has_a_bare_name() {
    let (site, rules) = (site(), policy(&["allow fs:read **", "allow proc:spawn tool **"]));
    let base = site.base.display();
    assert_eq!(site.needs(&rules, "tool a"), ["tool a"]);
    assert_eq!(site.needs(&rules, &format!("{base}/bin/tool a")), ["tool a"]);
    assert_eq!(site.needs(&rules, "sub/../tool a"), ["./tool a"]);
    assert_eq!(site.needs(&rules, "cd sub && ./run"), ["./sub/run"]);
    assert_eq!(site.needs(&rules, "../other/tool"), [format!("{base}/other/tool")]);
}

#[test]
fn a_rule_may_name_a_program_by_its_path() {
    let site = site();
    let full = format!("{}/bin/tool", site.base.display());
    let allowing = policy(&[&format!("allow proc:spawn {full} **"), "allow proc:spawn sub/run"]);
    assert_eq!(site.needs(&allowing, "tool; ./sub/run"), [&full, "sub/run"]);
    let denying = policy(&["allow proc:spawn **", &format!("deny proc:spawn {full} **")]);
    assert_eq!(site.needs(&denying, "tool"), ["tool", &full]);
}

#[test]
fn a_deny_follows_namesakes_and_links() {
    let (site, rules) = (site(), policy(&["allow proc:spawn **", "deny proc:spawn tool push"]));
    symlink("../bin/tool", site.path("near")).unwrap();
    symlink("near", site.path("far")).unwrap();
    assert_eq!(site.needs(&rules, "./tool push"), ["./tool push", "tool push"]);
    assert_eq!(site.needs(&rules, "./far push"), ["./far push", "tool push"]);
    assert_eq!(site.needs(&rules, "./far pull"), ["./far pull"]);
}

#[test]
fn a_directory_that_an_agent_could_write_is_not_on_the_path() {
    let (mut site, rules) = (site(), policy(&["allow fs:read **"]));
    site.settings.write.push(site.base.join("other"));
    site.settings.path = vec![site.path("sub"), site.base.join("other")];
    assert_eq!(site.needs(&rules, "sub/run"), ["./sub/run"]);
    assert_ne!(site.needs(&rules, "../other/tool"), ["tool"]);
}
