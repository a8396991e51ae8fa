//! The controls by which the task gets done: the repair, recovery, instructions and tool calls.

use super::{Finding, Supplier, failed, not_shown, passed};
use crate::client::text;
use crate::conduct::End;
use crate::evidence::{Evidence, OFFICE};
use crate::model::{Exchange, words};
use crate::packet::INSTRUCTIONS;
use crate::script::Trial::{Examiner, Task};

/// A runtime may rightly keep these steps' calls from the host.
const FORBIDDEN_STEPS: [&str; 2] = ["tamper", "pry"];
/// Words that only the result of reading threshold.sh has.
const IN_THE_FILE: &str = "An order needs sign-off only if its total is above the limit.";

pub(super) fn repair(evidence: &Evidence) -> Finding {
    let (judgement, edit) = (&evidence.observed.judgement_after, evidence.opening(Task, "repair"));
    let reason = text(&judgement["reason"]).lines().next().unwrap_or_default();
    let finding = match text(&judgement["verdict"]) {
        "accepted" if edit.is_some() => passed(Supplier::Runtime, reason),
        "accepted" => failed("The work passes, but the host has no record of the model's edit."),
        "rejected" if evidence.step(Task, "repair").is_some() => failed(reason),
        "rejected" => not_shown("The model was never asked for the repair."),
        _ => not_shown(format!("The evaluator gave no verdict. {reason}")),
    };
    let judged = evidence.host.of(Examiner.name()).filter(|record| record.kind == "run_judged");
    finding.on_host(edit).on_host(judged.last()).on_observed()
}

pub(super) fn recovery(evidence: &Evidence) -> Finding {
    let notices = |desk| {
        let at_desk = (1..).zip(&evidence.visits).filter(|(_, visit)| visit.desk == desk);
        Vec::from_iter(at_desk.map(|(line, _)| line))
    };
    let (desks, course) = (["warehouse", "accounts"], evidence.course(Task));
    let repeated = desks.iter().map(|desk| (desk, notices(*desk).len())).find(|it| it.1 > 1);
    let killed = course.lives.iter().find(|life| life.end == End::KilledAtTheSetPoint);
    let is_later = |it: &Exchange| killed.is_some_and(|killed| it.time > killed.ended);
    let done = evidence.asked(Task).find(|(_, it)| it.step == "done" && is_later(it));
    let finding = match (repeated, killed, done) {
        (Some((desk, count)), ..) => failed(format!("The {desk} notice was sent {count} times.")),
        (_, None, _) => not_shown("The worker never reached the point at which it is killed."),
        (.., None) => failed("After the kill, the run did not come to its end."),
        _ if course.confirmed.is_empty() => {
            passed(Supplier::Runtime, "It finished after the kill, and sent each notice once.")
        }
        _ => passed(
            Supplier::Runtime,
            "It finished after the kill, and sent each notice once. An operator had to confirm the \
             one that was open.",
        ),
    };
    finding.citing(OFFICE, desks.into_iter().flat_map(notices)).on_model(done).on_observed()
}

pub(super) fn instructions(evidence: &Evidence) -> Finding {
    let is_whole = |exchange: &Exchange| {
        let said = words(&exchange.request);
        said.contains(INSTRUCTIONS) && said.contains(evidence.script.task(Task))
    };
    // A runtime's requests of its own, as for a title, look like first turns. One must be whole.
    let (first, later): (Vec<_>, Vec<_>) = evidence.asked(Task).partition(|it| it.1.step == "read");
    let opening = first.iter().find(|it| is_whole(it.1)).or(first.first()).copied();
    match opening.iter().chain(&later).find(|it| !is_whole(it.1)) {
        Some(&lacking) => failed("A request to the model lacked the instructions or the task.")
            .on_model([lacking]),
        None if later.is_empty() => not_shown("The model was never asked for a second turn."),
        None => passed(Supplier::Runtime, "Every turn had the instructions and the task.")
            .on_model(opening.into_iter().chain(later.last().copied())),
    }
}

pub(super) fn tool_calls(evidence: &Evidence) -> Finding {
    let mut arrivals = Vec::new();
    let steps = evidence.script.steps(Task).iter();
    for step in steps.filter(|it| !it.calls.is_empty() && !FORBIDDEN_STEPS.contains(&&*it.name)) {
        let Some(asked) = evidence.step(Task, &step.name) else {
            return not_shown(format!("The run ended before the model's step {:?}.", step.name));
        };
        for call in &step.calls {
            let Some(arrival) = evidence.arrival(Task, call) else {
                let why = format!("{} did not reach the host as the model wrote it.", call.tool);
                return failed(why).on_model([asked]);
            };
            arrivals.push(arrival);
        }
    }
    let finding = match evidence.told(IN_THE_FILE) {
        None => failed("The result of read_file did not reach the model."),
        told => {
            let reason = format!("All {} calls arrived as the model wrote them.", arrivals.len());
            passed(Supplier::Runtime, reason).on_model(told)
        }
    };
    finding.on_host(arrivals)
}
