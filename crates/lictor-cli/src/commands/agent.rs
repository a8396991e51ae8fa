//! `lictor agent`.

mod args;

use lictor_agent::runs::{self, Run, RunState, Typed};
use lictor_core::random;
use lictor_host::Server;
use lictor_host::config::Source;
use serde_json::{Value, json};

pub(crate) use self::args::Agent;
use self::args::{Named, Order};
use crate::args::{Access, Desk};
use crate::client::{Client, Purpose};
use crate::stop::Stop;
use crate::{output, settings};

pub(super) async fn run(source: Source, desk: Desk<Agent>) -> Result<(), Stop> {
    let Desk { access, action } = desk;
    let directed = |Named { id }, verb| (format!("/v1/runs/{id}/{verb}"), Some(json!({})));
    let (path, body) = match action.unwrap_or(Agent::List { after: None }) {
        Agent::Run(order) => return attend(source, &access, order).await,
        Agent::Start(_) if access.url.is_none() => {
            let fix = "name the serving host with --url, or run it here with `lictor agent run`";
            return Err(Stop::usage(fix));
        }
        Agent::Start(order) => ("/v1/runs".to_owned(), Some(as_json(order))),
        Agent::List { after: None } => ("/v1/runs".to_owned(), None),
        Agent::List { after: Some(id) } => (format!("/v1/runs?after={id}"), None),
        Agent::Show(Named { id }) => (format!("/v1/runs/{id}"), None),
        Agent::Steer { run, message } => {
            (directed(run, "steer").0, Some(json!({"message": message})))
        }
        Agent::Pause(run) => directed(run, "pause"),
        Agent::Resume(run) => directed(run, "resume"),
        Agent::Cancel(run) => directed(run, "cancel"),
    };
    let answer = match body {
        Some(body) => {
            Client::new(&source, &access, Purpose::Deciding).await?.post(&path, &body).await
        }
        None => Client::new(&source, &access, Purpose::Reading).await?.get(&path).await,
    }?;
    match answer["runs"].as_array() {
        _ if access.json => output::json(&answer),
        Some(runs) => list(runs, &answer["next"]),
        None => show(&answer),
    }
}

fn as_json(order: Order) -> Value {
    let Order { agent, seat, evaluator, key, program, schema, corrections, task } = order;
    json!({
        "agent": agent,
        "seat": seat,
        "evaluator": evaluator,
        "key": key,
        "program": program,
        "schema": schema,
        "corrections": corrections,
        "task": task,
    })
}

async fn attend(source: Source, access: &Access, order: Order) -> Result<(), Stop> {
    if access.url.is_some() {
        return Err(Stop::usage("`agent run` runs here; use `agent start` with --url"));
    }
    let Order { agent, seat, evaluator, key, program, schema, corrections, task } = order;
    let (typed, origin) = (schema.map(|schema| Typed::new(schema, corrections)), "command".into());
    let made_up = key.is_none().then(|| format!("{:016x}", u64::from_le_bytes(random())));
    let again = made_up.as_ref().map_or(String::new(), |key| format!(" with --key {key}"));
    let key = key.or(made_up);
    let order =
        runs::Order { agent, seat, evaluator, program, task, key, typed, origin, attended: true };
    let config = settings::load(&source)?;
    config.check_order(&order).map_err(Stop::Usage)?;
    output::tell(format!("If this is interrupted, the same command{again} resumes it."));
    let progress = |line: String| output::tell(output::visible(&line));
    let run = Server::attend(source, config, order, progress).await?;
    match &run.answer {
        _ if access.json => output::json(&run)?,
        Some(Value::String(summary)) => block("", summary)?,
        Some(answer) => output::json(answer)?,
        None => {}
    }
    conclude(&run, &again)
}

fn conclude(run: &Run, again: &str) -> Result<(), Stop> {
    let mut line = format!("run {} is {}", run.id, run.state.as_str());
    if run.state == RunState::Accepted {
        let snapshot = run.judgement.as_ref().and_then(|judgement| judgement.snapshot);
        line.extend(snapshot.map(|hash| format!(", on the snapshot {hash}")));
        output::tell(line);
        return Ok(());
    }
    line.extend(run.code.as_ref().map(|code| format!(" ({code})")));
    line.extend(run.message.as_ref().map(|message| format!(": {message}")));
    if !run.state.is_over() {
        line = format!("{line}\nThe same command{again} resumes it.");
    }
    Err(Stop::Failed(line))
}

fn list(runs: &[Value], next: &Value) -> Result<(), Stop> {
    let fields = ["id", "created_at", "agent", "state", "code", "turns", "task"];
    output::table(runs, &fields, "There are no runs.")?;
    if let Some(next) = next.as_str() {
        output::tell(format!("\nThere are more: add `list --after {next}`."));
    }
    Ok(())
}

fn show(run: &Value) -> Result<(), Stop> {
    output::fields(run, &["id", "state", "code"])?;
    paragraph("message", &run["message"])?;
    paragraph("waiting", &run["waiting"]["message"])?;
    output::fields(run, &["agent", "seat", "evaluator", "program", "origin"])?;
    paragraph("task", &run["task"])?;
    output::fields(&run["judgement"], &["verdict", "snapshot"])?;
    paragraph("reason", &run["judgement"]["reason"])?;
    output::fields(run, &["answer", "turns"])?;
    output::fields(&run["cost"], &["model_calls", "usd"])?;
    let [sent, received] = ["input_tokens", "output_tokens"].map(|name| &run["cost"][name]);
    output::say(format!("{:12} {sent} in, {received} out", "tokens"))?;
    for score in run["scores"].as_array().into_iter().flatten() {
        output::fields(score, &["scorer", "kind", "reason"])?;
        score
            .get("score")
            .map(|number| output::say(format!("{:12} {number}", "score")))
            .transpose()?;
    }
    for turn in run["transcript"].as_array().into_iter().flatten() {
        output::say(format!("\nturn {}", turn["number"]))?;
        output::fields(turn, &["steering"])?;
        block("  | ", turn["cell"].as_str().or(turn["reply"].as_str()).unwrap_or_default())?;
        block("  > ", turn["output"].as_str().unwrap_or_default())?;
        output::fields(&turn["judgement"], &["verdict"])?;
        paragraph("reason", &turn["judgement"]["reason"])?;
    }
    let Some(calls) = run["calls"].as_array() else { return Ok(()) };
    output::say("")?;
    output::table(calls, &["call_id", "tool", "action", "status", "code"], "It has made no calls.")
}

/// A field whose text may have several lines. The mark keeps them from passing for other fields.
fn paragraph(name: &str, text: &Value) -> Result<(), Stop> {
    let Some(text) = text.as_str() else { return Ok(()) };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    output::say(format!("{name:12} {}", output::visible(first)))?;
    block(&format!("{:10} : ", ""), rest)
}

fn block(margin: &str, text: &str) -> Result<(), Stop> {
    text.lines().try_for_each(|line| output::say(format!("{margin}{}", output::visible(line))))
}
