//! The guarded client as a proxy needs it: requests as they come, WebSockets and tunnels.

mod channel;
mod messages;
mod target;
mod tunnel;

use std::time::Duration;

use http::header::{CONNECTION, UPGRADE};
use http::{HeaderValue, Method, Request, Response, Version};
use lictor_core::{CallId, Error, Refusal};
use lictor_layers::parts::Insides;
use lictor_layers::{Guarded, Kernel, Options};
use lictor_policy::{Caller, Passage};

pub use self::channel::Channel;
pub(crate) use self::channel::Switched;
pub use self::target::Target;
use self::tunnel::{Connect, Tunnel};
use crate::{Body, Client, Http, headers};

/// In a request's extensions: it came through a proxy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relayed {
    Request,
    WebSocket,
}

/// Guards all that a proxy's clients ask for. It follows no redirect, and takes no key.
#[derive(Debug)]
pub struct Relay {
    kernel: Kernel,
    requests: Guarded<Http>,
    tunnels: Guarded<Tunnel>,
    approval_wait: Duration,
}

/// The server's answer to a relayed request.
#[derive(Debug)]
pub struct Relaying {
    /// The call, as the journal names it.
    pub call_id: CallId,
    /// The response. The call stays open until its body ends.
    pub response: Response<Body>,
    /// The WebSocket, if the response switches to one.
    pub channel: Option<Channel>,
}

/// What a `CONNECT` leads to.
#[derive(Debug)]
pub enum Connected {
    /// Nothing yet: each request on the connection is to be sent as a call of its own.
    Inspected(Target),
    /// An open tunnel.
    Tunnel(Channel),
}

impl Client {
    /// Guards the client for a proxy, whose calls wait this long for a person.
    #[doc(hidden)]
    pub fn guard_relay(self, kernel: &Kernel, approval_wait: Duration) -> Relay {
        let tunnels = Tunnel::guard(self.clone(), kernel);
        Relay {
            kernel: kernel.clone(),
            requests: self.guard(kernel).guarded,
            tunnels,
            approval_wait,
        }
    }
}

impl Relay {
    /// Sends a request whose URI is absolute.
    pub async fn send(
        &self,
        caller: Caller,
        mut request: Request<Body>,
    ) -> Result<Relaying, Error> {
        let kind = if is_handshake(&request) { Relayed::WebSocket } else { Relayed::Request };
        request.extensions_mut().insert(kind);
        let answer = self.requests.bind(caller).send(request, self.options()).await?;
        let mut response = answer.response;
        let channel = response.extensions_mut().remove().and_then(Switched::take);
        if channel.is_some() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("Upgrade"));
            response.headers_mut().insert(UPGRADE, HeaderValue::from_static("websocket"));
        }
        Ok(Relaying { call_id: answer.call_id, response, channel })
    }

    /// Answers a `CONNECT` to `authority`. Only a permitted tunnel looks anything up.
    pub async fn connect(&self, caller: Caller, authority: &str) -> Result<Connected, Error> {
        let target = match Target::parse(authority) {
            Ok(target) => target,
            Err(refusal) => return Err(self.refuse(caller, refusal).await),
        };
        if target.passage(&Insides(&self.kernel).policy(), &caller) == Passage::Inspected {
            return Ok(Connected::Inspected(target));
        }
        let connect = Connect::to(target, caller.clone());
        let answer = self.tunnels.bind(caller).send(connect, self.options()).await?;
        Ok(Connected::Tunnel(answer.response))
    }

    /// Journals the refusal of something that is not even a request.
    pub async fn refuse(&self, caller: Caller, refusal: Refusal) -> Error {
        Insides(&self.kernel).refuse(caller, refusal).await
    }

    fn options(&self) -> Options {
        Options::new().approval_wait(self.approval_wait)
    }
}

fn is_handshake(request: &Request<Body>) -> bool {
    request.method() == Method::GET
        && request.version() == Version::HTTP_11
        && headers::list(request.headers(), &UPGRADE).iter().any(|name| name == "websocket")
}
