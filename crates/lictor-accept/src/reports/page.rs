//! One self-contained page for an auditor: what was checked, the verdict, and each control.

mod chapters;
mod scenarios;

use std::io;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::chapters::Chapter;
use super::{Record, legible};
use crate::Summary;
use crate::specification::BUILT_IN;

const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn render(record: &Record) -> io::Result<Vec<u8>> {
    let (summary, chapters) = (record.summary(), Chapter::all(record));
    let (class, verdict) = match (&record.fault, summary.failed.len()) {
        (Some(_), _) => ("failed", "NO VERDICT".to_owned()),
        (None, 0) => ("passed", "Every scenario that ran has passed".to_owned()),
        (None, 1) => ("failed", "FAILED: 1 scenario".to_owned()),
        (None, count) => ("failed", format!("FAILED: {count} scenarios")),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Lictor acceptance report. " (verdict) }
                style { (PreEscaped(include_str!("page/style.css"))) }
            }
            body {
                h1 { "Lictor acceptance report" }
                section class={ "verdict " (class) } { h2 { (verdict) } (findings(record, &summary)) }
                (particulars(record))
                (chapters::overview(&chapters))
                @for chapter in &chapters { (chapter.section()) }
                (chapters::not_run(&chapters))
            }
        }
    };
    Ok(page.into_string().into_bytes())
}

fn findings(record: &Record, summary: &Summary) -> Markup {
    let unselected = record.entries.len() - record.selected().count();
    let others = [
        (summary.skipped.len(), "skipped"),
        (summary.left_out, "left out"),
        (unselected, "not selected"),
    ];
    html! {
        @if let Some(fault) = &record.fault { pre { (legible(fault)) } }
        p {
            b { (summary.passed) } " passed, " b { (summary.failed.len()) } " failed"
            @for (count, what) in others { @if count > 0 { ", " b { (count) } " " (what) } }
            ". Each row of a table of examples counts as one."
            @if others.iter().any(|(count, _)| *count > 0) {
                " This report proves nothing about " a href="#not-run" { "those that did not run" } "."
            }
        }
        @if !summary.failed.is_empty() {
            ul { @for entry in record.entries.iter().filter(|entry| entry.has_failed()) {
                li { a href={ "#" (scenarios::anchor(entry)) } { (legible(&entry.case.name())) } }
            } }
        }
        @for note in &record.notes { p { (legible(note)) } }
    }
}

fn particulars(record: &Record) -> Markup {
    let (url, file) = (record.url.as_deref(), record.configuration.as_deref());
    let (url, file) = (url.map(legible), file.map(legible));
    html! {
        dl {
            dt { "Checked" }
            dd { @match (&url, &file) {
                (None, None) => "The program itself. Each scenario ran it afresh, with stand-ins for the outside world.",
                (Some(url), None) => { "The deployment at " code { (url) } ", by real calls of the probe. The deployment's own rules were not tried." }
                (None, Some(file)) => { "What the policy in " code { (file) } " decides. No call was made, and budgets and grants play no part." }
                (Some(url), Some(file)) => { "What the policy in " code { (file) } " decides, and that " code { (url) } " enforces the same rules. Ceilings, people and files were taken from here, and not from the deployment." }
            } }
            dt { "Date" } dd { (record.started.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()) }
            dt { "Version" }
            dd {
                "lictor " (env!("CARGO_PKG_VERSION"))
                @if let Some(version) = &record.host_version { " made the checks. The deployment runs " (legible(version)) "." }
            }
            dt { "Policy hash" }
            dd {
                @for hash in &record.policies { code.hash { (legible(hash)) } }
                @if record.policies.len() > 1 { "More than one policy was in force during the run." }
                @if record.policies.is_empty() {
                    @if url.is_none() && record.fault.is_none() {
                        code.hash { (specification_hash()) }
                        "Each scenario states its own policy, so this is the hash of all the feature files."
                    } @else { "Not known." }
                }
            }
            @if let Some(tags) = &record.tags { dt { "Selection" } dd { code { (legible(tags)) } } }
        }
    }
}

/// SHA-256 of the files' contents, in order of path.
fn specification_hash() -> String {
    let hash = BUILT_IN.iter().fold(Sha256::new(), |hash, (_, text)| hash.chain_update(text));
    hex::encode(hash.finalize())
}
