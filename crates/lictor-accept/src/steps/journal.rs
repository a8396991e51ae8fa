//! What the journal holds.

use std::collections::BTreeMap;

use cucumber::{given, then};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::stage::answer::field;
use crate::stage::patience::{count_reaches, eventually};
use crate::world::World;

/// A call's records, with each payload opened up.
async fn records_of(world: &mut World, which: &str) -> Vec<Value> {
    let mut journal = world.journal().await;
    let (name, id) = match which {
        "child call" => ("parent_id", &world.call("call").id),
        _ => ("call_id", &world.call(which).id),
    };
    journal.retain(|record| record[name] == *id);
    for payload in journal.iter_mut().filter_map(|record| record.get_mut("payload")) {
        *payload = payload.as_str().unwrap().parse().unwrap();
    }
    journal
}

#[given(regex = r#"^the (call|first call|child call) is journaled as "(.+)"$"#)]
#[then(regex = r#"^the (call|first call|child call) is journaled as "(.+)"$"#)]
async fn journaled_as(world: &mut World, which: String, expected: String) {
    eventually(async || {
        let records = records_of(world, &which).await;
        let kinds =
            Vec::from_iter(records.iter().filter_map(|one| one["kind"].as_str())).join(", ");
        let complaint = format!("it is journaled as {kinds:?}");
        // The journal only grows, so what has gone another way will not come right.
        assert!(expected.starts_with(&kinds), "{complaint}");
        (kinds == expected).then_some(()).ok_or(complaint)
    })
    .await;
}

#[then(regex = r#"^the (call|first call|child call)'s "(.+)" record gives "(.+)" as "(.+)"$"#)]
async fn record_gives(world: &mut World, which: String, kind: String, name: String, value: String) {
    let record = eventually(async || {
        let record = records_of(world, &which).await.into_iter().rfind(|one| one["kind"] == kind);
        record.ok_or("it has no such record".into())
    });
    let record = record.await;
    assert!(field(&record, &name) == Some(value), "the record is {record}");
}

#[then(expr = "the journal holds {int} {string} record(s)")]
async fn holds_records(world: &mut World, expected: usize, kind: String) {
    let count = async || world.journal().await.iter().filter(|one| one["kind"] == kind).count();
    count_reaches(expected, "such records", count).await;
}

#[then(expr = "the journal accounts for {int} refusals, some of them only as a count")]
async fn accounts_for_refusals(world: &mut World, expected: usize) {
    let refusals = |record: &Value| match record["kind"].as_str() {
        Some("refused") => 1,
        Some("refusals_counted") => record["count"].as_u64().unwrap() as usize,
        _ => 0,
    };
    count_reaches(expected, "refusals", async || world.journal().await.iter().map(refusals).sum())
        .await;
    let is_counted = world.journal().await.iter().any(|one| one["kind"] == "refusals_counted");
    assert!(is_counted, "each was journaled by itself");
}

#[given(regex = r#"^the journal (mentions|does not mention) "(.+)"$"#)]
#[then(regex = r#"^the journal (mentions|does not mention) "(.+)"$"#)]
async fn mentions(world: &mut World, claim: String, text: String) {
    // Payloads are erased in the background, so either claim may take a while to come true.
    eventually(async || {
        let journal = Value::from(world.journal().await).to_string();
        let is_so = journal.contains(&text) == (claim == "mentions");
        is_so.then_some(()).ok_or(format!("the journal is {journal:.3000}"))
    })
    .await;
}

#[then("the call names the policy that was loaded last, and the first call names the one before")]
async fn names_policies(world: &mut World) {
    let journal = world.journal().await;
    let loaded = journal.iter().filter(|record| record["kind"] == "policy_loaded");
    let loaded = Vec::from_iter(loaded.map(|record| record["policy"].clone()));
    let [.., older, newer] = &loaded[..] else { panic!("only {loaded:?} was loaded") };
    assert_ne!(older, newer);
    assert_eq!(records_of(world, "first call").await[0]["policy"], *older);
    assert_eq!(records_of(world, "call").await[0]["policy"], *newer);
}

#[then("the journal verifies")]
async fn verifies(world: &mut World) {
    if let Some(own) = world.own_host().await {
        own.kernel.desk().verify().await.unwrap().unwrap();
    } else {
        let answer = world.audit("verify").await;
        assert!(answer.exit_status == Some(0), "it gave {answer}");
    }
}

/// The published format, checked with none of Lictor's own code.
#[then(expr = "the output is a chain of {int} records that SHA-256 alone can check")]
fn is_a_chain(world: &mut World, count: usize) {
    let sha256 = |text: &str| hex::encode(Sha256::digest(text));
    let (export, mut previous) = (&world.answer().text, "0".repeat(64));
    assert_eq!(export.lines().count(), count, "{export}");
    for (seq, line) in (1..).zip(export.lines()) {
        let mut record: BTreeMap<String, Value> = serde_json::from_str(line).unwrap();
        let (hash, payload) = (record.remove("hash").unwrap(), record.remove("payload").unwrap());
        assert!(record["seq"] == seq && record["prev"] == previous, "out of place: {line}");
        assert_eq!(record["payload_hash"], sha256(payload.as_str().unwrap()), "{line}");
        previous = sha256(&serde_json::to_string(&record).unwrap());
        assert_eq!(hash, previous, "{line}");
    }
}
