//! Someone who changes the record afterwards, in an export or in the store.

use cucumber::given;
use serde_json::Value;

use crate::stage::task::blocking;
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
        "is made to name another agent" => records[at]["agent"] = "tester".into(),
        "has its payload rewritten" => records[at]["payload"] = "{}".into(),
        "has its payload erased" => {
            records[at].as_object_mut().unwrap().remove("payload").expect("it has a payload");
        }
        _ => panic!("{change:?} is no change that this step knows"),
    }
    world.scratch.write(path, String::from_iter(records.iter().map(|one| format!("{one}\n"))));
}

#[given(expr = "in the store, record {int} is made to name the agent {word}")]
async fn store_altered(world: &mut World, seq: i64, agent: String) {
    let path = world.state_dir().join("lictor.db");
    let update =
        "UPDATE journal SET body = replace(body, '\"' || agent || '\"', ?2) WHERE seq = ?1";
    let changed = blocking(move || {
        rusqlite::Connection::open(path)?.execute(update, (seq, format!("\"{agent}\"")))
    });
    assert_eq!(changed.await.unwrap(), 1);
}
