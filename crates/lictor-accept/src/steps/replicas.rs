//! Hosts that share a database, and what befalls them and it.

use cucumber::{given, then, when};
use rustix::process::Signal;
use serde_json::json;

use crate::stage::database::Database;
use crate::stage::host::Host;
use crate::stage::patience::eventually;
use crate::world::World;

#[given(regex = "^the store is (?:now to be )?in PostgreSQL$")]
fn in_postgres(world: &mut World) {
    world.store.database.get_or_init(|| Database::in_shared_server(&world.scratch.mark()));
}

#[given("the store is in a PostgreSQL server of its own")]
async fn in_own_server(world: &mut World) {
    let is_first = world.store.database.set(Database::in_own_server().await).is_ok();
    assert!(is_first, "the scenario has a database already; say this earlier");
}

#[when(regex = "^the database (stops|crashes|starts again)$")]
async fn database(world: &mut World, deed: String) {
    world.host().await;
    let order = match deed.as_str() {
        "stops" => "stop",
        "crashes" => "crash",
        _ => "start",
    };
    world.database().expect("the store is in PostgreSQL").order(order).await;
}

#[given("the database's store has been upgraded by a newer Lictor")]
async fn upgraded(world: &mut World) {
    world.host().await;
    assert_eq!(world.in_store("UPDATE lictor_format SET version = 99".into()).await, Ok(1));
}

#[when(expr = "{int} replicas start at the same moment")]
async fn start_together(world: &mut World, count: usize) {
    let commands = Vec::from_iter((0..count).map(|_| world.lictor()));
    let starting = commands.into_iter().map(|mut serve| {
        serve.args(["serve", "--listen", "127.0.0.1:0"]);
        Host::start(serve, &world.log)
    });
    world.hosts = futures_util::future::join_all(starting).await;
}

#[when(regex = "^the first host is (paused|allowed to go on)$")]
async fn paused(world: &mut World, deed: String) {
    world.host().await.signal(if deed == "paused" { Signal::STOP } else { Signal::CONT });
}

#[given("the first host's lease lapses")]
async fn lease_lapses(world: &mut World) {
    let first = "SELECT 1 FROM instances WHERE id = 1 AND NOT has_lapsed";
    let has_lapsed = async || match world.in_store(first.into()).await? {
        0 => Ok(()),
        _ => Err("it still holds its lease".into()),
    };
    eventually(has_lapsed).await;
}

#[given(expr = "the last answer was {string}")]
fn last_answer(world: &mut World, expected: String) {
    assert!(world.answer().gist() == expected, "it was {}", world.answer());
}

#[when("olga records at the second host that the call did not happen")]
async fn resolves_elsewhere(world: &mut World) {
    let path = format!("/v1/calls/{}/resolve", world.call("call").id);
    let client = world.client(1, "olga").await;
    world.answers.push(client.send("POST", &path, json!({"happened": false}).to_string()).await);
}

#[when("every host is ready")]
#[then("every host is ready")]
async fn all_ready(world: &mut World) {
    for place in 0..world.hosts.len() {
        let client = world.client(place, "nobody").await;
        eventually(async || match client.get("/readyz").await {
            answer if answer.http_status == Some(200) => Ok(()),
            answer => Err(format!("host {place} gives {answer}")),
        })
        .await;
    }
}

#[given(regex = r#"^"(.+)" is a state directory with a copy of the host's "(.+)"$"#)]
async fn own_state(world: &mut World, directory: String, file: String) {
    world.host().await;
    let contents = world.scratch.read(world.state_dir().join(&file));
    world.scratch.write(format!("{directory}/{file}"), contents);
}

#[when(regex = r#"^a second host starts with the state directory "(.+)"$"#)]
async fn starts_apart(world: &mut World, directory: String) {
    let mut serve = world.lictor();
    serve.env("LICTOR_STORE__DIR", directory).args(["serve", "--listen", "127.0.0.1:0"]);
    world.hosts.push(Host::start(serve, &world.log).await);
}

#[given(expr = "the file {string} holds the database's password")]
fn password_in_file(world: &mut World, path: String) {
    world.scratch.write(path, world.database().expect("the store is in PostgreSQL").password());
}

#[then("the database's password is in no answer, log, trace or stored byte")]
async fn password_is_nowhere(world: &mut World) {
    let password = world.database().expect("the store is in PostgreSQL").password().to_owned();
    super::secrets::assert_nowhere(world, &[password]).await;
}
