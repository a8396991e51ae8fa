//! What the configuration tells the host to keep from agents.

use crate::site::Site;

#[test]
fn state_configuration_and_secret_files_are_protected() {
    let site = Site::new();
    site.write("vault/key", "made-up");
    std::os::unix::fs::symlink("vault/key", site.project.join("key")).unwrap();
    let text = "store.dir = 'state'\nagents.a.token.file = 'a.token'\n\
        credentials.c = { secret.file = 'key', for = ['https://a.example'] }\n\
        credentials.d = { secret.env = 'D', for = ['https://b.example'] }";
    let config = site.load(text).unwrap();
    let mut wanted = vec![site.home.join(".local/state/lictor")];
    let names = ["a.token", "host.toml", "key", "lictor.toml", "state", "vault/key"];
    wanted.extend(names.map(|name| site.project.join(name)));
    assert_eq!(config.protected, wanted);
    assert_eq!((config.credentials.len(), config.secrets.len()), (2, 2));
    assert_eq!(config.secret_variables, ["D"]);
}

#[test]
fn programs_and_their_scripts_are_protected_from_writes() {
    let mut site = Site::new().with("PATH", "early:bin:late");
    site.surroundings.executable = Some(site.write_program("target/lictor"));
    site.write_program("bin/sh");
    site.write_program("tools/fetch");
    site.write("plain", "");
    let text = "agents.a.token.command = ['sh', 'get.sh', 'token']\n\
        agents.b.token.command = ['sh', '-c', '. ./plain && ./inner.sh|cat', 'tools']\n\
        agents.c.token.command = ['tools/fetch', '--from=vault.ini', 'plain']";
    let names = [
        "bin/sh",
        "early/sh",
        "get.sh",
        "inner.sh",
        "plain",
        "target/lictor",
        "tools/fetch",
        "vault.ini",
    ];
    let wanted = names.map(|name| site.project.join(name));
    assert_eq!(site.load(text).unwrap().protected_from_writes, wanted);
}

#[test]
fn a_link_on_the_way_is_kept_in_the_protected_path() {
    let site = Site::new();
    site.write("v1/host.toml", "store.dir = '../current/state'");
    std::os::unix::fs::symlink("v1", site.project.join("current")).unwrap();
    let protected = site.load_named("current/host.toml").unwrap().protected;
    for name in ["current/host.toml", "v1/host.toml", "v1/../current/state", "v1/state"] {
        assert!(protected.contains(&site.project.join(name)), "{name} is not in {protected:?}");
    }
}
