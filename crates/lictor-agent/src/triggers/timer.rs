//! Fires a trigger by its timetable.

use lictor_core::Timestamp;
use lictor_core::store::StoreError;
use serde_json::json;

use super::fire::{Fate, Skip};
use super::{Timetable, Trigger, Triggers};
use crate::runs::RunError;

/// How many commits one call may try, so that one trigger cannot hold up the rest.
const MOST_COMMITS: usize = 128;

impl Triggers {
    /// Gives a schedule that is new, or has changed, its beginning: now. A host does this once for
    /// each configuration, so two that disagree for a while do not keep resetting each other.
    pub async fn introduce(&self, trigger: &Trigger, times: &Timetable) -> Result<(), RunError> {
        let schedule = Some(times.schedule.describe());
        for _ in 0..MOST_COMMITS {
            let mut line = self.line(&trigger.name).await?;
            if line.schedule == schedule {
                return Ok(());
            }
            line.schedule.clone_from(&schedule);
            line.reached = line.reached.max(Some(self.runs.insides().store().now()));
            if self.commit(&line, Vec::new()).await? {
                return Ok(());
            }
        }
        Err(StoreError::new("too many are changing this trigger at once").into())
    }

    /// Deals with the fires that are due, oldest first, once the schedule is
    /// [introduced](Self::introduce). Gives the time of the next one, if there is any.
    pub async fn fire_due(
        &self,
        trigger: &Trigger,
        times: &Timetable,
    ) -> Result<Option<Timestamp>, RunError> {
        let now = self.runs.insides().store().now();
        for _ in 0..MOST_COMMITS {
            let mut line = self.line(&trigger.name).await?;
            let next = line.reached.and_then(|reached| times.schedule.after(reached).next());
            let next = match next.map(|next| next.timestamp()) {
                Some(next) if next <= now => next,
                later => return Ok(later),
            };
            let (fate, edits) = match times.last_given_up(now).filter(|last| *last >= next) {
                Some(last) => {
                    line.reached = Some(last);
                    let stretch = json!({"scheduled_for": next, "through": last});
                    (Fate::Skipped(Skip::Missed), vec![Skip::Missed.record(trigger, stretch)])
                }
                None => {
                    line.reached = Some(next);
                    let task = format!("{}\n\nThis run was scheduled for {next}.", trigger.task);
                    self.fire(trigger, &mut line, task, json!({"scheduled_for": next})).await?
                }
            };
            if self.commit(&line, edits).await?
                && let Fate::Skipped(Skip::CannotStart(why)) = fate
            {
                tracing::warn!("the trigger {} cannot start a run: {why}", trigger.name);
            }
        }
        Ok(Some(now))
    }
}

impl Timetable {
    /// The latest fire that is too late by `now`, and is not among those that are caught up.
    fn last_given_up(&self, now: Timestamp) -> Option<Timestamp> {
        self.schedule.back_from(now.checked_sub(self.late_after).ok()?).nth(self.catch_up)
    }
}
