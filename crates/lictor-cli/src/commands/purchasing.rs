//! `lictor purchasing`.

use lictor_purchasing::Settings;

use crate::stop::Stop;

pub(super) async fn run(settings: Settings) -> Result<(), Stop> {
    lictor_purchasing::run(settings).await.map_err(|error| match error.is_misconfiguration() {
        true => Stop::usage(error),
        false => Stop::failed(error),
    })
}
