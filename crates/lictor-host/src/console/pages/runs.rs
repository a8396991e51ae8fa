//! The agent loop's runs, newest first.

pub(in crate::console) mod one;

use lictor_agent::runs::{Run, RunError, RunState, Spend};
use maud::{Markup, html};

use crate::console::gate::{Visit, query};
use crate::console::{Fault, Reply, layout, show};

const PAGE: u32 = 50;
const GIST: usize = 160;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let runs = visit.host.runs().list(visit.field("after").map(Into::into), PAGE).await?;
    let body = html! {
        @if runs.items.is_empty() {
            (layout::empty("There are no runs", html! { "A trigger starts one, and so does " code { "lictor agent run" } "." }))
        } @else {
            ul.rows {
                @for run in &runs.items {
                    li {
                        div.row {
                            div { a href=(visit.site.to(&format!("/runs/{}", run.id))) { (gist(&run.task)) } }
                            (state(run.state))
                        }
                        (particulars(run))
                    }
                }
            }
        }
        @if let Some(next) = &runs.next {
            p.more { a.button href=(visit.site.to(&format!("/runs{}", query(&[("after", next)])))) { "Older runs" } }
        }
    };
    layout::framed(&visit, "Runs", body).await
}

/// The start of its first line.
fn gist(task: &str) -> Markup {
    let line = task.trim().lines().next().unwrap_or_default();
    let shown = &line[..line.floor_char_boundary(GIST)];
    html! { (show::text(shown)) @if shown.len() < line.len() { "…" } }
}

fn particulars(run: &Run) -> Markup {
    html! {
        p.meta {
            span { b { (show::text(&run.agent)) } " on " (show::text(&run.seat)) }
            @if let Some(program) = &run.program { span { "through the program " (show::text(program)) } }
            span { (show::text(&origin(run))) }
            span { (show::time(run.created_at)) }
            span { (show::count(run.turns as usize, "turn")) }
            @if run.cost.model_calls > 0 { span { (cost(&run.cost)) } }
        }
    }
}

fn origin(run: &Run) -> String {
    match run.origin.split_once(':') {
        Some(("person", name)) => format!("started by {name}"),
        Some((kind, name)) => format!("started by {kind} {name}"),
        None => "started at a terminal".into(),
    }
}

fn cost(spend: &Spend) -> String {
    let tokens = format!("{} tokens in, {} out", spend.input_tokens, spend.output_tokens);
    match spend.usd {
        Some(usd) => format!("{} usd ({tokens})", usd.normalize()),
        None => tokens,
    }
}

fn state(state: RunState) -> Markup {
    let (tone, words) = match state {
        RunState::Queued => ("", "Queued"),
        RunState::Running => ("", "Running"),
        RunState::Waiting => ("warn", "Waiting"),
        RunState::Paused => ("warn", "Paused"),
        RunState::Stopped => ("warn", "Stopped"),
        RunState::Unjudged => ("warn", "Unjudged"),
        RunState::Accepted => ("good", "Accepted"),
        RunState::Failed => ("bad", "Failed"),
        RunState::Cancelled => ("bad", "Cancelled"),
    };
    html! { span class={ "pill " (tone) } { (words) } }
}

impl From<RunError> for Fault {
    fn from(error: RunError) -> Self {
        match error {
            RunError::NotFound => Self::not_found(),
            RunError::Invalid(why) | RunError::Conflict(why) => Self::invalid(why),
            RunError::Store(error) => error.into(),
        }
    }
}
