//! The sentences that a team may write. `docs/acceptance.md` lists the same, and a test compares them.

use std::sync::LazyLock;

use regex::Regex;

use super::deeds::DEEDS;
use crate::runner::UNDEFINED;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// That the agent gets this decision.
    Gets(&'static str),
    NobodyMay,
    EveryoneMay,
    OnlyOneMay,
    Asks,
    /// That this was the decision.
    Was(&'static str),
    DecidedBy,
    DecidedByNoRule,
    RefusedAs,
    Approvers,
    MayApprove(bool),
    Quorum,
    Claims,
    Facts,
    Malformed,
}

pub(super) const SENTENCES: [(&str, Meaning); 20] = [
    (r#""AGENT" may DEED"#, Meaning::Gets("allow")),
    (r#""AGENT" may not DEED"#, Meaning::Gets("deny")),
    (r#""AGENT" needs approval to DEED"#, Meaning::Gets("ask")),
    ("no agent may DEED", Meaning::NobodyMay),
    ("every agent may DEED", Meaning::EveryoneMay),
    (r#"only "AGENT" may DEED"#, Meaning::OnlyOneMay),
    (r#""AGENT" asks to DEED"#, Meaning::Asks),
    ("it is allowed", Meaning::Was("allow")),
    ("it is refused", Meaning::Was("deny")),
    ("it needs approval", Meaning::Was("ask")),
    (r#"the deciding rule is "RULE""#, Meaning::DecidedBy),
    ("no rule decides it", Meaning::DecidedByNoRule),
    (r#"the refusal is "CODE""#, Meaning::RefusedAs),
    (r#"the approvers are "PEOPLE""#, Meaning::Approvers),
    (r#""PERSON" may approve it"#, Meaning::MayApprove(true)),
    (r#""PERSON" may not approve it"#, Meaning::MayApprove(false)),
    ("the quorum is NUMBER", Meaning::Quorum),
    ("the claims are 'JSON'", Meaning::Claims),
    ("the facts are 'JSON'", Meaning::Facts),
    ("the request is malformed", Meaning::Malformed),
];

/// What may follow any deed.
pub(super) const WITH: &str = " with 'JSON'";

/// A sentence, with its deed if it takes one.
struct Form {
    template: String,
    pattern: Regex,
    meaning: Meaning,
    deed: Option<usize>,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let mut forms = Vec::new();
    for (sentence, meaning) in SENTENCES {
        let deeds = match sentence.contains("DEED") {
            true => Vec::from_iter((0..DEEDS.len()).map(Some)),
            false => vec![None],
        };
        for deed in deeds {
            let template = sentence.replace("DEED", deed.map_or("", |at| DEEDS[at].words));
            forms.push(Form {
                pattern: pattern(&template, deed.is_some()),
                template,
                meaning,
                deed,
            });
        }
    }
    forms
});

/// A resource ends at its first bare quote, so `"a" or "b"` is not taken for one strange name.
fn pattern(template: &str, has_deed: bool) -> Regex {
    static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]{3,}").unwrap());
    let pattern = BLANK.replace_all(template, |blank: &regex::Captures<'_>| match &blank[0] {
        "AGENT" | "PERSON" | "PEOPLE" | "RULE" | "CODE" => r#"(?<name>[^"]+)"#,
        "NUMBER" => "(?<name>[0-9]+)",
        "METHOD" => "(?<method>[A-Z]+)",
        "JSON" => "(?<json>.*)",
        _ => r#"(?<resource>(?:[^"\\]|\\.)+)"#,
    });
    let with = if has_deed { "(?: with '(?<json>.*)')?" } else { "" };
    Regex::new(&format!("^{pattern}{with}$")).unwrap()
}

/// A step, taken apart.
pub(super) struct Sentence<'a> {
    pub(super) meaning: Meaning,
    /// Its place in `DEEDS`.
    pub(super) deed: Option<usize>,
    pub(super) name: &'a str,
    pub(super) method: &'a str,
    pub(super) resource: String,
    pub(super) json: Option<&'a str>,
}

pub(super) fn recognise(text: &str) -> Option<Sentence<'_>> {
    FORMS.iter().find_map(|form| {
        let found = form.pattern.captures(text.trim())?;
        let part = |name| found.name(name).map(|part| part.as_str());
        Some(Sentence {
            meaning: form.meaning,
            deed: form.deed,
            name: part("name").unwrap_or_default(),
            method: part("method").unwrap_or_default(),
            resource: part("resource").unwrap_or_default().replace("\\\"", "\""),
            json: part("json"),
        })
    })
}

pub(super) fn read(text: &str) -> Result<Sentence<'_>, String> {
    recognise(text).ok_or_else(|| format!("{UNDEFINED}; the nearest is: {}", nearest(text)))
}

/// Going by the words outside quotes.
fn nearest(text: &str) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|'\{.*'|'JSON'"#).unwrap());
    let bare = |text: &str| QUOTED.replace_all(text, "\"\"").to_lowercase();
    let text = bare(&format!("{text:.300}"));
    let forms = FORMS.iter().flat_map(|form| {
        [Some(form.template.clone()), form.deed.map(|_| form.template.clone() + WITH)]
    });
    let distance = |template: &String| strsim::damerau_levenshtein(&text, &bare(template));
    forms.flatten().min_by_key(distance).unwrap_or_default()
}

/// Whether a line that Gherkin took for description was meant as a step. Prose may start with
/// "When", so that alone does not make it one.
pub(crate) fn looks_like_a_step(line: &str) -> bool {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)^((given|when|then|and|but|\*) +("|\S+ agent may .*")|\S* *"[^"]+" (may|needs|asks) .*")"#)
            .unwrap()
    });
    let rest = line.split_once(' ').map_or("", |(_, rest)| rest);
    let is_known = || recognise(line).or_else(|| recognise(rest)).is_some();
    let is_heading = line.split(['"', '\'']).next().is_some_and(|start| start.contains(':'));
    !line.starts_with('#') && !is_heading && (STEP.is_match(line) || is_known())
}
