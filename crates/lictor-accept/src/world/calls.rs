//! Sends an agent's request to whichever kind of host the scenario has, and keeps what it is told.

use std::net::{self, Shutdown};
use std::os::fd::AsFd;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde_json::Value;
use tokio::net::TcpStream;

use super::World;
use crate::stage::answer::Answer;
use crate::stage::client::Client;
use crate::stage::patience::{awaiting, eventually};
use crate::stage::request::{Manner, Request};
use crate::stage::task::Task;

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) agent: String,
}

/// A call whose caller is still waiting for the answer.
pub(crate) struct Line {
    pub(crate) answer: Task<Answer>,
    socket: Option<net::TcpStream>,
}

impl Line {
    /// Returns before the host can have noticed.
    pub(crate) fn cut(self) {
        self.socket.expect("this line is no socket").shutdown(Shutdown::Both).unwrap();
    }

    /// Over a socket, this returns once the host has noticed, which it shows by closing its end.
    pub(crate) async fn hang_up(self) {
        if let Some(socket) = self.socket {
            socket.shutdown(Shutdown::Write).unwrap();
            awaiting("the host to close the connection", self.answer.end()).await;
        }
    }
}

impl World {
    /// `call` is the latest, and `first call` the earliest.
    pub(crate) fn call(&self, which: &str) -> &Call {
        let call = if which == "first call" { self.calls.first() } else { self.calls.last() };
        call.expect("no call has been made")
    }

    pub(crate) async fn send(&mut self, request: Request) {
        self.assert_own_targets(&request.arguments);
        match request.manner {
            Manner::InBackground => self.leave_on_the_line(&request).await,
            Manner::AtOnce(times) => self.send_at_once(&request, times).await,
            _ => {
                let answer = awaiting("an answer", self.sending(&request).await).await;
                self.hear_and_identify(&request.agent, answer).await;
            }
        }
        self.last_request = Some(request);
    }

    /// The host where calls are followed and decided: the first that still runs.
    pub(crate) fn live_host(&self) -> usize {
        self.hosts.iter().position(|host| host.is_running()).unwrap_or_default()
    }

    pub(crate) fn hear(&mut self, agent: &str, answer: Answer) {
        if let Some(id) = answer.call_id().filter(|id| !self.knows(id)) {
            self.calls.push(Call { id: id.into(), agent: agent.into() });
        }
        self.answers.push(answer);
    }

    fn knows(&self, id: &str) -> bool {
        self.calls.iter().any(|call| call.id == id)
    }

    /// Arguments that are not JSON name nothing, and the host turns them away unread.
    pub(crate) fn assert_own_targets(&self, arguments: &str) {
        let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        arguments["url"].as_str().iter().for_each(|url| self.assert_own_url(url));
        for path in ["path", "from", "to"].into_iter().filter_map(|name| arguments[name].as_str()) {
            self.scratch.path(path);
        }
    }

    async fn sending(&mut self, request: &Request) -> BoxFuture<'static, Answer> {
        if let Some(own) = self.own_host().await {
            return own.send(request);
        }
        if self.mcp_clients.contains_key(&request.agent) {
            return self.mcp(&request.agent).call(request.clone()).boxed();
        }
        let (client, request) = (self.client(request.host, &request.agent).await, request.clone());
        async move { post(client.connect().await, client, request).await }.boxed()
    }

    /// The copies are dealt out among the hosts.
    async fn send_at_once(&mut self, request: &Request, times: usize) {
        let mut sendings = Vec::new();
        for number in 1..=times {
            let host = number % self.hosts.len().max(1);
            sendings.push(self.sending(&Request { host, ..request.numbered(number) }).await);
        }
        self.batch = awaiting("every answer", join_all(sendings)).await;
        self.batch.clone().into_iter().for_each(|answer| self.hear(&request.agent, answer));
    }

    /// Its caller learns nothing yet, so the call's id comes from the journal.
    async fn leave_on_the_line(&mut self, request: &Request) {
        let is_rest = self.embedded.is_none() && !self.mcp_clients.contains_key(&request.agent);
        self.line = Some(if !is_rest {
            Line { answer: Task::spawn(self.sending(request).await), socket: None }
        } else {
            let client = self.client(request.host, &request.agent).await;
            let stream = client.connect().await;
            let socket = Some(stream.as_fd().try_clone_to_owned().unwrap().into());
            Line { answer: Task::spawn(post(stream, client, request.clone())), socket }
        });
        let id = eventually(async || {
            let journal = self.journal().await;
            let mut ids = journal.iter().filter_map(|record| record["call_id"].as_str());
            let new = ids.find(|id| !self.knows(id)).map(str::to_owned);
            new.ok_or("the call never reached the journal".into())
        });
        let id = id.await;
        self.calls.push(Call { id, agent: request.agent.clone() });
    }
}

async fn post(stream: TcpStream, client: Client, request: Request) -> Answer {
    let Request { tool, arguments, key, traceparent, manner, .. } = request;
    let path = match manner.wait() {
        Some(seconds) => format!("/v1/tools/{tool}?wait={seconds}"),
        None => format!("/v1/tools/{tool}"),
    };
    let client = client.with("idempotency-key", key).with("traceparent", traceparent);
    let answer = client.open(stream, "POST", &path, arguments).await.answer().await;
    let mut answer = answer.checked_as_reply();
    // On a busy machine any call may be answered as running, and an agent then follows it.
    while manner == Manner::Ordinary && answer.gist() == "running" {
        answer = client.get(&format!("/v1/calls/{}?wait=5", answer.call_id().unwrap())).await;
    }
    answer
}
