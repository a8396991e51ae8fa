//! What a run is given, and what it gives back.

use std::io;
use std::path::PathBuf;

/// What to run, and against what.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The `lictor` binary that scenarios start.
    pub binary: PathBuf,
    /// A tag expression, such as `@APR-3 or @budgets`. Without one, every scenario runs.
    pub tags: Option<String>,
    /// Where to write a JUnit report.
    pub junit: Option<PathBuf>,
    /// Whether to start no more scenarios once one has failed.
    pub fail_fast: bool,
}

/// How the scenarios ended. A row of an outline has an id such as `RUL-2.3`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many passed.
    pub passed: usize,
    /// The ids of those that failed.
    pub failed: Vec<String>,
    /// The ids of those that this machine cannot run. With `CI=true` they fail instead.
    pub skipped: Vec<String>,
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
    /// The binary or the report's file cannot be used.
    #[error("{path} cannot be used: {cause}")]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A signal ended the run. The hosts that it had started were stopped.
    #[error("the run was interrupted")]
    Interrupted,
}
