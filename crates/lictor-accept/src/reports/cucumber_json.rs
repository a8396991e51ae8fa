//! The verdicts in Cucumber's JSON format, in the dialect of Cucumber-JVM. A background's steps are
//! given as the first of each scenario.

use std::io;

use cucumber::gherkin::Step;
use serde_json::{Value, json};

use super::{Entry, Record, StepOutcome, Verdict};
use crate::runner::UNDEFINED;

pub(super) fn render(record: &Record) -> io::Result<Vec<u8>> {
    let selected = Vec::from_iter(record.selected());
    let features = selected.chunk_by(|one, next| one.case.path == next.case.path).map(feature);
    let features = record.fault.as_deref().map(no_verdict).into_iter().chain(features);
    Ok(serde_json::to_vec_pretty(&Value::from_iter(features))?)
}

fn feature(entries: &[&Entry]) -> Value {
    let (path, feature) = (&entries[0].case.path, &entries[0].case.feature);
    json!({
        "uri": path,
        "id": path,
        "line": feature.position.line,
        "keyword": feature.keyword,
        "name": feature.name,
        "description": feature.description.as_deref().unwrap_or_default(),
        "elements": Value::from_iter(entries.iter().map(|entry| element(entry))),
    })
}

fn element(entry: &Entry) -> Value {
    let scenario = &entry.case.scenario;
    let steps = scenario.steps.iter().enumerate().map(|(at, one)| step(one, entry.steps.get(at)));
    let tags = scenario.tags.iter().map(|tag| json!({"name": format!("@{tag}")}));
    let mut element = json!({
        "id": entry.case.id,
        "type": "scenario",
        "line": scenario.position.line,
        "keyword": scenario.keyword,
        "name": scenario.name,
        "description": scenario.description.as_deref().unwrap_or_default(),
        "tags": Value::from_iter(tags),
        "steps": Value::from_iter(steps),
    });
    // The format has no result for a scenario, so one that no step accounts for goes in a hook.
    let result = match &entry.verdict {
        Verdict::Failed(why) if entry.steps.iter().all(|step| step.failure.is_none()) => {
            Some(json!({"status": "failed", "error_message": why}))
        }
        _ => entry.excuse().map(|why| json!({"status": "skipped", "error_message": why})),
    };
    if let Some(result) = result {
        element["after"] = json!([{"match": {}, "result": result}]);
    }
    element
}

fn step(step: &Step, outcome: Option<&StepOutcome>) -> Value {
    let mut result = json!({"status": "skipped"});
    if let Some(StepOutcome { took, failure }) = outcome {
        let nanoseconds = u64::try_from(took.as_nanos()).unwrap_or(u64::MAX);
        result = json!({"status": "passed", "duration": nanoseconds});
        if let Some(why) = failure {
            result["status"] =
                json!(if why.starts_with(UNDEFINED) { "undefined" } else { "failed" });
            result["error_message"] = json!(why);
        }
    }
    let line = step.position.line;
    let mut json = json!({
        "keyword": step.keyword, "name": step.value, "line": line, "match": {}, "result": result,
    });
    if let Some(table) = &step.table {
        json["rows"] = table.rows.iter().map(|cells| json!({"cells": cells})).collect();
    }
    if let Some(text) = &step.docstring {
        json["doc_string"] = json!({"line": line + 1, "value": text.trim_matches('\n')});
    }
    json
}

/// A reader would take a file with no failure in it for a pass.
fn no_verdict(fault: &str) -> Value {
    let result = json!({"status": "failed", "error_message": fault});
    let name = "the run reaches a verdict";
    let step = json!({"keyword": "Then ", "name": name, "line": 1, "match": {}, "result": result});
    json!({
        "uri": "lictor-accept", "id": "lictor-accept", "line": 1, "keyword": "Feature",
        "name": "lictor accept", "description": "",
        "elements": [{
            "id": "verdict", "type": "scenario", "line": 1, "keyword": "Scenario",
            "name": "The run reaches a verdict", "description": "", "steps": [step],
        }],
    })
}
