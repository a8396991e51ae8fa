//! `lictor mcp`.

use lictor_host::Server;
use lictor_host::config::Source;

use crate::settings;
use crate::stop::Stop;

pub(super) async fn run(source: Source, agent: String) -> Result<(), Stop> {
    let config = settings::load(&source)?;
    Server::start_piped(source, config, agent).await?.run().await;
    Ok(())
}
