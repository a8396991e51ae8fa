//! A sample capability: letters, which cannot be unsent.

use std::sync::{Arc, Mutex};

use lictor_core::{BoxError, Capability, EffectKind, Failure, Refusal};
use lictor_layers::{Context, Description, Guardable, Outcome};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Letter {
    /// Who gets it.
    to: String,
    text: Option<String>,
    pages: Option<u64>,
}

pub(crate) struct Post;

impl Guardable for Post {
    type Request = Letter;
    type Response = Value;
    const NAME: &'static str = "post";

    async fn describe(&self, letter: &mut Letter, _: Context<'_>) -> Result<Description, Refusal> {
        let arguments = json!({"to": letter.to, "text": letter.text, "pages": letter.pages});
        let need = Capability::new("post:send", &letter.to);
        Ok(Description::new(EffectKind::Irreversible, arguments).needs(need))
    }

    fn store(&self, response: &Value) -> Outcome {
        Outcome::new(response.clone())
    }

    fn restore(&self, result: Value) -> Option<Value> {
        Some(result)
    }
}

/// Who has been sent a letter. Each result is the count so far.
#[derive(Default)]
pub(crate) struct Mailbag {
    sent: Mutex<Vec<String>>,
    /// Between the effect and its answer.
    pub(crate) after_sending: Gate,
}

impl Mailbag {
    pub(crate) fn sent(&self) -> Vec<String> {
        self.sent.lock().unwrap().clone()
    }

    pub(crate) async fn send(self: Arc<Self>, letter: Letter) -> Result<Value, BoxError> {
        if letter.to == "friends/moved" {
            return Err(Failure::new("not_found", "Nobody lives there.").into());
        }
        self.sent.lock().unwrap().push(letter.to.clone());
        let count = self.sent().len();
        self.after_sending.pass().await;
        match &*letter.to {
            "friends/lost" => Err("the line went dead".into()),
            "friends/cursed" => panic!("the postman fell over"),
            _ => Ok(count.into()),
        }
    }
}

/// A place at which a test can stop the next call that comes by.
#[derive(Default)]
pub(crate) struct Gate(Mutex<Option<oneshot::Sender<Stopped>>>);

/// The call goes on when this is dropped.
pub(crate) struct Stopped(#[expect(dead_code)] oneshot::Sender<()>);

impl Gate {
    /// Shuts the gate at once, and completes when a call has stopped at it.
    pub(crate) fn stop_next(&self) -> impl Future<Output = Stopped> + use<> {
        let (tell, stopped) = oneshot::channel();
        *self.0.lock().unwrap() = Some(tell);
        async { stopped.await.unwrap() }
    }

    pub(crate) fn pass(&self) -> impl Future<Output = ()> + use<> {
        let (release, released) = oneshot::channel();
        drop(self.0.lock().unwrap().take().map(|tell| tell.send(Stopped(release))));
        async { drop(released.await) }
    }
}
