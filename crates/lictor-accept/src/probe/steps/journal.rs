//! What the deployment's journal holds. Others' records are checked, and never shown or kept.

use cucumber::then;
use lictor::journal::Verifier;
use serde_json::Value;

use crate::probe::line::Request;
use crate::probe::{Visit, items};
use crate::stage::answer::field;
use crate::stage::patience::eventually;

#[then(regex = r#"^the (call|first call) is journaled as "(.+)"$"#)]
async fn is_journaled(visit: &mut Visit, which: String, expected: String) {
    eventually(async || {
        let records = visit.records(&which).await;
        let kinds = Vec::from_iter(records.iter().filter_map(|it| it["kind"].as_str())).join(", ");
        // A record is never taken back, so only those that are yet to come are waited for.
        assert!(expected.starts_with(&kinds), "it is journaled as {kinds:?}");
        if kinds == expected { Ok(()) } else { Err(format!("it is journaled as {kinds:?}")) }
    })
    .await;
}

#[then(expr = "the call's {string} record gives {string} as {string}")]
async fn record_gives(visit: &mut Visit, kind: String, name: String, expected: String) {
    let records = visit.records("call").await;
    let record = records.iter().find(|record| record["kind"] == kind).expect("there is none");
    let found = field(record, &name);
    assert!(found == Some(expected), "{name} is {found:?}");
}

#[then(expr = "the call's record has {string} in place of the token")]
async fn is_scrubbed(visit: &mut Visit, mark: String) {
    let text = Value::from(visit.records("call").await).to_string();
    assert!(!text.contains(&visit.mandates["holder"].token), "the token is in the journal");
    assert!(text.contains(&format!("Use {mark} to sign in.")), "what was sent is not in it");
}

/// A deployment's whole journal may be too long to fetch at every run.
#[then(expr = "the chain verifies over the last {int} records, up to the call's")]
async fn chain_verifies(visit: &mut Visit, length: u64) {
    let own = visit.records("call").await.pop().expect("the call has no record");
    let end = own["seq"].as_u64().expect("a seq");
    let mut after = end.saturating_sub(length + 1);
    // Unless it is the journal's first, the first record is only what the others must follow from.
    let mut verifier = (after == 0).then(Verifier::default);
    while after < end {
        let request = Request::get(format!("/v1/audit/records?after={after}&end={end}"));
        let page = visit.probe().fetch("prober", request).await;
        let page = page.unwrap_or_else(|why| panic!("{why}"));
        for line in items(&page["records"]).filter_map(Value::as_str) {
            match &mut verifier {
                Some(verifier) => verifier.check(line).unwrap_or_else(|why| panic!("{why}")),
                None => verifier = Some(following(line).expect("the journal holds no record")),
            }
        }
        after = page["next"].as_u64().filter(|next| *next > after).unwrap_or(end);
    }
    let head = verifier.expect("the journal is empty").finish().head.to_string();
    assert!(own["hash"] == head, "the chain does not lead to the call's record");
}

fn following(line: &str) -> Option<Verifier> {
    let record: Value = line.parse().ok()?;
    let (store, hash) = (record["store"].as_str()?, record["hash"].as_str()?.parse().ok()?);
    Some(Verifier::after(store.into(), record["seq"].as_u64()?, hash))
}
