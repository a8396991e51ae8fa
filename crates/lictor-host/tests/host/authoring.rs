//! Suggestions, replays and summaries, over a real journal with calls of every family.

use std::time::Duration;

use lictor_core::{BoxError, Capability, EffectKind, Refusal};
use lictor_host::authoring::{Filter, Unjudged, replay, suggest, sum_up_refusals};
use lictor_host::config::Config;
use lictor_layers::parts::Insides;
use lictor_layers::{Context, Description, Guardable, Kernel, Network, Options, Outcome};
use lictor_policy::Caller;
use lictor_store::sqlite::Sqlite;
use serde_json::{Value, json};

use crate::site::{Site, assert_has, verdict};

const BASE: &str = "[agents.coder]\n[upstreams.shop]\ncommand = [\"never-started\"]\n";

/// Needs whatever it is told to, and does nothing. Names under `.corp` are private.
struct Anything;

impl Guardable for Anything {
    type Request = Vec<Capability>;
    type Response = ();
    const NAME: &'static str = "anything";

    async fn describe(
        &self,
        needs: &mut Vec<Capability>,
        _: Context<'_>,
    ) -> Result<Description, Refusal> {
        let description = Description::new(EffectKind::Irreversible, json!({}));
        Ok(needs.iter().cloned().fold(description, Description::needs))
    }

    async fn locate(&self, needs: &mut Vec<Capability>) -> Result<Network, Refusal> {
        Ok(if needs[0].resource.contains(".corp") { Network::Private } else { Network::Public })
    }

    fn store(&self, (): &()) -> Outcome {
        Outcome::of(&())
    }

    fn restore(&self, _: Value) -> Option<()> {
        Some(())
    }
}

async fn start(site: &Site, rules: &str) -> (Config, Kernel) {
    let config = site.load(format!("{BASE}{rules}")).unwrap();
    let store = Sqlite::new(&config.state_dir).open().unwrap();
    let kernel = Kernel::builder(store, config.policy()).start().await.unwrap();
    (config, kernel)
}

async fn runs(kernel: &Kernel, caller: Caller, needs: &[(&str, &str)]) -> bool {
    let raw = tower::service_fn(async |_| Ok::<_, BoxError>(()));
    let needs = needs.iter().map(|(action, resource)| Capability::new(*action, *resource));
    let handle = kernel.guard(Anything).service(raw).bind(caller);
    handle.send(needs.collect(), Options::new().approval_wait(Duration::ZERO)).await.is_ok()
}

fn coder() -> Caller {
    Caller::new("coder")
}

fn allow(action: &str, pattern: &str, more: &str) -> String {
    let rule = "[[rules]]\nid = 'own'\neffect = 'allow'";
    format!("{rule}\nactions = ['{action}']\nresources = ['{pattern}']\n{more}\n")
}

#[tokio::test]
async fn suggestions_load_and_allow_what_was_refused_but_not_its_neighbour() {
    let cases = [
        ("fs:read", ".", "a"),
        ("fs:read", "**", "b"),
        ("fs:read", "app/[id]/{a,b}?.é*", "app/i/a1.éx"),
        ("fs:write", "!x", "x"),
        ("fs:write", "~/x", "~/y"),
        ("fs:write", "a\\b'\"", "a/b'\""),
        ("fs:write", "x\"]\n[[rules]]\u{1b}[2J\u{202e}", "x\"]"),
        ("http:read", "https://example.com/", "https://example.com/a"),
        ("http:read", "https://example.com/x/*", "https://example.com/x/y"),
        ("http:write", "https://example.com/@a%2Fb", "https://example.com/@a%2Fc"),
        ("http:write", "http://127.0.0.1:9/*", "http://127.0.0.1:9/a"),
        ("net:connect", "db.example.com:5432", "db.example.com:5433"),
        ("net:connect", "[::1]:5432", "[::1]:5433"),
        ("proc:spawn", "git commit -m 'a b'", "git commit -m a b"),
        ("proc:spawn", "rm '*'", "rm a"),
        ("proc:spawn", "sh -c 'a | b'", "sh -c a"),
        ("model:call", "fast*", "faster"),
        ("tool:call", "shop/re*/x", "shop/refund/x"),
        ("prompt:get", "shop/hello", "shop/bye"),
        ("resource:read", "shop/db://orders?id=7", "shop/db://orders?id=8"),
    ];
    let site = Site::new();
    let (config, kernel) = start(&site, "").await;
    for (action, resource, _) in cases {
        assert!(!runs(&kernel, coder(), &[(action, resource)]).await);
    }
    let text = suggest(&kernel, &config, &Filter::default()).await.unwrap().to_string();
    assert!(!text.contains(['\u{1b}', '\u{202e}']), "{text}");
    let mended = site.load(format!("{BASE}{text}")).unwrap();
    for (action, resource, neighbour) in cases {
        assert_eq!(verdict(&mended, action.into(), resource), "allow", "{resource} in {text}");
        assert_eq!(verdict(&mended, action.into(), neighbour), "deny", "{neighbour} in {text}");
    }
    let again = suggest(&kernel, &mended, &Filter::default()).await.unwrap().to_string();
    assert_has(&again, "no rule to suggest.\n# No rule for 20 refusals: today's policy allows");
}

#[tokio::test]
async fn only_a_name_that_was_private_gets_the_private_network() {
    let site = Site::new();
    let (config, kernel) = start(&site, &allow("http:read", "https://wiki.corp", "")).await;
    for url in ["https://wiki.corp/a", "http://127.0.0.1:9/a", "https://pypi.org/simple/a/"] {
        assert!(!runs(&kernel, coder(), &[("http:read", url)]).await);
    }
    let found = json!(suggest(&kernel, &config, &Filter::default()).await.unwrap());
    let (open, private) = (&found["rules"][0], &found["rules"][1]);
    assert_eq!(
        (&open["private_network"], &private["private_network"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(open["resources"][1]["preset"], "pypi");
    assert_eq!(private["resources"].as_array().unwrap().len(), 1);
    assert_eq!(private["resources"][0]["pattern"], "https://wiki.corp/a");
}

#[tokio::test]
async fn a_replay_does_not_guess_a_names_address() {
    let site = Site::new();
    let (same, kernel) =
        start(&site, &allow("http:read", "https://wiki.corp", "private_network = true")).await;
    assert!(runs(&kernel, coder(), &[("http:read", "https://wiki.corp/a")]).await);
    assert_eq!(replay(&kernel, &same, &Filter::default(), 1).await.unwrap().unchanged, 1);
    let new = site.load(format!("{BASE}{}", allow("http:read", "https://wiki.corp", ""))).unwrap();
    let found = replay(&kernel, &new, &Filter::default(), 1).await.unwrap();
    assert_eq!(found.unjudged, [(Unjudged::NotJournaled, 1)].into());
}

#[tokio::test]
async fn a_replay_reads_the_claims_of_the_day() {
    let site = Site::new();
    let (_, kernel) = start(&site, &allow("model:call", "*", "")).await;
    for team in ["red", "blue", "blue"] {
        let caller = coder().under_mandate("m", json!({"team": team}));
        assert!(runs(&kernel, caller, &[("model:call", team)]).await);
    }
    let new = format!("{BASE}{}", allow("model:call", "*", "when = 'claims.team == \"red\"'"));
    let found = replay(&kernel, &site.load(new).unwrap(), &Filter::default(), 1).await.unwrap();
    assert_eq!((found.unchanged, found.changed, found.changes[0].examples.len()), (1, 2, 1));
    assert_eq!(found.changes[0].examples[0].capability.resource, "blue");
}

#[tokio::test]
async fn a_summary_has_one_runs_refusals_and_names_the_need_that_was_missing() {
    let site = Site::new();
    let (_, kernel) = start(&site, &allow("fs:read", "**", "")).await;
    runs(&kernel, coder().in_run("r1"), &[("fs:write", "earlier")]).await;
    let after = Insides(&kernel).store().head();
    let filter = Filter { agent: Some("coder".into()), run: Some("r1".into()), after, since: None };
    assert!(sum_up_refusals(&kernel, &filter).await.unwrap().is_none());
    for caller in [coder().in_run("r1"), coder().in_run("r1"), coder().in_run("r2"), coder()] {
        runs(&kernel, caller, &[("fs:read", "a"), ("fs:write", "b\u{1b}")]).await;
    }
    assert_eq!(
        sum_up_refusals(&kernel, &filter).await.unwrap().unwrap().to_string(),
        format!(
            "Lictor refused 2 calls:\n     2  permission_required: fs:write on b\\u{{1b}}\n\
            For rules to review, run `lictor policy suggest --agent coder --after {after}`."
        )
    );
}

#[tokio::test]
async fn a_summary_counts_the_calls_that_still_wait() {
    let site = Site::new();
    let (_, kernel) = start(&site, "[policy]\ndefault = 'ask'").await;
    assert!(!runs(&kernel, coder(), &[("fs:write", "a")]).await);
    let summary = sum_up_refusals(&kernel, &Filter::default()).await.unwrap().unwrap();
    assert_eq!(
        summary.to_string(),
        "1 call needed approval and did not run; see `lictor approvals`."
    );
}

#[test]
fn presets_come_from_files_only() {
    let site = Site::new().with("LICTOR_POLICY__INCLUDE", "[\"npm\"]");
    assert_has(&site.complaint(BASE), "come from files only");
}
