//! The stand-in issuer: its keys, the JWTs that agents present, and the host's own access tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cucumber::{given, then, when};
use http_body_util::BodyExt;
use serde_json::json;

use super::configuration::setup;
use super::secrets::assert_nowhere;
use crate::stage::issuer::{AUDIENCE, DISCOVERY, KEYS, TOKEN};
use crate::stage::mock::Reply;
use crate::stage::patience::{awaiting, eventually};
use crate::world::World;

const CLIENT: &str = "lictor-host";

#[given("the host trusts the issuer")]
fn trusts(world: &mut World) {
    let url = world.identity.issuer().mock.url.clone();
    setup(world).set("issuers.company.issuer", url);
    setup(world).set("issuers.company.audience", AUDIENCE);
}

#[given(regex = "^([a-z]+) has a JWT that (.+)$")]
fn has_a_jwt(world: &mut World, name: String, unusual: String) {
    let token = world.identity.issuer().token(&name, &unusual);
    world.identity.presented.insert(name, token);
}

#[when(regex = "^the issuer (publishes|withdraws) its ([a-z]+) key$")]
fn rotates(world: &mut World, verb: String, key: String) {
    let issuer = world.identity.issuer();
    let keys = &mut issuer.published;
    assert!(if verb == "publishes" { keys.insert(key) } else { keys.remove(&key) });
    issuer.publish();
}

#[when(regex = "^the issuer (is down|is up|sends 2 MiB of keys|goes by another name)$")]
fn fares(world: &mut World, state: String) {
    let issuer = world.identity.issuer();
    let keys = format!("{}{KEYS}", issuer.mock.url);
    match state.as_str() {
        "is up" => issuer.publish(),
        "is down" => [DISCOVERY, KEYS, TOKEN].iter().for_each(|path| {
            issuer.mock.reply(path, Reply::HangUp);
        }),
        "goes by another name" => {
            issuer.answer(DISCOVERY, 200, &json!({"issuer": "another", "jwks_uri": keys}));
        }
        _ => issuer.answer(KEYS, 200, &json!({"keys": [], "padding": "x".repeat(2 << 20)})),
    }
}

#[then(regex = "^the issuer has been asked for (its keys|an access token) ([0-9]+) times?$")]
fn has_been_asked(world: &mut World, what: String, expected: usize) {
    let path = if what == "its keys" { KEYS } else { TOKEN };
    assert_eq!(world.identity.issuer().requests_for(path).len(), expected);
}

#[then(expr = "the issuer has been asked for its keys fewer than {int} times")]
fn has_seldom_been_asked(world: &mut World, most: usize) {
    let asked = world.identity.issuer().requests_for(KEYS).len();
    assert!((1..most).contains(&asked), "it was asked {asked} times");
}

#[when(regex = r#"^([a-z]+)'s JWT comes to be "(.+)"$"#)]
#[then(regex = r#"^([a-z]+)'s JWT comes to be "(.+)"$"#)]
async fn comes_to_be(world: &mut World, name: String, expected: String) {
    let client = world.client(0, &name).await;
    eventually(async || match client.get("/v1/tools").await {
        answer if answer.gist() == expected => Ok(()),
        answer => Err(format!("it still gets {answer}")),
    })
    .await;
}

#[then(expr = "{word}'s JWT is in no answer, log, trace or stored byte")]
async fn jwt_is_nowhere(world: &mut World, name: String) {
    let signature = world.identity.presented[&name].rsplit('.').next().unwrap().to_owned();
    assert_nowhere(world, &[signature]).await;
}

#[when(expr = "{word} holds an MCP stream open with that JWT")]
async fn listens(world: &mut World, name: String) {
    let client = world.client(0, &name).await;
    let client = client.with("accept", Some("application/json, text/event-stream".into()));
    let params = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "listener", "version": "1"},
    });
    let opening = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let session = client.send("POST", "/mcp", opening.to_string()).await.session;
    let client = client.with("mcp-session-id", session);
    world.events = Some(client.open(client.connect().await, "GET", "/mcp", String::new()).await);
}

#[then("the host ends the stream that the JWT opened")]
async fn stream_ends(world: &mut World) {
    let response = &mut world.events.as_mut().expect("no stream is open").response;
    assert_eq!(response.status(), 200);
    awaiting("the stream to end", response.body_mut().collect()).await.unwrap();
}

#[then(regex = "^the host's OAuth metadata for (MCP|all its routes) names the issuer$")]
async fn metadata_names(world: &mut World, what: String) {
    let path = if what == "MCP" { "/mcp" } else { "" };
    let client = world.client(0, "nobody").await;
    let metadata = client.get(&format!("/.well-known/oauth-protected-resource{path}")).await.json;
    assert_eq!(metadata["resource"], format!("http://{}{path}", client.address));
    assert_eq!(metadata["authorization_servers"], json!([world.identity.issuer().mock.url]));
}

#[given(
    expr = "the host gets access tokens for {string} from the issuer, with the secret {string}"
)]
fn gets_tokens(world: &mut World, pattern: String, secret: String) {
    let url = format!("{}{TOKEN}", world.identity.issuer().mock.url);
    let (setup, key) = (setup(world), |name| format!("credentials.shop.secret.oauth.{name}"));
    setup.variables.insert("SHOP_CLIENT_SECRET".into(), secret);
    setup.set(&key("token_url"), url);
    setup.set(&key("client_id"), CLIENT);
    setup.set(&key("client_secret.env"), "SHOP_CLIENT_SECRET");
    setup.set(&key("scopes"), vec!["orders"]);
    setup.set("credentials.shop.for", vec![pattern]);
}

#[given(expr = "the issuer's next access token is {string}, good for {int} second(s)")]
fn next_token(world: &mut World, token: String, seconds: u64) {
    let reply = json!({"access_token": token, "token_type": "Bearer", "expires_in": seconds});
    world.identity.issuer().answer(TOKEN, 200, &reply);
}

#[given(expr = "the issuer turns the host's secret down, saying {string}")]
fn turns_down(world: &mut World, words: String) {
    let reply = json!({"error": "invalid_client", "error_description": words});
    world.identity.issuer().answer(TOKEN, 401, &reply);
}

#[then(expr = "the issuer was shown the secret {string}")]
fn was_shown(world: &mut World, secret: String) {
    let request = world.identity.issuer().requests_for(TOKEN).pop().expect("it was not asked");
    let basic = format!("Basic {}", STANDARD.encode(format!("{CLIENT}:{secret}")));
    assert_eq!(request.headers["authorization"], basic);
    assert_eq!(request.body, "grant_type=client_credentials&scope=orders");
}
