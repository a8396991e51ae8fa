//! Mandates. Once one has been given to a name, that name acts with its token in every other step.

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cucumber::{then, when};
use http_body_util::BodyExt;
use regex::Regex;
use serde_json::Value;

use super::doors::assert_events;
use super::secrets::assert_nowhere;
use crate::stage::answer::field;
use crate::stage::patience::{awaiting, eventually};
use crate::world::World;

/// Each holder's mandate, by the holder's name.
#[derive(Default)]
pub(crate) struct Holders(HashMap<String, Held>);

#[derive(Clone)]
pub(crate) struct Held {
    pub(crate) id: String,
    pub(crate) token: String,
}

impl Holders {
    pub(crate) fn get(&self, name: &str) -> Option<&Held> {
        self.0.get(name)
    }

    fn of(&self, name: &str) -> Held {
        self.get(name).unwrap_or_else(|| panic!("{name} holds no mandate")).clone()
    }
}

/// The issuer is a person, a holder, or `someone` with no token. Unless it says otherwise, a first
/// mandate is coder's and lasts an hour.
#[when(regex = r#"^([a-z]+) gives ([a-z]+) a mandate (for ".+)$"#)]
async fn gives(world: &mut World, issuer: String, holder: String, terms: String) {
    let mut command = world.lictor();
    command.args(["mandate", "issue", "--holder", &holder]);
    let clause = Regex::new(r#"(?:^|,? )([a-zA-Z ]+?)(?: "([^"]*)"|$)"#).unwrap();
    for found in clause.captures_iter(&terms) {
        let value = found.get(2).map_or("", |value| value.as_str());
        match &found[1] {
            "for" | "and" => command.args(["--allow", value]),
            "lasting" => command.args(["--expires", value]),
            "with the budget" => command.args(["--budget", value]),
            "with the claim" => command.args(["--claim", value]),
            "as the agent" => command.args(["--agent", value]),
            "over REST" => command.args(["--url", &world.host().await.url()]),
            other => panic!("{other:?} is no term of a mandate"),
        };
    }
    if world.holders.get(&issuer).is_none() {
        command.args((!terms.contains("as the agent")).then_some("--agent=coder"));
        command.args((!terms.contains("lasting")).then_some("--expires=1h"));
    }
    command.envs((issuer != "someone").then(|| ("LICTOR_TOKEN", world.token(&issuer))));
    let mut answer = World::output_of(&mut command).await;
    if answer.exit_status == Some(0) {
        // The one answer that may hold the token.
        let token = std::mem::take(&mut answer.text).trim_end_matches('\n').to_owned();
        assert!(!token.contains(char::is_whitespace), "more than a token was printed");
        let id = answer.messages.split_whitespace().find(|word| word.starts_with("m_"));
        world.holders.0.insert(holder, Held { id: id.expect("an id").to_owned(), token });
    }
    world.answers.push(answer);
}

#[when(regex = "^([a-z]+) revokes the mandate of ([a-z]+)$")]
async fn revokes(world: &mut World, name: String, holder: String) {
    let path = format!("/v1/mandates/{}/revoke", world.holders.of(&holder).id);
    let answer = world.client(0, &name).await.send("POST", &path, String::new()).await;
    world.answers.push(answer);
}

#[when(regex = "^the mandate of ([a-z]+) runs out$")]
async fn runs_out(world: &mut World, holder: String) {
    let path = format!("/v1/mandates/{}", world.holders.of(&holder).id);
    let client = world.client(0, "audrey").await;
    eventually(async || {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let answer = client.get(&path).await;
        (answer.json["status"] == "expired").then_some(()).ok_or(format!("it is still {answer}"))
    })
    .await;
}

#[when(regex = "^the mandate token of ([a-z]+) (is left as it is|is .+|has .+)$")]
fn alters(world: &mut World, holder: String, change: String) {
    let Held { id, token } = world.holders.of(&holder);
    let parts = Vec::from_iter(token.split('.'));
    let [head, claims, signature] = parts[..] else { panic!("a token has three parts") };
    let token = match change.strip_prefix("is edited to name the mandate of ") {
        Some(other) => {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(claims).unwrap()).unwrap();
            let claims = URL_SAFE_NO_PAD.encode(text.replace(&id, &world.holders.of(other).id));
            format!("{head}.{claims}.{signature}")
        }
        None => match change.as_str() {
            "is left as it is" => token.clone(),
            "has a made-up signature" => format!("{head}.{claims}.{}", "A".repeat(signature.len())),
            "has no signature" => format!("{head}.{claims}."),
            "is cut down to its id" => id.clone(),
            _ => panic!("{change:?} is nothing that is done to a token"),
        },
    };
    world.holders.0.insert(holder, Held { id, token });
}

#[then(regex = r#"^the budget "(.+)" of ([a-z]+)'s mandate shows ([0-9.]+) spent to ([a-z]+)$"#)]
async fn shows(world: &mut World, id: String, holder: String, spent: String, reader: String) {
    let scope = format!("mandate:{}", world.holders.of(&holder).id);
    let client = world.client(0, &reader).await;
    eventually(async || {
        let answer = client.get("/v1/budgets").await;
        let is_it = |one: &Value| one["id"] == id && one["scope"] == scope && one["spent"] == spent;
        let is_shown = answer.json["budgets"].as_array().is_some_and(|all| all.iter().any(is_it));
        is_shown.then_some(()).ok_or(format!("the budgets show {answer}"))
    })
    .await;
}

#[then(regex = r#"^the journal gives the "(.+)" of ([a-z]+)'s mandate as "(.+)"'s doing$"#)]
async fn journaled(world: &mut World, kind: String, holder: String, person: String) {
    let (id, journal) = (world.holders.of(&holder).id, world.journal().await);
    let record = journal.iter().find(|record| record["kind"] == kind && record["mandate"] == id);
    assert_eq!(field(record.expect("there is no such record"), "person"), Some(person));
}

#[then(regex = "^the events are the journal's records under the mandates of (.+), and no others$")]
async fn events_under(world: &mut World, holders: String) {
    let ids = Vec::from_iter(holders.split(" and ").map(|name| world.holders.of(name).id));
    assert_events(world, |record| ids.iter().any(|id| record["mandate"] == *id)).await;
}

#[then("the mandate's event stream ends")]
async fn events_end(world: &mut World) {
    let body = world.events.as_mut().expect("nobody has subscribed").response.body_mut();
    awaiting("the end of the events", body.collect()).await.expect("an orderly end");
}

#[then(regex = "^the mandate token of ([a-z]+) is in no other answer, log, trace or stored byte$")]
async fn token_is_nowhere(world: &mut World, holder: String) {
    let token = world.holders.of(&holder).token;
    let (_, signature) = token.rsplit_once('.').unwrap();
    assert_nowhere(world, &[signature[signature.len() - 12..].to_owned()]).await;
}
