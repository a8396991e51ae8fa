//! The words for what an agent asks, such as `writes "hello" to "notes.txt", with the key "k1"`.

use serde_json::{Value, json};

/// The tools of a team's own host, which the `lictor` binary does not have.
pub(crate) const ORDER: &str = "order";
pub(crate) const ERRAND: &str = "errand";

#[derive(Clone, Default)]
pub(crate) struct Request {
    pub(crate) agent: String,
    pub(crate) tool: String,
    /// JSON text, and not a value, so that it can be malformed.
    pub(crate) arguments: String,
    pub(crate) key: Option<String>,
    pub(crate) traceparent: Option<String>,
    /// Which of the scenario's hosts it goes to.
    pub(crate) host: usize,
    pub(crate) manner: Manner,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Manner {
    /// Stays until the call is over or parked.
    #[default]
    Ordinary,
    /// Takes `running` for an answer.
    WithoutWaiting,
    /// Asks the host not to answer until the call is over.
    Patient,
    /// Stays on the line while the scenario goes on.
    InBackground,
    /// This many copies together, with `{n}` as each one's number.
    AtOnce(usize),
}

impl Manner {
    /// The seconds that the host is asked to wait, if it is not left to choose.
    pub(crate) fn wait(self) -> Option<u64> {
        match self {
            Self::WithoutWaiting => Some(0),
            Self::Patient | Self::InBackground => Some(60),
            Self::Ordinary | Self::AtOnce(_) => None,
        }
    }
}

impl Request {
    pub(crate) fn parse(agent: &str, phrase: &str) -> Self {
        let mut clauses = clauses(phrase).into_iter();
        let (shape, values) = clauses.next().unwrap();
        let (tool, arguments) = match (shape.as_str(), &values[..]) {
            ("calls _ with _", [tool, arguments]) => (*tool, (*arguments).to_owned()),
            (shape, values) => {
                let (tool, arguments) = call(shape, values);
                (tool, arguments.to_string())
            }
        };
        let request = Self { agent: agent.into(), tool: tool.into(), arguments, ..Self::default() };
        clauses.fold(request, Self::qualified)
    }

    /// The same request, sent in the way that `phrase` adds to it.
    pub(crate) fn again(&self, agent: &str, phrase: &str) -> Self {
        let request = Self { agent: agent.into(), manner: Manner::Ordinary, ..self.clone() };
        clauses(phrase).into_iter().skip(1).fold(request, Self::qualified)
    }

    pub(crate) fn numbered(&self, number: usize) -> Self {
        let arguments = self.arguments.replace("{n}", &number.to_string());
        Self { arguments, manner: Manner::Ordinary, ..self.clone() }
    }

    pub(crate) fn argument(&self, name: &str) -> Option<String> {
        let arguments: Value = serde_json::from_str(&self.arguments).ok()?;
        arguments[name].as_str().map(str::to_owned)
    }

    fn qualified(mut self, (shape, values): (String, Vec<&str>)) -> Self {
        match (shape.as_str(), &values[..]) {
            ("with the key _", [key]) => self.key = Some((*key).to_owned()),
            ("in the trace _", [id]) => {
                self.traceparent = Some(format!("00-{id}-00f067aa0ba902b7-01"));
            }
            ("at the second host", []) => self.host = 1,
            ("without waiting", []) => self.manner = Manner::WithoutWaiting,
            ("prepared to wait", []) => self.manner = Manner::Patient,
            ("and stays on the line", []) => self.manner = Manner::InBackground,
            (shape, _) => {
                let times = shape.strip_suffix(" times at once").and_then(|n| n.parse().ok());
                self.manner =
                    Manner::AtOnce(times.unwrap_or_else(|| panic!("{shape:?}: no such way")));
            }
        }
        self
    }
}

fn call(shape: &str, values: &[&str]) -> (&'static str, Value) {
    match (shape, values) {
        ("reads _", [path]) => ("read_file", json!({"path": path})),
        ("writes _ to _", [text, path]) => ("write_file", json!({"path": path, "content": text})),
        ("replaces _ with _ in _", [old, new, path]) => {
            ("edit_file", json!({"path": path, "old": old, "new": new}))
        }
        ("lists _", [path]) => ("list_dir", json!({"path": path})),
        ("searches for _", [pattern]) => ("search_files", json!({"pattern": pattern})),
        ("moves _ to _", [from, to]) => ("move_file", json!({"from": from, "to": to})),
        ("deletes _", [path]) => ("delete_file", json!({"path": path})),
        ("fetches _", [url]) => ("http_request", json!({"url": url})),
        ("posts _ to _", [body, url]) => {
            let kind = if body.starts_with(['{', '[']) { "application/json" } else { "text/plain" };
            let headers = json!({"content-type": kind});
            (
                "http_request",
                json!({"method": "POST", "url": url, "headers": headers, "body": body}),
            )
        }
        ("asks _", [question]) => ("ask_person", json!({"question": question})),
        ("orders a _", [item]) => (ORDER, json!({"item": item})),
        ("starts the errand", []) => (ERRAND, json!({})),
        _ => panic!("{shape:?}: no such call"),
    }
}

/// Splits at commas. Each clause has `_` for what it quotes, and the quoted texts beside it.
fn clauses(mut phrase: &str) -> Vec<(String, Vec<&str>)> {
    let mut clauses = vec![(String::new(), Vec::new())];
    loop {
        let (shape, values) = clauses.last_mut().unwrap();
        let Some(at) = phrase.find(['"', '\'', ',']) else {
            shape.push_str(phrase);
            return clauses;
        };
        let (mark, rest) = phrase[at..].split_at(1);
        shape.push_str(&phrase[..at]);
        if mark == "," {
            clauses.push(Default::default());
            phrase = rest.trim_start();
        } else {
            let (value, rest) = rest.split_once(mark).expect("a closing quote");
            shape.push('_');
            values.push(value);
            phrase = rest;
        }
    }
}
