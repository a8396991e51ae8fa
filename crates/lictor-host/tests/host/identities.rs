//! Tokens: read, generated and recognised.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use lictor_core::Secrets;
use lictor_host::identity::{Identities, Identity, Kind, generated_token_path, person_token};
use secrecy::ExposeSecret;

use crate::site::{Site, assert_has};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn generated_tokens_are_private_and_the_same_for_all_who_start_at_once() {
    let site = Site::new();
    let (config, secrets) = (site.load_unnamed().unwrap(), Secrets::new());
    let starts = (0..8).map(|_| {
        let (config, secrets) = (config.clone(), secrets.clone());
        tokio::spawn(async move { Identities::load(&config, &secrets).await.unwrap() })
    });
    let hosts = futures_util::future::try_join_all(starts).await.unwrap();

    let path = generated_token_path(&config, Kind::Agent, "agent");
    let token = fs::read_to_string(&path).unwrap().trim().to_owned();
    let person = person_token(&config, "me").await.unwrap();
    assert!(token.starts_with("lictor_agent_") && token.len() > 64);
    assert_eq!(Vec::from_iter(path.ancestors().take(3).map(mode)), [0o600, 0o700, 0o700]);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 2);
    assert!(secrets.scrubber().holds_token(token.as_bytes()));
    for host in hosts {
        assert!(matches!(host.authenticate(&token), Some(Identity::Agent(_))));
        assert!(matches!(host.authenticate(person.expose_secret()), Some(Identity::Person(_))));
        assert!(host.authenticate(&token[..token.len() - 1]).is_none());
        assert!(host.authenticate("").is_none());
        assert!(host.agent("agent").is_some() && host.agent("me").is_none());
    }
}

#[tokio::test]
async fn tokens_come_from_files_and_from_commands_run_beside_the_configuration() {
    let site = Site::new().with("PATH", "/usr/bin:/bin");
    site.write("etc/a.token", "\u{feff}short \r\n");
    site.write("etc/get.sh", "echo from-a-command");
    let text = "agents.a.token.file = 'a.token'\nagents.b.token.command = ['sh', 'get.sh']";
    let config = site.load_named(site.write("etc/host.toml", text)).unwrap();
    let identities = Identities::load(&config, &Secrets::new()).await.unwrap();
    for (token, name) in [("short", "a"), ("from-a-command", "b")] {
        let found = identities.authenticate(token);
        assert!(matches!(found, Some(Identity::Agent(caller)) if caller.agent() == name));
    }
}

#[tokio::test]
async fn a_shared_or_unusable_token_is_refused_without_being_shown() {
    let site = Site::new();
    let text = "agents.a.token.file = 'a'\npeople.p = { token.file = 'p', roles = ['approver'] }";
    let config = site.load(text).unwrap();
    site.write("p", "hunter2");
    for (contents, cause) in [
        ("hunter2\n", "agent \"a\" and person \"p\" have the same token"),
        ("", "is empty"),
        ("  \n", "one line of printable ASCII"),
        ("hunter2\nhunter3", "one line of printable ASCII"),
    ] {
        site.write("a", contents);
        let complaint = Identities::load(&config, &Secrets::new()).await.unwrap_err().to_string();
        assert_has(&complaint, cause);
        assert!(!complaint.contains("hunter"));
    }
}

#[tokio::test]
async fn administration_needs_no_agents_token_and_generates_nothing() {
    let site = Site::new();
    site.write("ops", "ops-token");
    let text = "agents.a.token.file = 'gone'\npeople.new.roles = ['auditor']\n\
        people.ops = { token.file = 'ops', roles = ['approver'] }";
    let config = site.load(text).unwrap();
    let people = Identities::load_people(&config, &Secrets::new()).await.unwrap();
    assert!(matches!(people.authenticate("ops-token"), Some(Identity::Person(_))));
    assert_eq!(person_token(&config, "ops").await.unwrap().expose_secret(), "ops-token");
    assert_has(&person_token(&config, "new").await.unwrap_err().to_string(), "`lictor serve`");
    assert_has(&person_token(&config, "a").await.unwrap_err().to_string(), "has [new, ops]");
    assert!(!config.state_dir.exists());
}
