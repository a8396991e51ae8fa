//! One run: its task, where it stands, its verdict, its turns and its calls.

use lictor_agent::evaluator::{Judgement, Verdict};
use lictor_agent::runs::{Run, RunDetail, RunState, Turn, WaitReason};
use lictor_agent::scores::{Observation, Score};
use lictor_core::CallId;
use maud::{Markup, html};

use crate::console::gate::Visit;
use crate::console::show::{self, Room};
use crate::console::{Reply, layout};

const TURNS_A_PAGE: usize = 10;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let detail = visit.host.runs().show(visit.param(0)).await?;
    let RunDetail { run, transcript, .. } = &detail;
    let after = visit.field("after").and_then(|after| after.parse().ok()).unwrap_or(0_u32);
    let mut turns = Vec::from_iter(transcript.iter().filter(|turn| turn.number > after));
    let more = turns.get(TURNS_A_PAGE).map(|first_left_out| first_left_out.number - 1);
    turns.truncate(TURNS_A_PAGE);
    let body = html! {
        article.card {
            div.row { h2 { code { (run.id) } } (super::state(run.state)) }
            (super::particulars(run))
            (standing(&visit, run))
            (panel("Task", &run.task))
            @if let Some(answer) = &run.answer { (panel("What the agent says that it did", &show::plain(answer))) }
            @match &run.judgement {
                Some(judgement) => (verdict(run, judgement)),
                None => p.faint { "There is no verdict from the evaluator " b { (show::text(&run.evaluator)) } "." },
            }
        }
        (scores(&detail.scores))
        @for one in turns { (turn(run, one)) }
        @if let Some(after) = more {
            p.more { a.button href=(visit.site.to(&format!("/runs/{}?after={after}", run.id))) { "Later turns" } }
        }
        (calls(&visit, &detail))
    };
    layout::framed(&visit, "Run", body).await
}

/// What it waits for, or why it has stopped.
fn standing(visit: &Visit, run: &Run) -> Markup {
    html! {
        @if run.state == RunState::Queued { p.notice { "It starts when its trigger's earlier runs have ended." } }
        @if let Some(wait) = &run.waiting {
            p.notice.warn {
                @match wait.reason {
                    WaitReason::Approval => "It waits for an approval:",
                    WaitReason::Question => "It waits for an answer:",
                    WaitReason::UnknownOutcome => "It waits for an operator to say whether this happened:",
                    WaitReason::Quota | WaitReason::Transport => (show::text(&wait.message)),
                }
                @for call in &wait.calls { " " (link(visit, *call)) }
            }
        }
        @if let Some(message) = &run.message { p.notice.bad { (show::text(message)) } }
    }
}

fn verdict(run: &Run, judgement: &Judgement) -> Markup {
    let (tone, words) = match judgement.verdict {
        Verdict::Accepted => ("good", "accepted the work"),
        Verdict::Rejected => ("bad", "rejected the work"),
        Verdict::Unjudged => ("warn", "could not judge the work"),
    };
    html! {
        p class={ "notice " (tone) } {
            "The evaluator " b { (show::text(&run.evaluator)) } " " (words) "."
        }
        @if !judgement.reason.is_empty() { (panel("Its reason", &judgement.reason)) }
        @if let Some(snapshot) = judgement.snapshot { p.faint { "Snapshot " code { (snapshot) } } }
    }
}

fn scores(scores: &[Score]) -> Markup {
    let row = |one: &Score| {
        let (grade, reason) = match &one.observation {
            Observation::Score { score, reason } => (score.to_string(), reason),
            Observation::Inconclusive { reason } => ("Inconclusive".to_owned(), reason),
        };
        html! {
            li.row {
                div { p { b { (show::text(&one.scorer)) } } p.faint { (show::text(reason)) } }
                span.pill { (grade) }
            }
        }
    };
    html! {
        @if !scores.is_empty() { h2.section { "Scores" } ul.rows { @for one in scores { (row(one)) } } }
    }
}

fn turn(run: &Run, turn: &Turn) -> Markup {
    html! {
        h2.section { "Turn " (turn.number) }
        article.card {
            @for message in &turn.steering { (panel("A person said", message)) }
            @if let Some(outcome) = turn.model_outcome.as_deref().filter(|outcome| *outcome != "completed") {
                p.notice.warn { "The model's reply was " (outcome) ", so nothing in it ran." }
            }
            @match (&turn.cell, &turn.reply) {
                (Some(cell), Some(reply)) => {
                    (panel("Cell", cell))
                    details { summary { "The model's whole reply" } (panel("Reply", reply)) }
                },
                (_, Some(reply)) if run.program.is_some() => (panel("The program printed", reply)),
                (_, Some(reply)) => (panel("Reply", reply)),
                (_, None) => p.faint { "There is no reply." },
            }
            @if let Some(output) = turn.output.as_ref().filter(|output| !output.is_empty()) { (panel("Output", output)) }
            @if let Some(judgement) = &turn.judgement { (verdict(run, judgement)) }
        }
    }
}

fn calls(visit: &Visit, detail: &RunDetail) -> Markup {
    html! {
        @if !detail.calls.is_empty() {
            h2.section { "Calls" }
            @if detail.calls_truncated { p.faint { "These are the latest. The journal has them all." } }
            ul.rows {
                @for call in &detail.calls {
                    li.row {
                        a href=(visit.site.to(&format!("/calls/{}", call.call_id))) title=(call.call_id) {
                            (show::text(call.tool.as_deref().or(call.action.as_deref()).unwrap_or_default()))
                        }
                        (crate::console::case::state_of(call.status, call.code.as_deref()))
                    }
                }
            }
        }
    }
}

fn link(visit: &Visit, call: CallId) -> Markup {
    html! { a href=(visit.site.to(&format!("/calls/{call}"))) { (call) } }
}

fn panel(caption: &str, text: &str) -> Markup {
    let mut room = Room::PAGE;
    html! { figure { figcaption { (caption) } (room.block(text)) } }
}
