//! The journal of the local store or of a remote host, read a page ahead of whoever takes it.

use lictor_host::Host;
use lictor_host::config::Source;
use lictor_host::evidence::{self, Excerpt, Selection};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::progress::Progress;
use crate::args::Access;
use crate::client::{Client, Purpose};
use crate::stop::Stop;
use crate::{output, settings};

pub(super) enum Journal {
    /// Read directly, since a `Client` would first bring the store up to date, and so write to it.
    Local(Host),
    Remote(Box<Client>),
}

/// Some lines, and how far they bring the reading.
pub(super) struct Batch {
    pub(super) lines: Vec<String>,
    pub(super) done: u64,
    pub(super) total: u64,
}

/// Lines that another thread reads, so that reading and checking use a core each.
pub(super) struct Lines(mpsc::Receiver<Result<Batch, Stop>>);

impl Journal {
    pub(super) async fn open(source: &Source, access: &Access) -> Result<Self, Stop> {
        Ok(match access.url {
            Some(_) => Self::Remote(Client::new(source, access, Purpose::Reading).await?.into()),
            None => Self::Local(Host::administer(&settings::load(source)?, false).await?),
        })
    }

    pub(super) fn read(self, mut selection: Selection) -> Lines {
        let (sender, lines) = Lines::channel();
        let runtime = tokio::runtime::Handle::current();
        tokio::task::spawn_blocking(move || {
            loop {
                let page = runtime.block_on(self.page(&selection));
                let has_more = page.as_ref().is_ok_and(|page| selection.advance(page));
                let batch = page.map(|Excerpt { records, next, end }| Batch {
                    lines: records,
                    done: next.unwrap_or(end),
                    total: end,
                });
                if sender.blocking_send(batch).is_err() || !has_more {
                    return;
                }
            }
        });
        lines
    }

    async fn page(&self, selection: &Selection) -> Result<Excerpt, Stop> {
        match self {
            Self::Local(host) => evidence::excerpt(host, selection).await.map_err(Stop::failed),
            Self::Remote(client) => {
                understood(client.get(&format!("/v1/audit/records?{}", query(selection))).await?)
            }
        }
    }
}

impl Lines {
    pub(super) fn channel() -> (mpsc::Sender<Result<Batch, Stop>>, Self) {
        let (sender, receiver) = mpsc::channel(2);
        (sender, Self(receiver))
    }

    /// Gives `take` each line until it says to stop, and says how many it was given.
    pub(super) async fn each(
        mut self,
        mut progress: Progress,
        mut take: impl FnMut(&str) -> Result<bool, Stop>,
    ) -> Result<u64, Stop> {
        let mut count = 0;
        while let Some(Batch { lines, done, total }) = self.0.recv().await.transpose()? {
            for line in &lines {
                count += 1;
                if !take(line)? {
                    progress.at(count, done, total);
                    return Ok(count);
                }
            }
            progress.at(count, done, total);
        }
        Ok(count)
    }
}

pub(super) fn understood<T: DeserializeOwned>(answer: Value) -> Result<T, Stop> {
    let unfit = |error: serde_json::Error| {
        let why = output::visible(&error.to_string());
        Stop::Failed(format!("the host's answer is not what this version expects: {why}"))
    };
    serde_json::from_value(answer).map_err(unfit)
}

fn query(selection: &Selection) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    for (name, value) in json!(selection).as_object().into_iter().flatten() {
        match value {
            Value::Null => &mut query,
            Value::String(text) => query.append_pair(name, text),
            other => query.append_pair(name, &other.to_string()),
        };
    }
    query.finish()
}
