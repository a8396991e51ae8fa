//! Credentials, and the search for any trace of a secret.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cucumber::{given, then, when};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::configuration::setup;
use crate::stage::mock::Received;
use crate::stage::scratch::files_under;
use crate::stage::setup::{AGENTS, PEOPLE};
use crate::stage::task::blocking;
use crate::world::World;

const FILE: &str = "shop.secret";
const PROGRAM: &str = "print-secret.sh";

#[given(regex = r#"^the credential "(.+)" is bound to "(.+)", and comes from a ([a-z]+)$"#)]
fn credential(world: &mut World, secret: String, patterns: String, source: String) {
    rotated(world, secret.clone());
    let (file, program) = (json!(world.own_file(FILE)), world.own_file(PROGRAM));
    let reference = match source.as_str() {
        "variable" => "{ env = \"SHOP_SECRET\" }".to_owned(),
        "file" => format!("{{ file = {file} }}"),
        "program" => {
            world.scratch.write(&program, format!("read -r secret < {file}; echo \"$secret\"\n"));
            world.setup.set("credentials.shop.refresh", "0s");
            format!("{{ command = [\"sh\", {}] }}", json!(program))
        }
        _ => panic!("a credential comes from a variable, a file or a program"),
    };
    let setup = setup(world);
    setup.variables.insert("SHOP_SECRET".into(), secret);
    setup.settings.insert("credentials.shop.secret".into(), reference);
    setup.set("credentials.shop.for", Vec::from_iter(patterns.split(", ")));
}

#[when(expr = "the credential is changed to {string}")]
fn rotated(world: &mut World, secret: String) {
    world.scratch.write(world.own_file(FILE), secret + "\n");
}

#[then(expr = "{string} is in no answer, log, trace or stored byte")]
async fn secret_is_nowhere(world: &mut World, secret: String) {
    let encoded = utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string();
    assert_nowhere(world, &[STANDARD.encode(format!("Bearer {secret}")), encoded, secret]).await;
}

#[then("nobody's token is in any answer, log, trace or stored byte")]
async fn tokens_are_nowhere(world: &mut World) {
    let names = AGENTS.into_iter().chain(PEOPLE.map(|(name, _)| name));
    let tokens = Vec::from_iter(names.map(|name| world.token(name)));
    assert_nowhere(world, &tokens).await;
}

pub(super) async fn assert_nowhere(world: &mut World, secrets: &[String]) {
    let files = files_under(&world.state_dir());
    let rows = match world.database() {
        Some(database) => database.contents().await,
        None => String::new(),
    };
    let is_there =
        rows.contains("digest_key") || files.iter().any(|path| path.ends_with("lictor.db"));
    assert!(is_there, "there is no store to search");
    let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let stored = blocking(move || files.into_iter().map(read).chain([rows]).collect()).await;
    let answers = world.answers.iter().flat_map(|answer| [&*answer.text, &*answer.messages]);
    let places: [(&str, String); 4] = [
        ("an answer", answers.collect()),
        ("the log", world.log.text()),
        ("a trace", world.mock("collector").received().iter().map(Received::text).collect()),
        ("the store", stored),
    ];
    for (place, text) in &places {
        for secret in secrets {
            assert!(!text.contains(secret), "{secret:?} is in {place}");
        }
    }
}
