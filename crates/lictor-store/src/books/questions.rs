//! Questions for a person, and their answers.
//!
//! While a call needs input, its outcome is the question. A question that is a call of its own never
//! opens, so it has no instance and outlives any. One that an open call asks ends with that call.

use std::ops::ControlFlow::{Break, Continue};

use lictor_core::journal::{Kind, Payload, Record};
use lictor_core::store::{Admission, Answering, Asker, Asking, Conflict, StoreError};
use lictor_core::{Call, CallState, Refusal, later};
use serde_json::json;

use super::{Books, Result, Row, about};

impl Books<'_> {
    pub(crate) fn ask(&mut self, asking: &Asking) -> Result<Admission> {
        let mut row = match &asking.asker {
            Asker::Itself { subject, most_waiting } => {
                let row = match self.row_for(subject, true)? {
                    Continue(row) => row,
                    Break(admission) => return Ok(admission),
                };
                if let Err(refusal) = self.room_to_wait(&subject.agent, *most_waiting)? {
                    return Ok(Admission::Refused(refusal));
                }
                Row { call: Call { undelivered: true, ..row.call }, ..row }
            }
            Asker::Open(call) => {
                let is_ours = |row: &Row| row.is_open() && row.instance == self.instance;
                let row = self.tables.row(*call)?.filter(is_ours);
                row.ok_or_else(|| StoreError::new("the call that asks is not open here"))?
            }
        };
        let seq = self.append(about(Kind::Asked, &row.call), Some(&asking.payload))?;
        row.request_seq.get_or_insert(seq);
        (row.call.outcome_seq, row.call.expires_at) =
            (Some(seq), Some(later(self.now, asking.expire_after)));
        self.save(&mut row, CallState::NeedsInput)?;
        Ok(Admission::Seen(Box::new(self.with_outcome(row)?)))
    }

    pub(crate) fn answer(&mut self, answering: &Answering) -> Result<Result<(), Conflict>> {
        let Answering { call, round, channel, person, payload } = answering;
        let Some(mut row) = self.current(*call)? else { return Ok(Err(Conflict::NotFound)) };
        if row.call.state != CallState::NeedsInput || row.call.outcome_seq != Some(*round) {
            return Ok(Err(Conflict::State("that question no longer waits for an answer".into())));
        }
        let record = Record {
            channel: Some(*channel),
            person: person.as_deref(),
            verified: Some(person.is_some()),
            ..about(Kind::Answered, &row.call)
        };
        row.call.outcome_seq = Some(self.append(record, Some(payload))?);
        let state = if row.is_open() { CallState::Running } else { CallState::Completed };
        self.save(&mut row, state).map(Ok)
    }

    /// Ends a wait. A call that has opened goes on without its answer, and any other is refused.
    pub(super) fn stop_waiting(&mut self, row: &mut Row, why: &Refusal) -> Result<()> {
        if !row.is_open() {
            return self.turn_down(row, why);
        }
        let record = Record { code: Some(why.code.as_str()), ..about(Kind::Unanswered, &row.call) };
        let payload = Payload::seal(&json!({"message": why.message}));
        row.call.outcome_seq = Some(self.append(record, Some(&payload))?);
        self.save(row, CallState::Running)
    }
}
