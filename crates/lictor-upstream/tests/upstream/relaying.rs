//! What is listed, and what comes back.

use lictor_core::EffectKind;
use lictor_policy::Caller;
use lictor_tools::Observer;
use serde_json::{Value, json};

use crate::fixture::{TOOLS, rich_result};
use crate::support::{Host, KINDS, STDIO_2025, listener, told, until};

#[tokio::test]
async fn every_page_is_listed_and_a_result_comes_back_as_it_was() {
    for kind in KINDS {
        let host = Host::new(kind).await;
        assert_eq!(host.names("coder").len(), TOOLS.len());
        let listing = host.tools.listing("shop_echo").unwrap();
        assert_eq!(listing.upstream.unwrap()["annotations"]["readOnlyHint"], true);
        assert_eq!(listing.effect, Some(EffectKind::Irreversible));

        let arguments = json!({"count": 9_007_199_254_740_993_u64, "note": "é\n"});
        assert_eq!(
            host.call("shop_echo", arguments.clone()).await.result,
            Some(rich_result(&arguments))
        );
    }
}

#[tokio::test]
async fn a_list_that_never_ends_is_cut_off() {
    let host = Host::with(STDIO_2025, |host| host.files.add("endless", "")).await;
    assert_eq!(host.names("coder").len(), TOOLS.len());
}

#[tokio::test]
async fn rules_go_by_the_upstreams_own_name_for_a_tool() {
    let host = Host::new(STDIO_2025).await;
    let sum =
        host.names("coder").into_iter().find(|name| name.starts_with("shop_get_sum_")).unwrap();
    assert!(!host.names("tester").contains(&sum));
    let refused = host.call_as("tester", &sum, json!({}), Observer::default()).await;
    assert_eq!((told(&refused), host.count("get-sum")), ("permission_denied".into(), 0));
    assert_eq!(told(&host.call(&sum, json!({})).await), "completed");
}

#[tokio::test]
async fn an_announced_change_is_listed() {
    for kind in KINDS {
        let host = Host::new(kind).await;
        let changes = host.upstreams.changes();
        host.call("shop_change", json!({})).await;
        until(|| host.names("coder").contains(&"shop_fresh".into())).await;
        assert!(changes.has_changed().unwrap());
    }
}

#[tokio::test]
async fn progress_and_logs_reach_the_caller() {
    for kind in KINDS {
        let (host, (observer, heard)) = (Host::new(kind).await, listener());
        host.call_as("coder", "shop_report", json!({"say": "hi"}), observer).await;
        let expected =
            [json!({"progress": 1, "message": "hi"}), json!({"level": "info", "data": "hi"})];
        assert_eq!(*heard.lock().unwrap(), expected);
    }
}

#[tokio::test]
async fn one_agent_never_hears_of_anothers_call() {
    for kind in KINDS {
        let host = Host::new(kind).await;
        let ((own, heard), (other, overheard)) = (listener(), listener());
        let reporting = host.call_as("coder", "shop_report", json!({"until": "both"}), own);
        let waiting = async {
            until(|| host.count("report") == 1).await;
            host.call_as("tester", "shop_wait", json!({"until": "over"}), other).await
        };
        let directing = async {
            until(|| host.count("wait") == 1).await;
            host.files.add("both", "");
        };
        tokio::join!(async { (reporting.await, host.files.add("over", "")) }, waiting, directing);
        // On standard streams nothing says whose the log message is.
        assert_eq!(heard.lock().unwrap().len(), if kind.is_http { 2 } else { 1 });
        assert!(overheard.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn prompts_and_resources_are_shown_and_routed_by_the_rules() {
    for kind in KINDS {
        let (host, coder) = (Host::new(kind).await, Caller::new("coder"));
        assert_eq!(host.upstreams.prompts(&coder), [json!({"name": "shop_greet"})]);
        assert_eq!(host.upstreams.resources(&coder), [json!({"uri": "shop://hours", "name": "a"})]);
        assert_eq!(host.upstreams.resource_templates(&coder).len(), 1);

        let got = async |tool, params| host.call(tool, params).await.result.unwrap()["got"].take();
        let prompt =
            got("prompts/get", json!({"name": "shop_greet", "arguments": {"who": "Bo"}})).await;
        assert_eq!((&prompt["name"], &prompt["arguments"]["who"]), (&json!("greet"), &json!("Bo")));
        let resource = got("resources/read", json!({"uri": "shop://orders/A%20b"})).await;
        assert_eq!(resource["uri"], "shop://orders/A%20b");
        assert_eq!(
            got("completion/complete", completing("shop_greet")).await["ref"]["name"],
            "greet"
        );
    }
}

#[tokio::test]
async fn a_prompt_or_resource_that_is_denied_or_unknown_is_refused() {
    let host = Host::new(STDIO_2025).await;
    for (tool, params, code) in [
        ("prompts/get", json!({"name": "shop_fire"}), "permission_denied"),
        ("completion/complete", completing("shop_fire"), "permission_denied"),
        ("resources/read", json!({"uri": "shop://staff/pay"}), "permission_denied"),
        ("resources/read", json!({"uri": "shop://orders/%2e%2e/staff/pay"}), "permission_denied"),
        ("resources/read", json!({"uri": "shop://nowhere"}), "invalid_arguments"),
        ("prompts/get", json!({"name": "greet"}), "invalid_arguments"),
        ("prompts/get", json!({"name": "shop_greet", "arguments": [1]}), "invalid_arguments"),
        ("completion/complete", json!({"ref": 3}), "invalid_arguments"),
    ] {
        assert_eq!(told(&host.call(tool, params.clone()).await), code, "{params}");
    }
}

fn completing(prompt: &str) -> Value {
    json!({"ref": {"type": "ref/prompt", "name": prompt}, "argument": {"name": "who", "value": "B"}})
}
