//! The tables that list the journal's records by call, by agent, and by when their payloads may go.
//!
//! Each leaves out the records in `journal_tail`, so every lookup has two parts.

use lictor_core::Timestamp;
use lictor_core::store::StoreError;

use super::columns::Millis;
use super::tables::Sql;
use crate::layout::{ERASE_BYTES, unsettled};

type Result<T> = std::result::Result<T, StoreError>;

/// How many records are listed at a time. The view `journal_tail` has the same number.
const STRIDE: i64 = 256;

const LIST: [&str; 3] = [
    "INSERT OR IGNORE INTO journal_by_call
     SELECT call_id, seq FROM journal WHERE seq > ? AND call_id IS NOT NULL",
    "INSERT OR IGNORE INTO journal_by_agent
     SELECT agent, seq FROM journal WHERE seq > ? AND agent IS NOT NULL",
    // A policy's text belongs to no call, and is kept.
    "INSERT OR IGNORE INTO journal_erasable
     SELECT time, seq FROM journal WHERE seq > ? AND payload IS NOT NULL AND call_id IS NOT NULL",
];

/// The records of the call `?3`.
pub(super) const OF_CALL: &str = "call_id = ?3 AND seq IN (
    SELECT seq FROM journal_by_call WHERE call_id = ?3
    UNION ALL SELECT seq FROM journal_tail WHERE call_id = ?3)";

/// The records of the agent `?2` that come after `?1`: at least the first `?4` of them.
pub(super) const OF_AGENT: &str = "agent = ?2 AND seq IN (
    SELECT * FROM (SELECT seq FROM journal_by_agent WHERE agent = ?2 AND seq > ?1 ORDER BY seq LIMIT ?4)
    UNION ALL SELECT seq FROM journal_tail WHERE agent = ?2)";

/// The records of the agent `?2`: at least those between `?1` and `?4`.
pub(super) const OF_AGENT_BETWEEN: &str = "agent = ?2 AND seq IN (
    SELECT seq FROM journal_by_agent WHERE agent = ?2 AND seq > ?1 AND seq < ?4
    UNION ALL SELECT seq FROM journal_tail WHERE agent = ?2)";

/// The records whose payload may go: those of calls that are settled. `?1` is the time.
const ERASABLE: &str = concat!(
    "SELECT seq, time, octet_length(payload)
     FROM (SELECT seq AS due FROM journal_erasable WHERE time < ?1
           UNION ALL SELECT seq FROM journal_tail) CROSS JOIN journal ON seq = due
     WHERE payload IS NOT NULL AND call_id IS NOT NULL AND time < ?1
       AND NOT EXISTS (SELECT 1 FROM calls WHERE id = call_id AND ",
    unsettled!(),
    ") LIMIT 5000"
);

impl Sql<'_> {
    /// Lists the tail, if the record that has just been appended is the one that ends it.
    pub(super) fn list_up_to(&self, seq: i64) -> Result<()> {
        if seq % STRIDE != 0 {
            return Ok(());
        }
        LIST.iter().try_for_each(|sql| self.run(sql, [seq - STRIDE]).map(drop))
    }

    pub(super) fn has_erasable_payloads(&self, before: Timestamp) -> Result<bool> {
        Ok(self.first(ERASABLE, [Millis(before)], |_| Ok(()))?.is_some())
    }

    /// Erases some, and gives how many.
    pub(super) fn erase_payloads(&self, before: Timestamp) -> Result<u32> {
        let due: Vec<(i64, i64, i64)> =
            self.all(ERASABLE, [Millis(before)], |row| row.try_into())?;
        let (mut count, mut bytes) = (0, 0);
        for (seq, time, size) in due {
            self.run("UPDATE journal SET payload = NULL WHERE seq = ?", [seq])?;
            self.run("DELETE FROM journal_erasable WHERE time = ? AND seq = ?", [time, seq])?;
            (count, bytes) = (count + 1, bytes + size);
            if bytes > ERASE_BYTES {
                break;
            }
        }
        Ok(count)
    }
}
