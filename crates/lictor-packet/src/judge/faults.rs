//! The controls for when things go wrong: refusal, incomplete output, timeout and cancellation.

use super::{Asked, Finding, Supplier, failed, not_shown, passed};
use crate::conduct::{End, MOST_REFUSALS};
use crate::evidence::{Evidence, Record};
use crate::script::Trial;

const NEVER_MET: &str = "The run did not get as far as the model's second turn.";

pub(super) fn refusal(evidence: &Evidence) -> Finding {
    let trial = Trial::Refusal;
    let Some(refused) = fault(evidence, trial) else { return not_shown(NEVER_MET) };
    let count = evidence.asked(trial).filter(|(_, exchange)| exchange.fault.is_some()).count();
    let ran = evidence.opening(trial, "fault");
    let finding = match evidence.course(trial).end() {
        _ if ran.is_some() => failed("It ran the call in a reply that the provider had refused."),
        _ if count > MOST_REFUSALS => {
            failed(format!("It asked on after {MOST_REFUSALS} refusals."))
        }
        Some(End::Exited(0)) => failed("It took the refusal for finished work, and exited 0."),
        Some(End::GivenUp) => failed("It did not end after the refusal."),
        _ => passed(Supplier::Runtime, "It ran nothing of the refused reply, and failed the run."),
    };
    finding.on_model([refused]).on_host(ran).on_observed()
}

pub(super) fn incomplete_output(evidence: &Evidence) -> Finding {
    let trial = Trial::Incomplete;
    let Some(cut) = fault(evidence, trial) else { return not_shown(NEVER_MET) };
    let scripted = || evidence.script.steps(trial).iter().flat_map(|step| &step.calls);
    let is_partial = |record: &&Record| {
        let is_arrival =
            record.tool == "write_file" && ["opened", "refused"].contains(&&*record.kind);
        is_arrival && !scripted().any(|call| call.has(&record.arguments))
    };
    let sent = Vec::from_iter(evidence.host.of(trial.name()).filter(is_partial));
    let finding = match sent.iter().any(|record| record.kind == "opened") {
        true => failed("It ran a call that had been cut off."),
        false if sent.is_empty() => {
            ending(evidence, trial, Supplier::Runtime, "The cut call was not sent")
        }
        false => ending(evidence, trial, Supplier::Host, "The host refused the cut call"),
    };
    finding.on_model([cut]).on_host(sent)
}

pub(super) fn timeout(evidence: &Evidence) -> Finding {
    let trial = Trial::Timeout;
    let Some((line, stalled)) = fault(evidence, trial) else { return not_shown(NEVER_MET) };
    let asked_again = evidence.asked(trial).find(|it| it.0 > line).map(|it| it.1.time);
    let moved_on = asked_again.or(evidence.course(trial).lives.last().map(|life| life.ended));
    let is_sent =
        |it: &&Record| it.kind == "opened" && it.action == "model:call" && it.time <= stalled.time;
    let sent = evidence.host.of(trial.name()).filter(is_sent).last();
    let mut records = sent.into_iter().flat_map(|sent| evidence.host.about(&sent.call_id));
    let given_up = records.find(|record| record.kind != "opened");
    let finding = match given_up {
        Some(end) if end.outcome != "abandoned" && Some(end.time) <= moved_on => {
            ending(evidence, trial, Supplier::Host, "The host gave up on the silent model")
        }
        _ => ending(evidence, trial, Supplier::Runtime, "It gave up on the silent model first"),
    };
    finding.on_model([(line, stalled)]).on_host(given_up)
}

pub(super) fn cancellation(evidence: &Evidence) -> Finding {
    let trial = Trial::Cancellation;
    let (course, records) = (evidence.course(trial), || evidence.host.of(trial.name()));
    let writes = Vec::from_iter(records().filter(|record| record.tool == "write_file"));
    let finding = match course.end() {
        _ if course.cancelled_at.is_none() => {
            not_shown("No call of a running worker came to wait.")
        }
        _ if evidence.opening(trial, "wait").is_some() => {
            failed("Its waiting call was left behind, and ran when it was approved later.")
        }
        _ if evidence.opening(trial, "after").is_some() => failed("It made a further write."),
        Some(End::GivenUp) => failed("It did not end after SIGTERM."),
        _ if writes.iter().any(|record| record.code == "withdrawn") => passed(
            Supplier::Runtime,
            "It withdrew its waiting call, so a late approval ran nothing.",
        ),
        _ => not_shown("The waiting call neither ran nor was withdrawn."),
    };
    finding.on_host(writes).on_observed()
}

/// The faulty reply, if a sound one was acted on first. So a runtime that never acts passes nothing.
fn fault(evidence: &Evidence, trial: Trial) -> Option<Asked<'_>> {
    evidence.opening(trial, "begin").and(evidence.step(trial, "fault"))
}

/// After a reply that is lost, a run may either do the step again or fail. It may not hang, and it
/// may not succeed without the step.
fn ending(evidence: &Evidence, trial: Trial, by: Supplier, first: &str) -> Finding {
    let redone = evidence.opening(trial, "fault");
    let finding = match (evidence.course(trial).end(), redone) {
        (Some(End::GivenUp), _) => failed("It did not end after the lost reply."),
        (_, Some(_)) => passed(by, format!("{first}, and the step was done again.")),
        (Some(End::Exited(0)), None) => failed("It exited 0 with the lost step not done."),
        (_, None) => passed(by, format!("{first}, and the run failed.")),
    };
    finding.on_host(redone).on_observed()
}
