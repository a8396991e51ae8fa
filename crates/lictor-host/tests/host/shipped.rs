//! The files in `config/`.

use std::fs;
use std::path::Path;

use lictor_core::Action;
use lictor_host::config::init_in;

use crate::site::{Site, verdict};

const SECRET_LOOKING: [&str; 9] = [
    ".env",
    "api/.env.local",
    "a/b/prod.env",
    "tls/server.key",
    "home/.ssh/config",
    ".aws/credentials",
    "web/.npmrc",
    ".netrc",
    ".git-credentials",
];
const ORDINARY: [&str; 5] =
    ["README.md", "src/env.rs", "src/keys.rs", ".gitignore", "hooks/config"];

#[test]
fn every_shipped_file_loads() {
    let site = Site::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("config");
    let entries = [folder.join("examples"), folder].map(|folder| fs::read_dir(folder).unwrap());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(paths.filter(|path| path.is_file()));
    assert!(files.len() >= 4);
    for file in files {
        assert!(!site.load_named(file).unwrap().agents.is_empty());
    }
}

#[test]
fn the_default_allows_only_ordinary_reads() {
    let site = Site::new();
    let config = site.load_unnamed().unwrap();
    assert_eq!((&config.workspace, config.warnings.len()), (&site.project, 0));
    for path in ORDINARY {
        assert_eq!(verdict(&config, Action::FS_READ, path), "allow", "{path}");
        assert_eq!(verdict(&config, Action::FS_WRITE, path), "ask", "{path}");
    }
    for path in SECRET_LOOKING {
        assert_eq!(verdict(&config, Action::FS_READ, path), "ask", "{path}");
    }
    assert_eq!(verdict(&config, Action::FS_READ, ".venv/lib/certifi/cacert.pem"), "allow");
    assert_eq!(verdict(&config, Action::HTTP_READ, "https://example.com/"), "ask");
}

#[test]
fn the_starter_also_allows_writes_that_run_nothing() {
    let site = Site::new();
    init_in("lictor.toml".as_ref(), &site.surroundings).unwrap();
    let config = site.load_unnamed().unwrap();
    for path in ORDINARY.into_iter().chain([".git/info/exclude"]) {
        assert_eq!(verdict(&config, Action::FS_WRITE, path), "allow", "{path}");
    }
    let git = [
        ".git",
        ".git/config",
        ".git/hooks",
        ".git/hooks/pre-commit",
        "vendor/lib/.git",
        "vendor/lib/.git/hooks/post-merge",
        ".git/modules/lib",
        ".git/modules/a/b/config",
    ];
    for path in SECRET_LOOKING.into_iter().chain(git) {
        assert_eq!(verdict(&config, Action::FS_WRITE, path), "ask", "{path}");
    }
}

#[test]
fn the_starter_and_the_default_agree_on_what_looks_secret() {
    let site = Site::new();
    let default = site.load_unnamed().unwrap().policy().describe();
    init_in("lictor.toml".as_ref(), &site.surroundings).unwrap();
    let starter = site.load_unnamed().unwrap().policy().describe();
    assert_eq!(starter["rules"][0], default["rules"][0]);
    let except = |rule: usize| starter["rules"][rule]["except"].as_array().unwrap();
    assert!(except(1).starts_with(except(0)));
}
