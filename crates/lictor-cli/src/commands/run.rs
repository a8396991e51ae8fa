//! `lictor run`.

use std::time::Duration;

use clap::Args;
use lictor_host::config::Source;
use lictor_host::run::{Order, time_limit};

use crate::settings;
use crate::stop::Stop;

#[derive(Args)]
pub(crate) struct Run {
    /// The agent whose rules confine the command
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// Pass this variable on, or set it. A secret is never passed
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// End the command after this long
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = time_limit)]
    timeout: Duration,
    /// The program and its arguments, after --
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    argv: Vec<String>,
}

pub(super) async fn run(source: Source, command: Run) -> Result<(), Stop> {
    let Run { agent, env, timeout, argv } = command;
    let config = settings::load(&source)?;
    match (Order { agent, argv, env, time: timeout }).carry_out(source, config).await? {
        0 => Ok(()),
        status => Err(Stop::Passed(status)),
    }
}
