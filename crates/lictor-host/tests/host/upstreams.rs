//! The `[upstreams]` section.

use std::time::Duration;

use lictor_core::EffectKind;
use lictor_upstream::{Transport, Variable};

use crate::mistakes::assert_caught;
use crate::site::{Site, assert_has};

const RULE: &str = "[[rules]]\nid = 'r'\neffect = 'deny'\n";

#[test]
fn a_command_is_found_and_what_it_runs_is_protected() {
    let site = Site::new().with("PATH", "bin");
    let (program, script) = (site.write_program("bin/node"), site.write("shop/server.js", ""));
    let text = "[upstreams.my-shop]\ncommand = ['node', 'server.js']\ncwd = 'shop'\n\
        env = { MODE = 'live', KEY = { file = 'shop.key' } }\nreads = ['stock']";
    let config = site.load(text).unwrap();
    let upstream = &config.upstreams[0];
    assert_eq!((&*upstream.prefix, upstream.timeout), ("my_shop_", Duration::from_secs(60)));
    assert_eq!(upstream.effects["stock"], EffectKind::Read);
    let Transport::Stdio(launch) = &upstream.transport else { panic!("not a command") };
    assert_eq!((&launch.program, &launch.cwd), (&program, &site.project.join("shop")));
    assert_eq!(launch.env["MODE"], Variable::Literal("live".into()));
    assert!(config.protected.contains(&site.project.join("shop.key")));
    assert!([program, script].iter().all(|path| config.protected_from_writes.contains(path)));

    assert_eq!(site.load(text).unwrap().upstreams, config.upstreams);
    assert_ne!(site.load(text.replace("shop.key", "new.key")).unwrap().upstreams, config.upstreams);
}

#[test]
fn mistakes_in_an_upstream() {
    assert_caught("", &[("[upstreams.shop] #!", "say how it is reached")]);
    let cases = [
        ("url = 'shop.example/mcp' #!", "write it as in \"https://example.com/mcp\""),
        ("url = 'https://me:hunter2@shop.example' #!", "[credentials.NAME]"),
        ("url = 'https://shop.example'\ncommand = ['sh'] #!", "not both"),
        ("url = 'https://shop.example'\nenv = { A = 'hunter2' } #!", "only a command has this"),
        ("command = ['node server.js'] #!", "give each word its own place"),
        ("command = ['sh']\nenv = { PORT = 80 } #!", "in double quotes"),
        ("command = ['sh']\nenv = { KEY = { value = 'hunter2' } } #!", "refer to it with"),
        ("command = ['sh']\nprefix = 'shop.' #!", "letters, digits and _"),
        ("command = ['sh']\n[upstreams.till]\ncommand = ['sh']\nprefix = 'shop_' #!", "its own"),
        ("command = ['sh']\nreads = ['a']\nidempotent = ['a'] #!", "keep it in one list"),
        ("command = ['sh']\nreads = ['get_*'] #!", "is a pattern"),
        ("command = ['sh']\nread = ['a'] #!", "did you mean \"reads\"?"),
    ];
    assert_caught("[upstreams.shop]\n", &cases);
}

#[test]
fn a_rule_must_name_an_upstream_that_is_there() {
    let before = format!("[upstreams.shop]\nurl = 'https://shop.example'\n{RULE}");
    let cases = [
        (
            "actions = ['tool:call']\nresources = [\n'shop/a',\n'shpo/b', #!\n]",
            "did you mean \"shop\"?",
        ),
        ("actions = ['resource:*']\nresources = ['wiki/a://**'] #!", "the upstreams are shop"),
    ];
    assert_caught(&before, &cases);

    let site = Site::new();
    let mixed = "actions = ['tool:call', 'fs:read']\nresources = ['s*/a', 'src/**']";
    site.load(format!("{before}{mixed}")).unwrap();
    let config =
        site.load(format!("{RULE}actions = ['prompt:get']\nresources = ['shop/*']")).unwrap();
    assert_has(&config.warnings.join("\n"), "add [upstreams.shop]");
}
