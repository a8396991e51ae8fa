//! Seats, the provider behind them, and what agents send to the model door.

mod prompts;
mod provider;
mod replies;

use std::sync::Arc;

use cucumber::gherkin::Step;
use cucumber::given;
use http::HeaderMap;
use serde_json::{Value, json};

use self::prompts::Prompt;
use super::configuration::setup;
use crate::stage::client::Exchange;
use crate::stage::mock::Reply;
use crate::stage::provider::Provider;
use crate::stage::setup::{list, rows};
use crate::stage::task::Task;
use crate::world::World;

/// The provider's key, as the features spell it.
const KEY: &str = "sk-made-up-provider-key";

/// What a scenario has to do with models.
#[derive(Default)]
pub(crate) struct Scene {
    pub(crate) provider: Arc<Provider>,
    last_prompt: Option<Prompt>,
    /// Those of the latest answer.
    headers: HeaderMap,
    /// A stream that its client is partway through, and what it has read.
    stream: Option<(Exchange, String)>,
    /// A prompt that has no answer yet.
    waiting: Option<Task<Exchange>>,
}

/// The columns are a seat's keys. Each seat is at the provider and has its key, unless it says otherwise.
#[given("the seats:")]
async fn seats(world: &mut World, step: &Step) {
    let (provider, mock) = (Arc::clone(&world.models.provider), world.mock("provider"));
    for path in Provider::PATHS {
        mock.reply(path, Reply::Provider(Arc::clone(&provider)));
    }
    let (address, setup) = (mock.url.clone(), setup(world));
    setup.variables.insert("PROVIDER_KEY".into(), KEY.into());
    setup
        .settings
        .insert("credentials.provider.secret".into(), "{ env = \"PROVIDER_KEY\" }".into());
    for mut row in rows(step) {
        let seat = json!(row.remove("name").expect("a seat has a name"));
        let path = if row["api"] == "openai" { "/v1" } else { "" };
        let base_url = row.entry("base_url".into()).or_insert(format!("{address}{path}"));
        world.assert_own_url(&format!("{base_url}/"));
        row.extend([
            ("model".into(), "provider-model".into()),
            ("credential".into(), "provider".into()),
        ]);
        for (key, cell) in row {
            let value = match key.as_str() {
                "allow" => list(&cell).collect(),
                _ if key.ends_with("tokens") => cell.parse::<u64>().expect("a number").into(),
                _ => Value::from(cell),
            };
            world.setup.set(&format!("seats.{seat}.{key}"), value);
        }
    }
}
