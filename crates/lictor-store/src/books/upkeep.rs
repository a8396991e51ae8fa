//! What time and death do to the books: expiry, unknown outcomes and retention.

use lictor_core::journal::{Kind, Payload, Record};
use lictor_core::store::Ending;
use lictor_core::{CallId, CallState, Refusal, RefusalCode, Timestamp, sabotage};
use serde_json::json;

use super::{Books, Result, Row};

impl Books<'_> {
    pub(crate) fn add_instance(&mut self) -> Result<i64> {
        self.tables.add_instance(self.now)
    }

    pub(crate) fn touch(&mut self) -> Result<()> {
        self.tables.touch(self.now)
    }

    pub(crate) fn sweep(&mut self, dead: &[i64]) -> Result<()> {
        for row in self.tables.overdue(self.now)? {
            self.expire_if_due(row)?;
        }
        for &instance in dead {
            for mut row in self.tables.running_on(instance)? {
                let message = "The host stopped while this call was running.";
                let payload = Payload::seal(&json!({"message": message}));
                self.end(&mut row, &Ending::Unknown, &[], &payload)?;
            }
            self.tables.drop_instance(instance)?;
        }
        Ok(())
    }

    pub(crate) fn erase(&mut self, before: Timestamp) -> Result<u32> {
        self.tables.drop_expired_items(self.now)?;
        let count = self.tables.erase(before)?;
        if count > 0 {
            self.append(
                Record { kind: Kind::Erased, count: Some(count), ..Record::default() },
                None,
            )?;
        }
        Ok(count)
    }

    /// For a restored store: a call that its backup has as approved may have run since.
    pub(crate) fn void_approval(&mut self, id: CallId) -> Result<()> {
        let Some(mut row) = self.tables.row(id)? else { return Ok(()) };
        let message = "The store was restored from a backup, and this call may have run since that \
                       was made. Check before you send it again.";
        self.turn_down(&mut row, &Refusal::new(RefusalCode::ApprovalExpired, message))
    }

    /// Every change looks, so that none depends on a sweep having run in time.
    pub(super) fn expire_if_due(&mut self, mut row: Row) -> Result<Row> {
        let is_question = row.call.state == CallState::NeedsInput;
        let is_due = (is_question || row.call.state.is_waiting()) && !sabotage::bypassed("expiry");
        if let Some(time) = row.call.expires_at.filter(|&time| is_due && time <= self.now) {
            let awaited = if is_question { "answered" } else { "approved and run" };
            let message = format!("It was not {awaited} by {time}, so it has expired.");
            let mut refusal = Refusal::new(RefusalCode::ApprovalExpired, message);
            refusal.rule.clone_from(&row.call.rule);
            self.stop_waiting(&mut row, &refusal)?;
        }
        Ok(row)
    }
}
