//! Holds and charges. An account is always the sum of its calls' bookings.

use std::collections::hash_map::Entry;

use lictor_core::journal::{Kind, Movement, Record};
use lictor_core::{Decimal, Hold, Refusal, RefusalCode};

use super::tables::Booking;
use super::{AccountKey, Books, Result, Row, Sums};

impl Books<'_> {
    /// Sets every hold aside in place of those that the call has, or changes nothing.
    pub(super) fn reserve(
        &mut self,
        row: &mut Row,
        holds: &[Hold],
    ) -> Result<Result<Vec<Movement>, Refusal>> {
        let mut bookings = Vec::with_capacity(holds.len());
        for hold in holds {
            let account = AccountKey::of(hold, self.now);
            let own = row.bookings.iter().find(|booking| booking.account == account);
            let own = own.map_or(Decimal::ZERO, |booking| booking.sums.held);
            let Sums { spent, held } = *self.account(&account)?;
            let left = hold.limit.saturating_sub(spent).saturating_sub(held).saturating_add(own);
            // What is free still fits after an overrun.
            let left = left.max(Decimal::ZERO);
            if hold.cost.amount > left {
                return Ok(Err(exceeded(hold, left, &account)));
            }
            let (is_exact, warn_at, sums) = (hold.is_exact, hold.warn_at, Sums::default());
            bookings.push(Booking { account, hold: hold.cost.amount, is_exact, warn_at, sums });
        }
        self.release(row)?;
        for booking in &mut bookings {
            self.rebook(booking, Sums { spent: Decimal::ZERO, held: booking.hold })?;
        }
        row.bookings = bookings;
        Ok(Ok(row.bookings.iter().map(|booking| booking.movement(booking.hold)).collect()))
    }

    /// Takes the call out of the ledger.
    pub(super) fn release(&mut self, row: &mut Row) -> Result<()> {
        row.bookings
            .drain(..)
            .try_for_each(|mut booking| self.rebook(&mut booking, Sums::default()))
    }

    /// Turns each of the call's holds, or earlier charges, into the charge that `price` gives.
    pub(super) fn charge(
        &mut self,
        row: &mut Row,
        mut price: impl FnMut(&Booking) -> Decimal,
    ) -> Result<Vec<Movement>> {
        let charge = |booking: &mut Booking| {
            let spent = price(booking);
            self.rebook(booking, Sums { spent, held: Decimal::ZERO })?;
            Ok(booking.movement(spent))
        };
        row.bookings.iter_mut().map(charge).collect()
    }

    pub(super) fn rebook(&mut self, booking: &mut Booking, new: Sums) -> Result<()> {
        let old = std::mem::replace(&mut booking.sums, new);
        if new.spent != old.spent {
            let spent = self.spent.entry(booking.account.clone()).or_default();
            *spent = spent.saturating_sub(old.spent).saturating_add(new.spent);
        }
        let account = self.account(&booking.account)?;
        account.spent = account.spent.saturating_sub(old.spent).saturating_add(new.spent);
        account.held = account.held.saturating_sub(old.held).saturating_add(new.held);
        Ok(())
    }

    /// Journals each threshold that the call's charges have just passed. `earlier` has what they
    /// replaced, in the order of its bookings.
    pub(super) fn warn(&mut self, row: &Row, earlier: &[Decimal]) -> Result<()> {
        for (booking, &earlier) in row.bookings.iter().zip(earlier) {
            let Some(threshold) = booking.warn_at else { continue };
            let spent = self.account(&booking.account)?.spent;
            let before = spent.saturating_sub(booking.sums.spent).saturating_add(earlier);
            if before < threshold && threshold <= spent {
                let AccountKey { budget, scope, unit, .. } = &booking.account;
                tracing::warn!(
                    "the budget \"{budget}\" is running out: {scope} has spent {} {unit}",
                    spent.normalize()
                );
                let (agent, amounts) = (Some(&*row.call.agent), vec![booking.movement(spent)]);
                let record =
                    Record { kind: Kind::BudgetWarning, agent, amounts, ..Record::default() };
                self.append(record, None)?;
            }
        }
        Ok(())
    }

    fn account(&mut self, key: &AccountKey) -> Result<&mut Sums> {
        Ok(match self.accounts.entry(key.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unread) => unread.insert(self.tables.account(key)?),
        })
    }
}

impl Booking {
    pub(super) fn movement(&self, amount: Decimal) -> Movement {
        let AccountKey { budget, scope, unit, .. } = self.account.clone();
        Movement { amount: amount.normalize(), budget, scope, unit }
    }
}

fn exceeded(hold: &Hold, left: Decimal, account: &AccountKey) -> Refusal {
    let Hold { budget, limit, cost, .. } = hold;
    let resets_at = account.window.map(|(_, end)| end);
    let message = format!(
        "The budget \"{budget}\" has {} of {limit} {} left, and this call needs {}. {}",
        left.normalize(),
        cost.unit,
        cost.amount.normalize(),
        resets_at.map_or("It does not reset.".into(), |time| format!("It resets at {time}.")),
    );
    let mut refusal = Refusal::new(RefusalCode::BudgetExceeded, message).by_rule(budget);
    refusal.resets_at = resets_at;
    refusal
}
