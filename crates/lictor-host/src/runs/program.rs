//! A foreign agent's program: confined as its agent, with that agent's routes and the proxy.

use async_trait::async_trait;
use lictor_agent::{Launched, Launcher};
use lictor_policy::Caller;
use lictor_process::{Launch, launch};
use lictor_sandbox::{Stdio, Stream};
use tokio::io::AsyncWriteExt;

use crate::config::Program;
use crate::run::Network;
use crate::{Host, rest};

pub(super) struct Confined {
    pub(super) host: Host,
    pub(super) program: Program,
}

#[async_trait]
impl Launcher for Confined {
    async fn launch(&self, caller: Caller, key: String, seat: &str, prompt: String) -> Launched {
        let (Self { host, program }, current) = (self, self.host.current());
        let config = &current.outfitter.config;
        let pass = host.passes.issue(caller.clone(), host.kernel.secrets());
        let network = Network::open(config).await.map_err(|error| error.to_string())?;
        let extras = network.extras(host, &caller, &pass.token);
        let mut extras = extras.map_err(|error| error.to_string())?;
        extras.env.insert("LICTOR_SEAT".into(), seat.into());
        extras.env.retain(|name, _| !config.sandbox.env.contains_key(name));
        let [stdin, stdout, stderr] = [Stream::Pipe, Stream::Pipe, Stream::Pipe];
        let mut wanted =
            Launch::new(program.command.clone(), Stdio::Streams { stdin, stdout, stderr });
        (wanted.extras, wanted.time) = (extras, program.time);
        (wanted.key, wanted.keeps_output) = (Some(key), true);

        let commands = current.sandbox.guard(&host.kernel).bind(caller.clone());
        let mut running = match launch(commands, wanted).await {
            Ok(running) => running,
            Err(error) => return Ok(Err(error)),
        };
        network.caveat(&running.provider).iter().for_each(|caveat| tracing::warn!("{caveat}"));
        let routes = std::future::ready(rest::router_for_holder(host.clone(), &pass.token));
        let serving = network.serve(running.listeners.pop(), host.clone(), caller, routes);
        let input = running.stdin.take();
        let feeding = async {
            if let Some(mut input) = input {
                // A program need not read it.
                drop(input.write_all(prompt.as_bytes()).await);
            }
        };
        Ok(tokio::select! {
            outcome = running.wait() => outcome,
            _ = futures_util::future::join(feeding, serving) => running.wait().await,
        })
    }
}
