//! What a run is given, and what it gives back.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Team;
use crate::probe::CONFIGURATION;

/// The probe's two agents and its person, each with the variable that holds its token.
pub const PROBE_TOKENS: [(&str, &str); 3] = [
    ("probe", "LICTOR_PROBE_TOKEN"),
    ("probe-peer", "LICTOR_PROBE_PEER_TOKEN"),
    ("prober", "LICTOR_PROBER_TOKEN"),
];

/// What to run, and against what.
#[derive(Clone, Default)]
pub struct Settings {
    /// The `lictor` binary that scenarios start.
    pub binary: PathBuf,
    /// A team's own features and policy, to run in place of the built-in features.
    pub team: Option<Arc<Team>>,
    /// A running host, to check in place of those that scenarios start.
    pub deployment: Option<Deployment>,
    /// A tag expression, such as `@APR-3 or @budgets`. Without one, every scenario runs.
    pub tags: Option<String>,
    /// Where to write a JUnit report.
    pub junit: Option<PathBuf>,
    /// The directory for `report.html`, `cucumber.json` and `junit.xml`.
    pub report: Option<PathBuf>,
    /// Whether to start no more scenarios once one has failed.
    pub fail_fast: bool,
}

/// A running host, and the means to reach it.
#[derive(Clone)]
pub struct Deployment {
    /// What its routes start with, with no slash at the end.
    pub url: String,
    /// Those of [`PROBE_TOKENS`] that were found, by name.
    pub tokens: HashMap<&'static str, String>,
    /// The PEM text of certificate authorities to trust beyond the system's.
    pub extra_ca: Vec<Vec<u8>>,
}

/// How the scenarios ended. A row of an outline has an id such as `RUL-2.3`, and a team's own
/// scenario is known by its file and line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many passed.
    pub passed: usize,
    /// The ids of those that failed.
    pub failed: Vec<String>,
    /// The ids of those that this machine cannot run. With `CI=true` they fail instead.
    pub skipped: Vec<String>,
    /// How many were selected and not started: unfit for a deployment, or after a failure.
    pub left_out: usize,
}

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AcceptError {
    /// The features are written in a way that could pass without proving anything.
    #[error("the specification is not sound:\n{}", .0.join("\n"))]
    Unsound(Vec<String>),
    /// The tag expression does not parse.
    #[error("{0:?} is not a tag expression; write one such as \"@APR-3 or @budgets\"")]
    Tags(String),
    /// Nothing was selected, or nothing that was selected can run here.
    #[error("no scenario that can run here was selected, so nothing is proved; check the tags")]
    NoScenarios,
    /// The binary, a feature's file or a report's cannot be used.
    #[error("{path} cannot be used: {cause}")]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The deployment cannot be reached, or is in no state to be checked.
    #[error("{0}")]
    Deployment(String),
    /// The probe is not configured, in the deployment or here.
    #[error("{0}\n\n{snippet}", snippet = CONFIGURATION.trim_end())]
    NoProbe(String),
    /// A signal ended the run. The hosts that it had started were stopped.
    #[error("the run was interrupted")]
    Interrupted,
}
