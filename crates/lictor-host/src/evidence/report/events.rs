//! Changes to who may do what, and the other rare records.

use lictor_core::journal::Kind;
use maud::Markup;

use super::record::{Record, field};
use super::table::{Rows, grouped, moment, short, terms};

const HEADINGS: [&str; 6] = ["=Time", "#Seq", "Event", "Agent", "By", "Details"];

/// Each kind has a list of its own, so that thousands of mandates hide no suspension.
#[derive(Debug, Default)]
pub(super) struct Events {
    grants: Rows,
    mandates: Rows,
    suspensions: Rows,
    others: Rows,
    erased: u64,
}

impl Events {
    pub(super) fn add(&mut self, record: &Record<'_>) {
        let (rows, event) = match record.kind {
            Kind::Granted => (&mut self.grants, "granted"),
            Kind::Revoked => (&mut self.grants, "revoked"),
            Kind::MandateIssued => (&mut self.mandates, "issued"),
            Kind::MandateRevoked => (&mut self.mandates, "revoked"),
            Kind::Suspended => (&mut self.suspensions, "suspended"),
            Kind::Reinstated => (&mut self.suspensions, "reinstated"),
            Kind::ConnectorCreated => (&mut self.others, "connector created"),
            Kind::ConnectorRevoked => (&mut self.others, "connector revoked"),
            Kind::PasskeyAdded => (&mut self.others, "passkey added"),
            Kind::PasskeyRemoved => (&mut self.others, "passkey removed"),
            Kind::ErasureOrdered => (&mut self.others, "erasure ordered"),
            Kind::BudgetWarning => (&mut self.others, "budget warning"),
            Kind::NotificationFailed => (&mut self.others, "notification failed"),
            Kind::Erased => return self.erased += u64::from(record.count.unwrap_or(0)),
            _ => return,
        };
        rows.push(|| {
            let how = record.authentication.as_ref().map(|how| format!(" ({})", short(how)));
            let by = field(&record.person) + &how.unwrap_or_default();
            let (time, seq) = (moment(record.time), record.seq.to_string());
            vec![time, seq, event.into(), field(&record.agent), by, details(record)]
        });
    }

    pub(super) fn permissions(&self) -> Markup {
        maud::html! {
            p { "The changes made in the period. One that was made earlier can still be in force." }
            h3 { "Grants" } (self.grants.table(&HEADINGS, "No approval was remembered or revoked."))
            h3 { "Mandates" } (self.mandates.table(&HEADINGS, "No mandate was issued or revoked."))
            h3 { "Suspensions" } (self.suspensions.table(&HEADINGS, "No agent was suspended or reinstated."))
        }
    }

    pub(super) fn others(&self) -> Markup {
        maud::html! {
            (self.others.table(&HEADINGS, "There were none."))
            @if self.erased > 0 { p { "Payloads erased in the period: " (grouped(self.erased)) "." } }
        }
    }
}

fn details(record: &Record<'_>) -> String {
    let payload = record.payload();
    let subject = ["grant", "mandate"].iter().find_map(|name| payload.get(name));
    let skipped =
        ["salt", "id", "agent", "person", "call_id", "rule_hash", "issued_at", "descendants"];
    let amounts = record.amounts.iter().take(1).map(|one| {
        short(&format!("{}: {} has spent {} {}", one.budget, one.scope, one.amount, one.unit))
    });
    let ids = [short(&record.grants.join(", ")), field(&record.mandate), field(&record.code)];
    let parts =
        ids.into_iter().chain(amounts).chain([terms(subject.unwrap_or(&payload), &skipped)]);
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")
}
