//! Notifiers, and what their receivers are told.

use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use cucumber::{given, then, when};
use serde_json::{Value, json};

use super::secrets::assert_nowhere;
use crate::stage::answer::field;
use crate::stage::mock::Reply;
use crate::stage::patience::{count_reaches, eventually};
use crate::stage::receivers::{Notification, PATH};
use crate::stage::request::Request;
use crate::stage::setup::list;
use crate::world::World;

/// It may be said of a running host, which then needs a reload.
#[when(regex = r#"^the (chat|pager) is a notifier(?: for "(.+)")?$"#)]
fn notifier(world: &mut World, name: String, people: String) {
    let address = world.receivers.address(&name);
    world.setup.set(&format!("notify.{name}.url"), address);
    if !people.is_empty() {
        world.setup.set(&format!("notify.{name}.people"), Vec::from_iter(list(&people)));
    }
}

#[given(regex = "^the (chat|pager) is a notifier whose address is a secret$")]
fn secret_notifier(world: &mut World, name: String) {
    let file = world.own_file("hook.address");
    world.scratch.write(&file, world.receivers.address(&name) + "\n");
    let reference = format!("{{ file = {} }}", json!(file));
    world.setup.settings.insert(format!("notify.{name}.url"), reference);
}

#[given(regex = r#"^the (chat|pager)'s signing secret is "(.+)"$"#)]
fn signing_secret(world: &mut World, name: String, secret: String) {
    world.setup.variables.insert("HOOK_SECRET".into(), secret);
    world
        .setup
        .settings
        .insert(format!("notify.{name}.secret"), "{ env = \"HOOK_SECRET\" }".into());
}

#[given(regex = r#"^a credential "(.+)" is bound to all of the (chat|pager)$"#)]
fn bound_credential(world: &mut World, secret: String, name: String) {
    world.setup.variables.insert("CHAT_TOKEN".into(), secret);
    world
        .setup
        .settings
        .insert("credentials.chat.secret".into(), "{ env = \"CHAT_TOKEN\" }".into());
    world
        .setup
        .set("credentials.chat.for", vec![format!("{}/**", world.receivers.named(&name).url)]);
}

#[given(regex = r#"^the shop's page "(.+)" shows the (chat|pager)'s address, and its path alone$"#)]
fn shop_shows_address(world: &mut World, page: String, name: String) {
    let text = format!("posting to {}; cannot POST {PATH}", world.receivers.address(&name));
    world.mock("shop").reply(&page, Reply::Text(200, text));
}

#[when(regex = "^the (chat|pager) meets notifications with (.+)$")]
fn behaves(world: &mut World, name: String, manner: String) {
    let shop = format!("{}/hook", world.mock("shop").url);
    let reply = match manner.split(' ').collect::<Vec<_>>()[..] {
        ["thanks"] | ["silence"] => Reply::Text(200, "thanks".into()),
        ["status", status] => Reply::Text(status.parse().unwrap(), "not now".into()),
        ["a", "request", "to", "wait", seconds, "seconds"] => Reply::Busy(seconds.parse().unwrap()),
        ["a", "broken", "connection"] => Reply::HangUp,
        ["a", "redirect", "to", "the", "shop"] => Reply::Redirect(shop),
        _ => panic!("{manner:?} is no way to meet a notification"),
    };
    let receiver = world.receivers.named(&name);
    receiver.reply(PATH, reply);
    receiver.hold(manner == "silence");
}

#[given(regex = "^the (chat|pager) has had (at least )?([0-9]+) notifications?$")]
#[then(regex = "^the (chat|pager) has had (at least )?([0-9]+) notifications?$")]
async fn has_had(world: &mut World, name: String, at_least: String, expected: usize) {
    let most = if at_least.is_empty() { usize::MAX } else { expected };
    let count = async || world.receivers.notifications(&name).len().min(most);
    count_reaches(expected, "notifications", count).await;
}

#[given(regex = r#"^the (chat|pager) is notified of the (call|first call) for "(.+)"$"#)]
#[then(regex = r#"^the (chat|pager) is notified of the (call|first call) for "(.+)"$"#)]
async fn is_notified(world: &mut World, name: String, which: String, people: String) {
    let (id, expected) = (world.call(&which).id.clone(), BTreeSet::from_iter(list(&people)));
    eventually(async || {
        let all = world.receivers.notifications(&name);
        let about = all.iter().filter(|one| one.json["call_id"] == id);
        let told = BTreeSet::from_iter(about.filter_map(|one| one.json["person"].as_str()));
        assert!(told.is_subset(&expected), "it was notified for {told:?}");
        (told == expected).then_some(()).ok_or(format!("it was notified only for {told:?}"))
    })
    .await;
}

#[then(regex = "^the (chat|pager) was never notified of the first call$")]
fn never_notified(world: &mut World, name: String) {
    let id = &world.call("first call").id;
    assert!(!world.receivers.notifications(&name).iter().any(|one| one.text.contains(id)));
}

fn all(world: &World, name: &str) -> Vec<Notification> {
    let all = world.receivers.notifications(name);
    assert!(!all.is_empty(), "there is no notification");
    all
}

#[then(regex = r#"^the (chat|pager)'s last notification gives "(.+)" as "(.+)"$"#)]
fn gives(world: &mut World, name: String, key: String, expected: String) {
    let last = all(world, &name).pop().unwrap();
    assert!(field(&last.json, &key) == Some(expected), "it is {}", last.text);
}

#[then(regex = r#"^the (chat|pager)'s notifications are signed, just now, with the key "(.+)"$"#)]
fn are_signed(world: &mut World, name: String, key: String) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    for one in all(world, &name) {
        assert!(one.is_signed_with(key.as_bytes()), "a wrong signature in {:?}", one.headers);
        assert!(now.abs_diff(one.sent_at()) < 300 && !one.header("webhook-id").contains('.'));
        assert_eq!(one.header("content-type"), "application/json");
    }
}

#[then(
    regex = "^the (chat|pager)'s notifications have ([0-9]+) ids? and ([0-9]+) links? among them$"
)]
fn ids_and_links(world: &mut World, name: String, ids: usize, links: usize) {
    let all = all(world, &name);
    assert_eq!(BTreeSet::from_iter(all.iter().map(|one| one.header("webhook-id"))).len(), ids);
    assert_eq!(BTreeSet::from_iter(all.iter().filter_map(Notification::link)).len(), links);
}

#[then(regex = "^the (chat|pager)'s last notification links to the running host$")]
async fn links_to_host(world: &mut World, name: String) {
    let (last, host) = (all(world, &name).pop().unwrap(), world.host().await.url());
    assert!(last.link().unwrap().starts_with(&format!("{host}/")), "it is {}", last.text);
}

#[then(regex = "^the (chat|pager)'s notifications came at least ([0-9]+) seconds apart$")]
fn came_apart(world: &mut World, name: String, seconds: u64) {
    let times = Vec::from_iter(all(world, &name).iter().map(Notification::sent_at));
    assert!(times.windows(2).all(|pair| pair[1] >= pair[0] + seconds), "they came at {times:?}");
}

#[then(regex = r#"^no notification to the (chat|pager) has "(.+)" in it$"#)]
fn none_has(world: &mut World, name: String, text: String) {
    for one in all(world, &name) {
        let whole = format!("{:?} {}", one.headers, one.text);
        assert!(!whole.contains(&text), "it is {whole}");
    }
}

#[then(regex = "^every text in the (chat|pager)'s last notification fits a Slack block$")]
fn fits_slack(world: &mut World, name: String) {
    let last = all(world, &name).pop().unwrap();
    let blocks = last.json["blocks"].as_array().expect("blocks");
    let inner = |block: &Value| block["elements"].as_array().cloned();
    for text in blocks.iter().flat_map(|one| inner(one).unwrap_or(vec![one["text"].clone()])) {
        assert!((1..=3000).contains(&text["text"].as_str().unwrap().chars().count()), "{text}");
    }
}

#[then(
    regex = "^the (chat|pager)'s (links are|address is) in no answer, log, trace or stored byte$"
)]
async fn is_nowhere(world: &mut World, name: String, what: String) {
    let last_part = |address: &str| address.rsplit('/').next().unwrap().to_owned();
    let secrets = match what.as_str() {
        "address is" => vec![last_part(PATH)],
        _ => all(world, &name).iter().map(|one| last_part(one.link().expect("a link"))).collect(),
    };
    assert_nowhere(world, &secrets).await;
}

#[when(expr = "{word} sends the depot a refund with a note of {int} ampersands")]
async fn vast_refund(world: &mut World, agent: String, count: usize) {
    let arguments = json!({"amount": 1, "note": "&".repeat(count)}).to_string();
    world
        .send(Request { agent, tool: "depot_refund".into(), arguments, ..Request::default() })
        .await;
}

#[given(expr = "the notifier {word} has failed to deliver")]
async fn has_failed(world: &mut World, name: String) {
    let line = format!("the notifier {name} has not taken");
    let check = async || world.log.text().contains(&line).then_some(()).ok_or(line.clone());
    eventually(check).await;
}
