//! Someone who changes the record afterwards, in an export or in the store.

use cucumber::given;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::world::World;

#[given(expr = "the journal is exported to {string}")]
async fn exported(world: &mut World, path: String) {
    let export = world.audit("export").await;
    assert!(export.exit_status == Some(0), "it gave {export}");
    world.scratch.write(path, export.text);
}

#[given(regex = r#"^in "(.+)", record ([0-9]+) (.+)$"#)]
fn export_altered(world: &mut World, path: String, seq: usize, change: String) {
    let export = world.scratch.read(&path);
    let mut records = Vec::from_iter(export.lines().map(|line| line.parse::<Value>().unwrap()));
    let at = seq - 1;
    match change.as_str() {
        "is left as it is" => {}
        "is removed" => drop(records.remove(at)),
        "changes places with the next" => records.swap(at, at + 1),
        "is cut off with all that follow" => records.truncate(at),
        "is rewritten, and every hash made to fit" => {
            records[at]["agent"] = "tester".into();
            relink(&mut records);
        }
        "is made to name another agent" => records[at]["agent"] = "tester".into(),
        "has its payload rewritten" => records[at]["payload"] = "{}".into(),
        "has its payload erased" => {
            records[at].as_object_mut().unwrap().remove("payload").expect("it has a payload");
        }
        _ => panic!("{change:?} is no change that this step knows"),
    }
    world.scratch.write(path, String::from_iter(records.iter().map(|one| format!("{one}\n"))));
}

/// What anyone can do to a chain, since its hashes have no key.
fn relink(records: &mut [Value]) {
    let mut previous = "0".repeat(64);
    for record in records {
        record["prev"] = previous.into();
        let mut hashed = record.as_object().unwrap().clone();
        hashed.retain(|name, _| name != "hash" && name != "payload");
        hashed.sort_keys();
        previous = hex::encode(Sha256::digest(Value::from(hashed).to_string()));
        record["hash"] = previous.as_str().into();
    }
}

#[given(regex = r#"^the checkpoint "(.+)" is (.+), to fit "(.+)"$"#)]
fn checkpoint_forged(world: &mut World, path: String, how: String, export: String) {
    let last: Value = world.scratch.read(export).lines().last().unwrap().parse().unwrap();
    let mut checkpoint: Value = world.scratch.read(&path).parse().unwrap();
    (checkpoint["seq"], checkpoint["hash"]) = (last["seq"].clone(), last["hash"].clone());
    match how.as_str() {
        "edited" => {}
        "signed again by a stranger" => {
            let stranger = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
            checkpoint["key"] = hex::encode(stranger.public_key()).into();
            let signature = stranger.sign(super::evidence::message(&checkpoint).as_bytes());
            checkpoint["signature"] = hex::encode(signature).into();
        }
        _ => panic!("{how:?} is no forgery that this step knows"),
    }
    world.scratch.write(path, checkpoint.to_string());
}

#[given(expr = "in the store, every record after record {int} is deleted")]
async fn store_cut(world: &mut World, seq: i64) {
    world.in_store(format!("DELETE FROM journal WHERE seq > {seq}")).await.unwrap();
}

#[given(expr = "in the store, record {int} is made to name the agent {word}")]
async fn store_altered(world: &mut World, seq: i64, agent: String) {
    let body = format!("replace(body, '\"' || agent || '\"', '\"{agent}\"')");
    let update = format!("UPDATE journal SET body = {body} WHERE seq = {seq}");
    assert_eq!(world.in_store(update).await, Ok(1));
}
