//! An agent's requests at the model door, sent as each API's SDK would send them.

use cucumber::when;
use futures_util::future::join_all;
use http_body_util::BodyExt;
use regex::Regex;
use serde_json::json;

use crate::stage::answer::Answer;
use crate::stage::client::Exchange;
use crate::stage::patience::{awaiting, eventually};
use crate::stage::provider::Dialect;
use crate::stage::task::Task;
use crate::world::{Call, World};

const QUESTION: &str = "Where does Maria Lopez live?";
const HEADERS: [&str; 4] =
    ["anthropic-beta", "anthropic-workspace-id", "openai-organization", "x-api-key"];

#[derive(Clone)]
pub(super) struct Prompt {
    agent: String,
    pub(super) dialect: Dialect,
    path: String,
    body: String,
    headers: Vec<(&'static str, String)>,
}

/// The first group of the first match.
fn found(pattern: &str, manner: &str) -> Option<String> {
    Some(Regex::new(pattern).unwrap().captures(manner)?[1].to_owned())
}

impl Prompt {
    fn new(agent: String, seat: &str, api: &str, manner: &str) -> Self {
        let turns = json!([{"role": "user", "content": QUESTION}]);
        let (dialect, path, field, counting) = match api {
            "Messages" => {
                (Dialect::Messages, "/anthropic/v1/messages", "messages", "/count_tokens")
            }
            "Responses" => (Dialect::Responses, "/openai/v1/responses", "input", "/input_tokens"),
            _ => (Dialect::Chat, "/openai/v1/chat/completions", "messages", ""),
        };
        let option = |words: &str, text| if manner.contains(words) { text } else { "" };
        // Spliced in as text, so that it arrives as the scenario wrote it.
        let added = found(", adding '([^']*)'", manner)
            .map(|fields| format!(",{fields}"))
            .unwrap_or_default();
        let stream = option(", streamed", ",\"stream\":true");
        let body = format!("{{\"model\":{},\"{field}\":{turns}{stream}{added}}}", json!(seat));
        let path = [path, option(", only to count", counting), option(", as a beta", "?beta=true")]
            .concat();
        let header =
            |name| Some((name, found(&format!(", with the header \"{name}: ([^\"]*)\""), manner)?));
        let key = found(", with the key \"([^\"]*)\"", manner).map(|key| ("idempotency-key", key));
        let headers = HEADERS.into_iter().filter_map(header).chain(key).collect();
        Self { agent, dialect, path, body, headers }
    }

    async fn sending(
        &self,
        world: &mut World,
        host: usize,
    ) -> impl Future<Output = Exchange> + use<> {
        let mut client = world.client(host, "nobody").await;
        let token = world.token(&self.agent);
        client.headers.push(match self.dialect {
            Dialect::Messages => ("x-api-key", token),
            _ => ("authorization", format!("Bearer {token}")),
        });
        client.headers.extend(self.headers.clone());
        let Self { path, body, .. } = self.clone();
        async move { client.open(client.connect().await, "POST", &path, body).await }
    }
}

#[when(regex = r#"^([a-z]+) prompts "([^"]+)" through (Chat Completions|Responses|Messages)(.*)$"#)]
async fn prompts(world: &mut World, agent: String, seat: String, api: String, manner: String) {
    let prompt = Prompt::new(agent, &seat, &api, &manner);
    world.models.last_prompt = Some(prompt.clone());
    if let Some(times) = found(", ([0-9]+) times at once", &manner) {
        return at_once(world, &prompt, times.parse().unwrap()).await;
    }
    let sending = prompt.sending(world, 0).await;
    if manner.contains(", and is kept waiting for a person") {
        world.models.waiting = Some(Task::spawn(sending));
        return learn_of_parked_call(world, prompt.agent).await;
    }
    let mut exchange = sending.await;
    let Some(count) = found(", and reads ([0-9]+) events", &manner) else {
        return hear(world, exchange).await;
    };
    note_head(world, &exchange);
    let mut text = String::new();
    while text.matches("\n\n").count() < count.parse().unwrap() {
        let frame = awaiting("the next event", exchange.response.body_mut().frame()).await;
        let data = frame.expect("the stream goes on").unwrap().into_data().unwrap();
        text.push_str(str::from_utf8(&data).unwrap());
    }
    world.models.stream = Some((exchange, text));
}

#[when(expr = "{word} sends the same prompt again")]
async fn prompts_again(world: &mut World, agent: String) {
    let prompt = Prompt { agent, ..world.models.last_prompt.clone().expect("no prompt was sent") };
    let exchange = prompt.sending(world, 0).await.await;
    hear(world, exchange).await;
}

#[when("the client leaves the model's stream")]
fn leaves(world: &mut World) {
    world.models.stream.take().expect("no stream is open");
}

/// Goes on with a stream that was left partway, or a prompt that was kept waiting.
pub(super) async fn hear_the_rest(world: &mut World) {
    if let Some(waiting) = world.models.waiting.take() {
        hear(world, waiting.finish().await).await;
    } else if let Some((exchange, start)) = world.models.stream.take() {
        let mut answer = exchange.answer().await;
        answer.text.insert_str(0, &start);
        world.answers.push(answer);
    }
}

/// Spread over all the hosts.
async fn at_once(world: &mut World, prompt: &Prompt, times: usize) {
    world.host().await;
    let mut sent = Vec::new();
    for place in 0..times {
        let sending = prompt.sending(world, place % world.hosts.len()).await;
        sent.push(Task::spawn(async { sending.await.answer().await }).finish());
    }
    world.batch = join_all(sent).await;
    world.answers.extend(world.batch.iter().map(Answer::clone));
}

async fn learn_of_parked_call(world: &mut World, agent: String) {
    let id = eventually(async || {
        let parked = world.journal().await.into_iter().rfind(|record| record["kind"] == "parked");
        parked
            .and_then(|record| Some(record["call_id"].as_str()?.to_owned()))
            .ok_or("nothing is parked".into())
    });
    let id = id.await;
    world.calls.push(Call { id, agent });
}

async fn hear(world: &mut World, exchange: Exchange) {
    note_head(world, &exchange);
    world.answers.push(exchange.answer().await);
}

fn note_head(world: &mut World, exchange: &Exchange) {
    let headers = exchange.response.headers();
    let id = headers.get("lictor-call-id").map(|id| id.to_str().unwrap().to_owned());
    let agent = world.models.last_prompt.as_ref().expect("no prompt was sent").agent.clone();
    world.calls.extend(id.map(|id| Call { id, agent }));
    world.models.headers = headers.clone();
}
