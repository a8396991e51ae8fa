//! The controls that one use of an agent calls for.

use std::collections::BTreeSet;
use std::path::Path;

use figment::providers::{Format, Toml};
use serde::{Deserialize, Serialize};

use crate::control::Control;
use crate::disk;
use crate::error::{PacketError, Result};

const BUILT_IN: [(&str, &str); 2] = [
    ("unattended-writes", include_str!("../profiles/unattended-writes.toml")),
    ("read-only-assistant", include_str!("../profiles/read-only-assistant.toml")),
];

/// A profile of requirements.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub(crate) name: String,
    pub(crate) required: BTreeSet<Control>,
}

impl Profile {
    /// A built-in profile by its name, or else the one in this TOML file.
    pub fn find(given: &str) -> Result<Self> {
        let unfit = |why: String| PacketError::Usage(format!("the profile {given:?} {why}"));
        let text = match BUILT_IN.iter().find(|(name, _)| *name == given) {
            Some((_, text)) => (*text).to_owned(),
            None => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                let fix =
                    |why| unfit(format!("cannot be read: {why}; name {names} or a TOML file"));
                String::from_utf8_lossy(&disk::read(Path::new(given)).map_err(fix)?).into_owned()
            }
        };
        let example = r#"write it as in: name = "ours", and required = ["approval", "recovery"]"#;
        match Toml::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
            Ok(profile) if profile.required.is_empty() => {
                Err(unfit(format!("requires nothing; {example}")))
            }
            Ok(profile) => Ok(profile),
            Err(error) => Err(unfit(format!("has a mistake: {error}{example}"))),
        }
    }
}
