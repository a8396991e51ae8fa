//! A foreign agent's program: confined as its agent, with that agent's routes and the proxy.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use lictor_agent::{Launched, Launcher};
use lictor_core::{Digest, random};
use lictor_layers::parts::Insides;
use lictor_policy::Caller;
use lictor_process::{Extras, Launch, launch};
use lictor_sandbox::{Stdio, Stream};
use tokio::io::AsyncWriteExt;
use tokio_util::sync::CancellationToken;

use crate::config::Program;
use crate::proxy::{self, Clients, INNER_ADDRESS, OwnRoutes};
use crate::{Host, rest};

const TOKEN_PREFIX: &str = "lictor-loop-";
/// The variable for an address, the path in it, and the variable for the token.
const ROUTES: [(&str, &str, &str); 3] = [
    ("LICTOR_URL", "", "LICTOR_TOKEN"),
    ("OPENAI_BASE_URL", "/openai/v1", "OPENAI_API_KEY"),
    ("ANTHROPIC_BASE_URL", "/anthropic", "ANTHROPIC_API_KEY"),
];

/// The tokens of the programs that are running, by their hashes. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Passes(Arc<Mutex<HashMap<Digest, Caller>>>);

/// A token that admits its holder until this is dropped.
struct Pass(Passes, String);

impl Passes {
    pub(crate) fn holder(&self, token: &str) -> Option<Caller> {
        token.starts_with(TOKEN_PREFIX).then(|| self.all().get(&Digest::of(token)).cloned())?
    }

    fn issue(&self, caller: Caller) -> Pass {
        let token = format!("{TOKEN_PREFIX}{}", hex::encode(random::<32>()));
        self.all().insert(Digest::of(&token), caller);
        Pass(self.clone(), token)
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Digest, Caller>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.all().remove(&Digest::of(&self.1));
    }
}

pub(super) struct Confined(pub(super) Host, pub(super) Program);

#[async_trait]
impl Launcher for Confined {
    async fn launch(&self, caller: Caller, key: String, seat: &str, prompt: String) -> Launched {
        let Self(host, program) = self;
        let pass = host.passes.issue(caller.clone());
        host.kernel.secrets().hide_tokens_like(TOKEN_PREFIX, pass.1.len());
        let [stdin, stdout, stderr] = [Stream::Pipe, Stream::Pipe, Stream::Pipe];
        let mut wanted = Launch::new(program.command.clone(), Stdio::Streams { stdin, stdout, stderr });
        wanted.extras = self.extras(&caller, &pass.1, seat)?;
        (wanted.time, wanted.key) = (program.time, Some(key));

        let commands = host.current().sandbox.guard(&host.kernel).bind(caller.clone());
        let mut running = match launch(commands, wanted).await {
            Ok(running) => running,
            Err(error) => return Ok(Err(error)),
        };
        let (input, listener) = (running.stdin.take(), running.listeners.pop());
        let feeding = async {
            if let Some(mut input) = input {
                // A program need not read it.
                drop(input.write_all(prompt.as_bytes()).await);
            }
        };
        let serving = async {
            let Some(listener) = listener else { return };
            let router = std::future::ready(rest::router_for_holder(host.clone(), &pass.1));
            let (own, clients) = (OwnRoutes::at(INNER_ADDRESS, router), Clients::AllAre(caller));
            proxy::serve(host.clone(), listener, clients, Some(own), CancellationToken::new()).await;
        };
        Ok(tokio::select! {
            outcome = running.wait() => outcome,
            _ = futures_util::future::join(feeding, serving) => running.wait().await,
        })
    }
}

impl Confined {
    fn extras(&self, caller: &Caller, token: &str, seat: &str) -> Result<Extras, String> {
        let (policy, url) = (Insides(&self.0.kernel).policy(), format!("http://{INNER_ADDRESS}"));
        let extras = self.0.current().outfitter.extras(&url, &policy, caller);
        let mut extras = extras.map_err(|error| error.to_string())?;
        for (address, path, key) in ROUTES {
            extras.env.insert(address.into(), format!("{url}{path}"));
            extras.env.insert(key.into(), token.into());
        }
        extras.env.insert("LICTOR_SEAT".into(), seat.into());
        Ok(Extras { ports: vec![INNER_ADDRESS.port()], ..extras })
    }
}
