//! `lictor accept`.

use lictor_accept::{AcceptError, Settings};

use crate::args::Accept;
use crate::stop::Stop;

#[expect(clippy::disallowed_methods, reason = "the scenarios start this very binary")]
pub(super) async fn run(Accept { tags, junit, fail_fast }: Accept) -> Result<(), Stop> {
    let binary = std::env::current_exe().map_err(Stop::failed)?;
    match lictor_accept::run(Settings { binary, tags, junit, fail_fast }).await {
        Ok(summary) if summary.failed.is_empty() => Ok(()),
        Ok(summary) => {
            Err(Stop::Failed(format!("these scenarios failed: {}", summary.failed.join(", "))))
        }
        Err(error @ AcceptError::Tags(_)) => Err(Stop::usage(error)),
        Err(error) => Err(Stop::failed(error)),
    }
}
