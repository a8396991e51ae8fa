//! `net:connect` as a capability: a connection whose bytes no rule reads.

use std::time::Duration;

use lictor_core::{
    Action, BoxError, Capability, EffectKind, Error, Failure, Refusal, RefusalCode, Secrets,
};
use lictor_layers::parts::Insides;
use lictor_layers::{
    Context, Description, Guardable, Guarded, Kernel, Network, Outcome, Settlement,
};
use lictor_policy::{Caller, Passage};
use serde_json::{Value, json};
use tower::service_fn;

use super::{Channel, Target};
use crate::Client;
use crate::client::Route;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Tunnel {
    client: Client,
    kernel: Kernel,
}

pub(super) struct Connect {
    target: Target,
    caller: Caller,
    /// False while it is in the stack only to be refused.
    is_tunnel: bool,
    route: Option<Route>,
}

impl Connect {
    pub(super) fn to(target: Target, caller: Caller) -> Self {
        Self { target, caller, is_tunnel: false, route: None }
    }
}

impl Tunnel {
    pub(super) fn guard(client: Client, kernel: &Kernel) -> Guarded<Self> {
        let deadline = 4 * client.timeout() + Duration::from_mins(1);
        let tunnel = Self { client, kernel: kernel.clone() };
        let stack = kernel.guard(tunnel.clone()).deadline(deadline);
        stack.service(service_fn(move |connect| tunnel.clone().open(connect)))
    }

    async fn open(self, connect: Connect) -> Result<Channel, Failure> {
        let Connect { target, caller, route, .. } = connect;
        let io = self.client.open_tunnel(&route.ok_or_else(crate::guard::unlocated)?).await?;
        Ok(Channel::tunnel(io, &self.kernel, superseded(self.kernel.clone(), target, caller)))
    }
}

/// Completes once a new HTTP rule stands in the tunnel's way, though its own rule is unchanged.
async fn superseded(kernel: Kernel, target: Target, caller: Caller) -> Refusal {
    let mut judged = None;
    loop {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        let policy = Insides(&kernel).policy();
        let is_new = judged.replace(policy.hash()) != Some(policy.hash());
        if is_new && target.passage(&policy, &caller) != Passage::Tunnel {
            return changed(&target);
        }
    }
}

fn changed(target: &Target) -> Refusal {
    let message = format!("The rules for {target} have changed. Connect again.");
    Refusal::new(RefusalCode::ResourceChanged, message)
}

impl Guardable for Tunnel {
    type Request = Connect;
    type Response = Channel;

    const NAME: &'static str = "tunnel";

    async fn describe(
        &self,
        connect: &mut Connect,
        _: Context<'_>,
    ) -> Result<Description, Refusal> {
        let Connect { target, caller, is_tunnel, .. } = connect;
        let passage = target.passage(&Insides(&self.kernel).policy(), caller);
        *is_tunnel = passage == Passage::Tunnel;
        let needed = match passage {
            Passage::Tunnel => Capability::new(Action::NET_CONNECT, target.to_string()),
            Passage::Closed(needed) => needed,
            Passage::Inspected => return Err(changed(target)),
        };
        // A name is looked up by a name server, which is a way out.
        crate::guard::refuse_token(target.host().as_bytes(), &self.kernel.secrets().scrubber())?;
        let arguments = json!({"host": target.host(), "port": target.port()});
        Ok(Description::new(EffectKind::Irreversible, arguments).needs(needed))
    }

    async fn locate(&self, connect: &mut Connect) -> Result<Network, Refusal> {
        if !connect.is_tunnel {
            return Err(changed(&connect.target));
        }
        let route = self.client.locate_tunnel(&connect.target.to_string()).await?;
        Ok(if connect.route.insert(route).is_private { Network::Private } else { Network::Public })
    }

    /// No secret is added to a tunnel, and nothing in one is read.
    fn scrub(&self, channel: Channel, _: &Secrets) -> Result<Channel, BoxError> {
        Ok(channel)
    }

    async fn settle(&self, channel: Channel, settlement: Settlement) -> Result<Channel, Error> {
        Ok(channel.settled_by(settlement))
    }

    fn store(&self, _: &Channel) -> Outcome {
        Outcome::summary(Value::Null)
    }

    fn restore(&self, _: Value) -> Option<Channel> {
        None
    }
}
