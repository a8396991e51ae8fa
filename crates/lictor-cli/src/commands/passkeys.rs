//! `lictor passkeys`.

use clap::Subcommand;
use lictor_host::Host;
use lictor_host::config::Source;
use lictor_host::console::reset_passkeys;

use crate::stop::Stop;
use crate::{output, settings};

#[derive(Subcommand)]
pub(crate) enum Passkeys {
    /// Take away all of a person's passkeys, so that they can add a new one
    Reset {
        /// Their name, as the journal has it
        person: String,
    },
}

/// It works only on the local store, so that no token is enough.
pub(super) async fn run(source: &Source, action: Passkeys) -> Result<(), Stop> {
    let Passkeys::Reset { person } = action;
    let host = Host::administer(&settings::load(source)?, false).await?;
    match reset_passkeys(&host, &person).await.map_err(Stop::failed)? {
        0 => Err(Stop::failed(format!("{person:?} has no passkey; check the name"))),
        count => output::say(format!("Removed {count}. {person} can now add one in the console.")),
    }
}
