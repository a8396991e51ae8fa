//! How an opened call ends, and what it is charged.

use lictor_core::journal::{Kind, Payload, Record};
use lictor_core::store::{Closing, Conflict, Credit, Ending, Resolution};
use lictor_core::{Call, CallState, Cost, Decimal, EffectKind, RefusalCode, Unit};

use super::tables::Booking;
use super::{Books, Result, Row, Sums, about};

/// The failure code of a call that a person or its service found not to have happened.
const DID_NOT_HAPPEN: &str = "did_not_happen";

impl Books<'_> {
    pub(crate) fn close(&mut self, closing: &Closing) -> Result<()> {
        // Only its opener closes a call, and only once. That holds even if the opener was taken for
        // dead meanwhile: it alone knows what happened.
        let was_us = |opener| self.instance == Some(opener) || self.lapsed.contains(&opener);
        let is_ours = |row: &Row| row.instance.is_some_and(was_us);
        let Some(mut row) = self.tables.row(closing.call)?.filter(is_ours) else { return Ok(()) };
        let was_open = row.is_open();
        row.instance = None;
        if closing.ending == Ending::Unknown && !was_open {
            return self.tables.put_row(&row);
        }
        self.end(&mut row, &closing.ending, &closing.costs, &closing.payload)
    }

    pub(super) fn end(
        &mut self,
        row: &mut Row,
        ending: &Ending,
        costs: &[Cost],
        payload: &Payload,
    ) -> Result<()> {
        let (state, outcome, code) = match ending {
            Ending::Completed => (CallState::Completed, Some("completed"), None),
            Ending::Abandoned => (CallState::Completed, Some("abandoned"), None),
            Ending::Failed(code) | Ending::Retryable(code) => {
                (CallState::Failed, Some("failed"), Some(code.as_str()))
            }
            Ending::NotRun => {
                (CallState::Failed, Some("not_run"), Some(RefusalCode::StoreUnavailable.as_str()))
            }
            Ending::Unknown => (CallState::Unknown, None, None),
        };
        let (mut estimate, mut overrun) = (false, false);
        let earlier = Vec::from_iter(row.bookings.iter().map(|booking| booking.sums.spent));
        let amounts = self.charge(row, |booking| {
            let known = known_cost(booking, ending, costs);
            estimate |= known.is_none();
            overrun |= known.is_some_and(|cost| cost > booking.hold);
            known.unwrap_or(booking.hold)
        })?;

        let kind = if state == CallState::Unknown { Kind::Unknown } else { Kind::Closed };
        let record = Record { outcome, code, amounts, estimate, overrun, ..about(kind, &row.call) };
        row.call.outcome_seq = Some(self.append(record, Some(payload))?);
        self.warn(row, &earlier)?;
        let call = &mut row.call;
        call.code = code.map(str::to_owned);
        match ending {
            Ending::NotRun | Ending::Retryable(_) => row.holds_key = false,
            // Only a tool's effect is joined without a key.
            Ending::Unknown if call.tool.is_some() => {
                call.undelivered |= call.effect == EffectKind::Irreversible;
            }
            _ => {}
        }
        self.save(row, state)
    }

    pub(crate) fn resolve(&mut self, resolution: &Resolution) -> Result<Result<Call, Conflict>> {
        let Resolution { call, person, happened, payload } = resolution;
        let Some(mut row) = self.tables.row(*call)? else { return Ok(Err(Conflict::NotFound)) };
        if row.call.state != CallState::Unknown {
            let why =
                format!("the outcome of call {call} is not unknown, so it cannot be resolved");
            return Ok(Err(Conflict::State(why)));
        }
        let (mut amounts, mut state) = (Vec::new(), CallState::Completed);
        if !happened {
            let failed = Ending::Failed(DID_NOT_HAPPEN.into());
            amounts = self.charge(&mut row, |booking| {
                known_cost(booking, &failed, &[]).unwrap_or_default()
            })?;
            (row.holds_key, row.call.undelivered) = (false, false);
            (row.call.code, state) = (Some(DID_NOT_HAPPEN.into()), CallState::Failed);
        }
        let (person, happened) = (person.as_deref(), Some(*happened));
        let record = Record { person, happened, amounts, ..about(Kind::Resolved, &row.call) };
        row.call.outcome_seq = Some(self.append(record, Some(payload))?);
        self.save(&mut row, state)?;
        self.with_outcome(row).map(Ok)
    }

    pub(crate) fn credit(&mut self, credit: &Credit) -> Result<Result<(), Conflict>> {
        let Credit { call, cost: Cost { unit, amount }, payload } = credit;
        let Some(mut row) = self.tables.row(*call)? else { return Ok(Err(Conflict::NotFound)) };
        if !matches!(row.call.state, CallState::Completed | CallState::Failed) {
            return Ok(Err(Conflict::State(format!("call {call} has no final charge to credit"))));
        }
        let mut bookings: Vec<_> =
            row.bookings.iter_mut().filter(|booking| booking.account.unit == *unit).collect();
        if let Some(short) = bookings.iter().find(|booking| booking.sums.spent < *amount) {
            let left = short.sums.spent.normalize();
            return Ok(Err(Conflict::State(format!("only {left} {unit} of its charge is left"))));
        }
        for booking in &mut bookings {
            self.rebook(booking, Sums { spent: booking.sums.spent - amount, ..booking.sums })?;
        }
        let amounts = bookings.iter().map(|booking| booking.movement(*amount)).collect();
        self.append(Record { amounts, ..about(Kind::Credited, &row.call) }, Some(payload))?;
        self.tables.put_row(&row).map(Ok)
    }
}

/// What the call cost in this booking's unit, unless nobody knows.
fn known_cost(booking: &Booking, ending: &Ending, costs: &[Cost]) -> Option<Decimal> {
    let unit = &booking.account.unit;
    match ending {
        Ending::NotRun => Some(Decimal::ZERO),
        // A call that was tried is a call, whatever came of it.
        _ if *unit == Unit::CALLS => Some(booking.hold),
        Ending::Failed(_) | Ending::Retryable(_) => Some(Decimal::ZERO),
        _ if booking.is_exact => (*ending != Ending::Unknown).then_some(booking.hold),
        Ending::Completed | Ending::Abandoned | Ending::Unknown => {
            let reported = costs.iter().filter(|cost| cost.unit == *unit).map(|cost| cost.amount);
            reported.reduce(Decimal::saturating_add).filter(|total| *total >= Decimal::ZERO)
        }
    }
}
