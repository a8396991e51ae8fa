//! The host of one `lictor agent run`: an instance of its own on the shared store.

use lictor_agent::runs::{Order, Run, RunError, Runs, Started};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::audience::Audience;
use crate::HostError;
use crate::config::{Config, Source};

impl Server {
    /// Starts or resumes the run that `order` names, and follows it until it is over, must be
    /// resumed, or a signal comes. The order is checked before anything is opened.
    pub async fn attend(
        source: Source,
        config: Config,
        order: Order,
        report: impl Fn(String) + Send + Sync + 'static,
    ) -> Result<Run, HostError> {
        config.check_order(&order).map_err(HostError::Unfit)?;
        let server = Self::start_for(Audience::Attendant, source, config).await?;
        let (runs, stop) = (server.host.runs(), CancellationToken::new());
        let following = async {
            let _stopping = stop.drop_guard_ref();
            follow(&runs, Order { attended: true, ..order }, report).await
        };
        let (followed, ()) = tokio::join!(following, server.run_until(stop.clone()));
        followed.map_err(|error| match error {
            RunError::Invalid(why) => HostError::Unfit(why),
            other => HostError::System(other.to_string()),
        })
    }
}

async fn follow(
    runs: &Runs,
    order: Order,
    report: impl Fn(String) + Send + Sync + 'static,
) -> Result<Run, RunError> {
    let Started { run, is_new } = runs.start(order).await?;
    if run.state.is_over() {
        return Ok(run);
    }
    report(format!("{} run {}", if is_new { "started" } else { "resuming" }, run.id));
    if !run.state.is_active() {
        runs.resume(&run.id, None).await?;
    }
    runs.follow(&run.id, report).await
}
