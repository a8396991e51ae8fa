//! Mistakes in the settings of identity providers.

use crate::site::{Site, assert_has};

const ISSUER: &str = "[issuers.a]\nissuer = \"https://id.example.com\"\n";
const OIDC: &str = "[oidc]\nissuer = \"https://id.example.com\"\nclient_id = \"lictor\"\n";
const CLIENT: &str = "token_url = \"https://id.example.com/token\", client_id = \"a\"";

fn credential(oauth: &str) -> String {
    format!("[credentials.a]\nfor = [\"https://example.com/**\"]\nsecret.oauth = {{ {oauth} }}\n")
}

#[test]
fn each_mistake_names_its_line_and_its_fix() {
    let linked =
        |name| format!("[people.{name}]\nroles = [\"auditor\"]\noidc = \"a@example.com\"\n");
    let secret = "client_secret = { env = \"A\" }";
    let mistakes = [
        (ISSUER.to_owned(), "audience is missing"),
        (format!("{ISSUER}audience = []"), "write the aud"),
        (format!("{ISSUER}audience = \"a\"").replace("https", "http"), "https://"),
        (format!("{ISSUER}audience = \"a\"\njwks_url = \"http://example.com\""), "https://"),
        (format!("{ISSUER}audience = \"a\"\nagents = {{ x = \"y\" }}"), "no agent \"y\""),
        (format!("{ISSUER}audience = \"a\"\nscopes = [\"a b\"]"), "its own place"),
        (format!("{ISSUER}audience = \"a\"\nkeys_expire_after = \"1s\""), "keys_refresh"),
        (format!("{OIDC}{ISSUER}audience = \"lictor\""), "ID token"),
        (format!("{OIDC}roles.aprover = [\"a\"]"), "did you mean \"approver\""),
        (format!("{OIDC}client_secret = \"hunter2\""), "never written"),
        (linked("a"), "add [oidc]"),
        (format!("{OIDC}{}{}", linked("a"), linked("b")), "a's account too"),
        ("[sign_in]\ntrusted_proxies = [\"proxy\"]".into(), "IP address"),
        (credential(&format!("{CLIENT}, client_secret = \"hunter2\"")), "never written"),
        (credential(&format!("{CLIENT}, {secret}, scope = []")), "did you mean \"scopes\""),
        (credential(&format!("{CLIENT}, {secret}").replace("https", "http")), "https://"),
        (format!("[agents.a]\ntoken.oauth = {{ {CLIENT}, {secret} }}"), "use env, file or command"),
    ];
    for (settings, fix) in mistakes {
        let complaint = Site::new().complaint(&settings);
        assert_has(&complaint, fix);
        assert_has(&complaint, "host.toml:");
        assert!(!complaint.contains("hunter2"), "{complaint}");
    }
}

#[test]
fn a_clients_secret_file_is_kept_from_agents_and_scrubbed_from_the_start() {
    let site = Site::new();
    let file = site.write("client.secret", "hunter2");
    let settings = credential(&format!("{CLIENT}, client_secret = {{ file = \"client.secret\" }}"));
    let config = site.load(settings).unwrap();
    assert!(config.protected.contains(&file));
    assert!(matches!(&config.secrets[..], [only] if only.is_file()));
}
