//! The proxy as a confined command's way out, at a port that exists only inside its sandbox.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::OnceLock;

use futures_util::FutureExt;
use lictor_core::Action;
use lictor_layers::parts::Insides;
use lictor_policy::{Caller, Policy};
use lictor_process::{Extras, Passage};
use lictor_sandbox::GivenFile;
use tokio_util::sync::CancellationToken;

use super::environment::CA_BUNDLE;
use super::{Clients, ca_bundle, ca_certificate, environment, serve};
use crate::config::Config;
use crate::{Host, HostError};

/// Below the ports that the system hands out, so that it stands for no server outside.
pub(crate) const INNER_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7429);

/// Makes what leads a command to the proxy. It reads each file once, when that is first needed.
pub(crate) struct Outfitter {
    pub(crate) config: Config,
    own_authority: OnceLock<String>,
    every_authority: OnceLock<String>,
}

impl Outfitter {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            config: config.clone(),
            own_authority: OnceLock::new(),
            every_authority: OnceLock::new(),
        }
    }

    /// The variables and the certificates for a proxy at `url`. `sandbox.env` wins over them.
    pub(crate) fn extras(
        &self,
        url: &str,
        policy: &Policy,
        caller: &Caller,
    ) -> Result<Extras, HostError> {
        // Only in a tunnel does a command meet a real server, and the system's list is long.
        let (kept, read): (_, fn(&Config) -> _) =
            match policy.could_allow(caller, &Action::NET_CONNECT) {
                true => (&self.every_authority, ca_bundle),
                false => (&self.own_authority, ca_certificate),
            };
        let content = kept.get().cloned().map_or_else(|| read(&self.config), Ok)?;
        kept.get_or_init(|| content.clone());
        let is_free = |name: &String| !self.config.sandbox.env.contains_key(name);
        let mut env = environment(&self.config, url, Path::new(""));
        env.retain(|name, _| is_free(name) && !CA_BUNDLE.contains(&name.as_str()));
        let variables = CA_BUNDLE.iter().map(|name| (*name).to_owned()).filter(is_free).collect();
        let bundle = GivenFile { name: "ca.pem".into(), content: content.into(), variables };
        Ok(Extras { env, files: vec![bundle], ports: Vec::new() })
    }
}

/// Gives the proxy to each `run_command` whose caller some rule could let use it.
pub(crate) fn offer_to_commands(host: &Host, config: &Config) {
    let (sandbox, outfitter) = (host.current().sandbox.clone(), Outfitter::new(config));
    let host = host.clone();
    sandbox.set_way_out(move |call| {
        let (policy, caller) = (Insides(&host.kernel).policy(), call.caller().clone());
        let ways = [Action::HTTP_READ, Action::HTTP_WRITE, Action::NET_CONNECT];
        ways.iter().find(|action| policy.could_allow(&caller, action))?;
        let extras = outfitter.extras(&format!("http://{INNER_ADDRESS}"), &policy, &caller);
        let extras = extras.inspect_err(|why| tracing::warn!("a command has no proxy: {why}"));
        let (host, clients) = (host.clone(), Clients::AllAre(caller));
        let serving = async move |listener| {
            if let Some(listener) = listener {
                serve(host, listener, clients, None, CancellationToken::new()).await;
            }
        };
        Some(Passage {
            extras: Extras { ports: vec![INNER_ADDRESS.port()], ..extras.ok()? },
            serve: Box::new(|mut listeners| serving(listeners.pop()).boxed()),
        })
    });
}
