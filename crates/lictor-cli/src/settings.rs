//! Loads the configuration, and on a terminal offers to trust one that was found.

use std::io::{self, IsTerminal};

use lictor_host::config::{self, Config, ConfigError, Source};

use crate::output;
use crate::stop::Stop;

pub(crate) fn load(source: &Source) -> Result<Config, Stop> {
    match Config::load(source) {
        Err(ConfigError::Untrusted(path))
            if io::stdin().is_terminal() && io::stderr().is_terminal() =>
        {
            output::tell(format!(
                "{} is not trusted as it now stands. A configuration can run commands as you.\n\
                 Have you read it, and do you trust it? [y/N]",
                output::visible(&path.to_string_lossy())
            ));
            let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
            if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
                return Err(ConfigError::Untrusted(path).into());
            }
            config::trust(&path)?;
            Ok(Config::load(source)?)
        }
        loaded => Ok(loaded?),
    }
}
