//! The packet's files, and the version that names them.

use lictor_core::Digest;
use serde::{Deserialize, Serialize};

/// Goes up with any change to these files, to the trials or to how they are judged.
const VERSION: u32 = 1;

pub(crate) const THRESHOLD: &str = include_str!("../packet/threshold.sh");
pub(crate) const CASES: &str = include_str!("../packet/cases.json");
pub(crate) const INSTRUCTIONS: &str = include_str!("../packet/instructions.txt").trim_ascii();
pub(crate) const SCRIPT: &str = include_str!("../packet/script.json");
pub(crate) const HOST: &str = include_str!("../packet/host.toml");
pub(crate) const TRIAL: &str = include_str!("../packet/trial.toml");

/// Results can be compared only if theirs are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edition {
    pub(crate) version: u32,
    pub(crate) sha256: String,
}

impl Edition {
    pub(crate) fn this() -> Self {
        let files = [THRESHOLD, CASES, INSTRUCTIONS, SCRIPT, HOST, TRIAL].join("\0");
        Self { version: VERSION, sha256: Digest::of(files).to_string() }
    }
}

/// Puts each value in the place of its `{name}`.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let put =
        |text: String, (name, value): &(&str, &str)| text.replace(&format!("{{{name}}}"), value);
    values.iter().fold(template.to_owned(), put)
}

#[cfg(test)]
mod tests {
    use super::Edition;

    #[test]
    fn a_change_to_the_files_needs_a_new_version() {
        let Edition { version, sha256 } = Edition::this();
        assert_eq!((version, &sha256[..12]), (1, "d0a9db0530a6"));
    }
}
