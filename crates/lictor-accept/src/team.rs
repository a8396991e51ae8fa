//! A team's own features, judged by its own policy. Nothing is called: a decision is enough.

mod deeds;
mod hearing;
mod ruling;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub(crate) use self::hearing::Hearing;
pub(crate) use self::vocabulary::looks_like_a_step;
use crate::AcceptError;
use crate::reports::unusable;

const LARGEST_FILE: u64 = 1 << 20;
const DEEPEST_FOLDER: usize = 16;

/// Answers in the form of `lictor explain --json`.
type Explain = dyn Fn(Question) -> Result<Value, String> + Send + Sync;

/// A team's own features, and the policy that they are about.
pub struct Team {
    /// Feature files, and directories to search for them.
    pub features: Vec<PathBuf>,
    /// What to call the configuration.
    pub configuration: String,
    /// The hash by which the journal names the policy.
    pub policy_hash: String,
    /// The agents' names.
    pub agents: Vec<String>,
    /// The people's names.
    pub people: Vec<String>,
    /// Puts a question to the policy.
    pub explain: Box<Explain>,
}

/// One capability that one agent would ask for.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Who would ask.
    pub agent: String,
    /// Such as `fs:read`.
    pub action: &'static str,
    /// As the step has it.
    pub resource: String,
    /// What conditions read as `args`, beyond what the resource implies.
    pub args: Map<String, Value>,
    /// What they read as `facts`.
    pub facts: Map<String, Value>,
    /// What they read as `claims`.
    pub claims: Map<String, Value>,
}

impl Team {
    /// The path and the text of each feature file.
    pub(crate) fn read(&self) -> Result<Vec<(String, String)>, AcceptError> {
        let mut paths = Vec::new();
        for named in &self.features {
            let found = if named.is_dir() { search(named, 0)? } else { vec![named.clone()] };
            if found.is_empty() {
                return Err(unusable(named)(io::Error::other("it holds no .feature file")));
            }
            paths.extend(found);
        }
        paths.sort();
        paths.dedup();
        let read =
            |path: &PathBuf| Ok((path.display().to_string(), text(path).map_err(unusable(path))?));
        paths.iter().map(read).collect()
    }
}

fn search(directory: &Path, depth: usize) -> Result<Vec<PathBuf>, AcceptError> {
    if depth > DEEPEST_FOLDER {
        return Err(unusable(directory)(io::Error::other("it is over 16 folders deep")));
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(directory).map_err(unusable(directory))? {
        let path = entry.map_err(unusable(directory))?.path();
        if path.is_dir() {
            found.extend(search(&path, depth + 1)?);
        } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("feature")) {
            found.push(path);
        }
    }
    Ok(found)
}

fn text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is over 1 MiB; split it"));
    }
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
