//! People sign in with OpenID Connect.

mod provider;

use std::sync::Arc;

use lictor_core::{Action, Authentication, Capability, Person, Role, Secrets};
use lictor_host::config::Config;
use lictor_host::identity::{
    Identities, Kind, Pending, RelyingParty, SignInError, generated_token_path,
};
use lictor_policy::{Caller, Decision, Query};
use serde_json::{Value, json};
use url::Url;

use self::provider::{Provider, new_key};
use crate::site::{Site, assert_has};

const SETTINGS: &str = r#"
client_id = "lictor"
client_secret = { file = "client.secret" }
roles_claim = "https://example.com/access.groups"
roles = { approver = ["release"], auditor = ["compliance", "legal"] }

[people.ops]
roles = ["approver"]

[people.carol]
oidc = "Carol@example.com"
roles = ["approver"]

[[rules]]
id = "named"
effect = "ask"
actions = ["fs:write"]
resources = ["**"]
approvers = ["carol"]

[[rules]]
id = "anyone"
effect = "ask"
actions = ["fs:read"]
resources = ["**"]
"#;

struct Company {
    provider: Arc<Provider>,
    party: RelyingParty,
    config: Config,
    _site: Site,
}

impl Company {
    async fn new(more: &str) -> Self {
        let (site, provider) = (Site::new(), Provider::start().await);
        site.write("client.secret", "sesame");
        let settings = format!("[oidc]\nissuer = {:?}\n{more}{SETTINGS}", provider.url);
        let config = site.load(settings).unwrap();
        let identities = Identities::load(&config, &Secrets::new()).await.unwrap();
        Self { provider, party: identities.oidc().unwrap().clone(), config, _site: site }
    }

    /// The pending state comes as a door would keep it.
    async fn begin(&self) -> (Url, Value) {
        let back = "https://lictor.example.com/console/callback".parse().unwrap();
        let (url, pending) = self.party.begin(&back).await.unwrap();
        (url, serde_json::to_value(pending).unwrap())
    }

    async fn finish(&self, pending: &Value, query: &str) -> Result<Person, SignInError> {
        let pending: Pending = serde_json::from_value(pending.clone()).unwrap();
        self.party.finish(pending, query).await
    }

    async fn sign_in(&self, claims: Value) -> Result<Person, SignInError> {
        let (url, pending) = self.begin().await;
        self.finish(&pending, &self.provider.authorize(&url, &claims, None)).await
    }
}

fn in_groups(groups: Value, mut claims: Value) -> Value {
    claims["https://example.com/access"] = json!({"groups": groups});
    claims
}

fn approver(claims: Value) -> Value {
    in_groups(json!(["release"]), claims)
}

#[track_caller]
fn assert_refused(result: Result<Person, SignInError>, why: &str) {
    let Err(SignInError::Refused(message)) = result else { panic!("{result:?} for {why:?}") };
    assert_has(&message, why);
}

#[tokio::test]
async fn roles_come_from_a_nested_claim_in_any_of_its_forms() {
    let company = Company::new("").await;
    for groups in [json!(["sales", "legal"]), json!("legal"), json!({"legal": {}})] {
        let person = company.sign_in(in_groups(groups, json!({}))).await.unwrap();
        assert_eq!(person.name(), "oidc:dana@example.com");
        assert_eq!(person.authentication(), Authentication::Oidc);
        assert!(person.has(Role::Auditor) && !person.has(Role::Approver));
    }
    let unmapped = in_groups(json!(["approver"]), json!({}));
    assert_refused(company.sign_in(unmapped).await, "has no role");
}

#[tokio::test]
async fn an_account_is_one_of_the_people_only_where_it_is_linked() {
    let company = Company::new("").await;
    let carol = company.sign_in(json!({"email": "carol@EXAMPLE.com"})).await.unwrap();
    assert!(carol.name() == "carol" && carol.has(Role::Approver));
    let has_token = |name| generated_token_path(&company.config, Kind::Person, name).exists();
    assert!(has_token("ops") && !has_token("carol"));

    let company = Company::new("name_claim = \"sub\"").await;
    let namesake = company.sign_in(approver(json!({"sub": "ops"}))).await.unwrap();
    assert_eq!(namesake.name(), "oidc:ops");
}

#[tokio::test]
async fn an_undeclared_approver_may_answer_only_a_rule_that_names_nobody() {
    let company = Company::new("").await;
    let dana = company.sign_in(approver(json!({}))).await.unwrap();
    let (policy, caller) = (company.config.policy(), Caller::new("coder"));
    let admits = |action, person| {
        let capability = Capability::new(action, "a.txt");
        let query = Query::new(&caller, &capability, &Value::Null, &Value::Null);
        let Decision::Ask(asks) = policy.decide(&query) else { panic!("it does not ask") };
        policy.admits(&asks[0], person)
    };
    assert!(admits(Action::FS_READ, dana.name()) && admits(Action::FS_WRITE, "carol"));
    assert!(!admits(Action::FS_WRITE, dana.name()));
}

#[tokio::test]
async fn an_id_token_must_pass_every_check() {
    let company = Company::new("").await;
    let faults = [
        (json!({"aud": "another"}), "audience"),
        (json!({"iss": "another"}), "another issuer"),
        (json!({"exp": 1}), "expired"),
        (json!({"nonce": "another"}), "another sign-in"),
        (json!({"nonce": null}), "another sign-in"),
        (json!({"aud": ["lictor", "another"]}), "another client"),
        (json!({"azp": "another"}), "another client"),
        (json!({"sub": null}), "lacks its sub"),
        (json!({"email_verified": false}), "not verified"),
        (json!({"email_verified": null}), "not verified"),
        (json!({"email": "dana\u{202e}@example.com"}), "a symbol"),
    ];
    for (claims, why) in faults {
        assert_refused(company.sign_in(approver(claims)).await, why);
    }
    let (url, pending) = company.begin().await;
    let forged = company.provider.authorize(&url, &approver(json!({})), Some(&new_key()));
    assert_refused(company.finish(&pending, &forged).await, "not signed");
    company
        .sign_in(approver(json!({"aud": ["lictor", "another"], "azp": "lictor"})))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_callback_serves_only_its_own_sign_in_and_only_once() {
    let company = Company::new("").await;
    let ((url, pending), (_, other)) = (company.begin().await, company.begin().await);
    let query = company.provider.authorize(&url, &approver(json!({})), None);
    let unnamed = query.split_once("&iss=").unwrap().0;
    let mut late = pending.clone();
    late["expires_at"] = "2020-01-01T00:00:00Z".into();
    let faults = [
        (&other, query.clone(), "not the sign-in"),
        (&pending, String::new(), "not the sign-in"),
        (&late, query.clone(), "too long"),
        (&pending, unnamed.into(), "not from this host's"),
        (&pending, format!("{unnamed}&iss=another"), "not from this host's"),
        (&pending, format!("{query}&error=access_denied"), "answered access_denied"),
        (&pending, format!("{query}&error=<b>"), "answered an error"),
        (&pending, format!("{query}&code=second"), "no code"),
    ];
    for (pending, query, why) in faults {
        assert_refused(company.finish(pending, &query).await, why);
    }
    company.finish(&pending, &query).await.unwrap();
    assert_refused(company.finish(&pending, &query).await, "invalid_grant");
}

#[tokio::test]
async fn userinfo_fills_in_for_the_same_account_and_address() {
    let company = Company::new("").await;
    let describe = |sub: &str, email: &str| {
        let claims = approver(json!({"sub": sub, "email": email, "email_verified": true}));
        *company.provider.userinfo.lock().unwrap() = claims;
    };
    let bare = json!({"email": null, "email_verified": null});
    describe("u1", "erin@example.com");
    let erin = company.sign_in(bare.clone()).await.unwrap();
    assert!(erin.name() == "oidc:erin@example.com" && erin.has(Role::Approver));
    assert_refused(company.sign_in(json!({"email_verified": null})).await, "not verified");
    describe("u2", "erin@example.com");
    assert_refused(company.sign_in(bare).await, "another account");
}
