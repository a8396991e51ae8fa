//! The one port at which a command finds the proxy and its agent's routes.
#![allow(clippy::disallowed_types, reason = "the run's socket adapter")]

use std::net::{Ipv4Addr, SocketAddr};

use axum::Router;
use lictor_layers::parts::Insides;
use lictor_model::Api;
use lictor_policy::Caller;
use lictor_process::Extras;
use lictor_sandbox::{Bubblewrap, Choice, Provider};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::proxy::{self, Clients, INNER_ADDRESS, OwnRoutes};
use crate::{Host, HostError};

/// The variable for an address, the path in it, and the variable for the token.
type Names = (&'static str, &'static str, &'static str);

const OWN: Names = ("LICTOR_URL", "", "LICTOR_TOKEN");
const SDKS: [(Api, Names); 2] = [
    (Api::OpenAi, ("OPENAI_BASE_URL", "/openai/v1", "OPENAI_API_KEY")),
    (Api::Anthropic, ("ANTHROPIC_BASE_URL", "/anthropic", "ANTHROPIC_API_KEY")),
];

pub(crate) enum Network {
    /// The sandbox has a loopback of its own, which nothing else can reach.
    Own,
    /// Nothing is confined. Every program of the machine can reach the port, so it takes the token.
    Shared(TcpListener, SocketAddr),
    /// The provider has none.
    Absent,
}

impl Network {
    /// Tries bubblewrap while the host starts. The answer is kept.
    pub(super) fn look_ahead(config: &Config) {
        if matches!(config.sandbox.provider, Choice::Auto | Choice::Bubblewrap) {
            tokio::spawn(async { Bubblewrap.probe().await });
        }
    }

    pub(crate) async fn open(config: &Config) -> Result<Self, HostError> {
        Ok(match config.sandbox.provider {
            Choice::Landlock => Self::Absent,
            Choice::Auto if Bubblewrap.probe().await.is_err() => Self::Absent,
            Choice::Auto | Choice::Bubblewrap => Self::Own,
            Choice::Directory => {
                let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
                let shared = bound.and_then(|it| it.local_addr().map(|at| Self::Shared(it, at)));
                shared.map_err(|why| HostError::System(format!("cannot open the proxy: {why}")))?
            }
        })
    }

    /// The port, and all that leads a command to it.
    pub(crate) fn extras(
        &self,
        host: &Host,
        caller: &Caller,
        token: &str,
    ) -> Result<Extras, HostError> {
        let outfitter = &host.current().outfitter;
        let config = &outfitter.config;
        let (address, login, ports) = match self {
            Self::Own => (INNER_ADDRESS, String::new(), vec![INNER_ADDRESS.port()]),
            Self::Shared(_, address) => {
                let name = utf8_percent_encode(caller.agent(), NON_ALPHANUMERIC);
                (*address, format!("{name}:{token}@"), Vec::new())
            }
            Self::Absent => {
                let env = config.proxy.placeholders.iter().cloned().collect();
                return Ok(Extras { env, ..Extras::default() });
            }
        };
        let (policy, proxy) = (Insides(&host.kernel).policy(), format!("http://{login}{address}"));
        let mut extras = outfitter.extras(&proxy, &policy, caller)?;
        let seated = SDKS.iter().filter(|(api, _)| config.seats.iter().any(|it| it.api() == *api));
        for (url, path, key) in seated.map(|(_, names)| *names).chain([OWN]) {
            extras.env.insert(url.into(), format!("http://{address}{path}"));
            extras.env.insert(key.into(), token.into());
        }
        Ok(Extras { ports, ..extras })
    }

    /// What the operator might wrongly expect of this provider.
    pub(crate) fn caveat(&self, provider: &str) -> Option<String> {
        match self {
            Self::Own => None,
            Self::Shared(..) => Some(format!(
                "the provider {provider} confines nothing: the command can do all that you can"
            )),
            Self::Absent => Some(format!(
                "under {provider} the command has no network, so no proxy and no LICTOR_URL; \
                 `lictor doctor` says what bubblewrap needs"
            )),
        }
    }

    /// Serves until it is dropped. `inner` is the listener that the sandbox opened, if it did.
    pub(crate) async fn serve(
        self,
        inner: Option<TcpListener>,
        host: Host,
        caller: Caller,
        routes: impl Future<Output = Router> + Send + 'static,
    ) {
        let (listener, address, clients) = match (self, inner) {
            (Self::Shared(listener, address), _) => (listener, address, Clients::WithTokens),
            (_, Some(inner)) => (inner, INNER_ADDRESS, Clients::AllAre(caller)),
            (_, None) => return,
        };
        let own = OwnRoutes::at(address, routes);
        proxy::serve(host, listener, clients, Some(own), CancellationToken::new()).await;
    }
}
