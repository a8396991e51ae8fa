//! A file that is found loads only as a person trusted it.

use std::fs;

use lictor_host::config::{ConfigError, init_in, trust_in};

use crate::site::{Site, assert_has};

#[test]
fn a_found_file_loads_only_as_it_was_trusted() {
    let site = Site::new();
    assert_eq!(site.load_unnamed().unwrap().file, None);
    let path = site.write("lictor.toml", "[agents.first]");
    assert_has(&site.load_unnamed().unwrap_err().to_string(), "run `lictor trust`");
    assert_eq!(site.load_named("lictor.toml").unwrap().agents[0].name, "first");

    trust_in("./lictor.toml".as_ref(), &site.surroundings).unwrap();
    assert_eq!(site.load_unnamed().unwrap().file, Some(path.clone()));

    site.write("lictor.toml", "[agents.second]");
    assert!(matches!(site.load_unnamed(), Err(ConfigError::Untrusted(named)) if named == path));
    trust_in(&path, &site.surroundings).unwrap();
    assert_eq!(site.load_unnamed().unwrap().agents[0].name, "second");

    site.write("lictor.toml", "[agents.first]");
    assert!(matches!(site.load_unnamed(), Err(ConfigError::Untrusted(_))));
}

#[test]
fn trust_does_not_follow_a_copy_or_a_link() {
    let mut site = Site::new();
    let path = site.write("lictor.toml", "");
    trust_in(&path, &site.surroundings).unwrap();
    site.write("copied/lictor.toml", "");
    site.write("linked/keep", "");
    std::os::unix::fs::symlink(&path, site.project.join("linked/lictor.toml")).unwrap();
    for directory in ["copied", "linked"] {
        site.surroundings.directory = site.project.join(directory);
        assert!(matches!(site.load_unnamed(), Err(ConfigError::Untrusted(_))));
    }
}

#[test]
fn a_broken_link_is_no_reason_to_fall_back() {
    let site = Site::new();
    std::os::unix::fs::symlink("gone", site.project.join("lictor.toml")).unwrap();
    assert!(matches!(site.load_unnamed(), Err(ConfigError::Untrusted(_))));
}

#[test]
fn init_writes_a_trusted_file_and_never_overwrites() {
    let site = Site::new();
    let path = init_in("lictor.toml".as_ref(), &site.surroundings).unwrap();
    assert_eq!(site.load_unnamed().unwrap().file, Some(path.clone()));

    site.write("lictor.toml", "# mine");
    assert!(matches!(
        init_in("lictor.toml".as_ref(), &site.surroundings),
        Err(ConfigError::Exists(_))
    ));
    assert_eq!(fs::read_to_string(path).unwrap(), "# mine");
    assert!(matches!(site.load_unnamed(), Err(ConfigError::Untrusted(_))));
}
