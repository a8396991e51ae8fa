//! The links in notifications, used as a browser with no cookies would use them.

use cucumber::{then, when};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::world::World;

/// The path of the link that the chat was sent for this person and this call.
async fn link(world: &mut World, person: &str, which: &str) -> String {
    let id = world.call(which).id.clone();
    let url = eventually(async || {
        let all = world.receivers.notifications("chat");
        let own = all.iter().rfind(|one| one.json["call_id"] == id && one.json["person"] == person);
        own.and_then(|one| one.link()).map(str::to_owned).ok_or("no such link was sent".into())
    })
    .await;
    world.assert_own_url(&url);
    url.parse::<http::Uri>().unwrap().path().to_owned()
}

async fn open(world: &mut World, path: &str) -> Answer {
    world.client(0, "nobody").await.get(path).await
}

async fn post(world: &mut World, path: &str, fields: &[(String, String)]) {
    let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let pairs = fields.iter().map(|(name, value)| format!("{}={}", encoded(name), encoded(value)));
    let (kind, origin) = ("application/x-www-form-urlencoded".to_owned(), world.host().await.url());
    let browser = world.client(0, "nobody").await.with("content-type", Some(kind));
    let browser = browser.with("origin", Some(origin));
    world.answers.push(browser.send("POST", path, Vec::from_iter(pairs).join("&")).await);
}

/// The address and the fields of the page's form that has this button.
fn form(page: &Answer, button: &str) -> (String, Vec<(String, String)>) {
    let attribute = |tag: &str, name: &str| {
        let found = Regex::new(&format!(r#" {name}="([^"]*)""#)).unwrap().captures(tag);
        found.map(|found| found[1].to_owned()).unwrap_or_default()
    };
    let forms = page.text.split("<form").skip(1).filter_map(|rest| rest.split_once("</form>"));
    let form = forms.map(|(form, _)| form).find(|form| form.contains(&format!(">{button}")));
    let form = form.unwrap_or_else(|| panic!("there is no button {button:?} in {page}"));
    let inputs = form.split("<input").skip(1).filter_map(|rest| rest.split_once('>'));
    let fields = inputs.map(|(tag, _)| (attribute(tag, "name"), attribute(tag, "value")));
    (attribute(form, "action"), fields.collect())
}

#[when(regex = "^someone opens the link that was sent to ([a-z]+)$")]
async fn opens(world: &mut World, person: String) {
    let path = link(world, &person, "call").await;
    let page = open(world, &path).await;
    world.answers.push(page);
}

#[when(regex = r#"^someone presses "(.+)" at the link that was sent to ([a-z]+)$"#)]
async fn presses(world: &mut World, button: String, person: String) {
    opens(world, person).await;
    presses_later(world, button).await;
}

#[when(regex = r#"^someone presses "(.+)" on the link's page that is still open$"#)]
async fn presses_later(world: &mut World, button: String) {
    let page = world.answers.iter().rfind(|answer| answer.text.contains("<form"));
    let (path, fields) = form(page.expect("no page is open"), &button);
    post(world, &path, &fields).await;
}

#[when(regex = "^someone approves the call with the link that was sent to ([a-z]+) for the first$")]
async fn transplants(world: &mut World, person: String) {
    let (own, other) =
        (link(world, &person, "call").await, link(world, &person, "first call").await);
    let (_, fields) = form(&open(world, &own).await, "Approve");
    let path = other.replace(&world.call("first call").id, &world.call("call").id);
    post(world, &path, &fields).await;
}

#[when(regex = "^someone approves at the link that was sent to ([a-z]+), claiming to be ([a-z]+)$")]
async fn impersonates(world: &mut World, person: String, claimed: String) {
    opens(world, person).await;
    let (path, mut fields) = form(world.answer(), "Approve");
    fields.push(("person".into(), claimed.clone()));
    post(world, &format!("{path}?person={claimed}"), &fields).await;
}

#[when(regex = r#"^someone replies "(.+)" at the link that was sent to ([a-z]+)$"#)]
async fn replies(world: &mut World, text: String, person: String) {
    let path = link(world, &person, "call").await;
    post(world, &path, &[("answer".into(), text)]).await;
}

#[then("the link's page says that nothing waits there")]
fn is_gone(world: &mut World) {
    let page = world.answer();
    assert!(page.http_status == Some(410) && !page.mentions("<form"), "it is {page}");
}
