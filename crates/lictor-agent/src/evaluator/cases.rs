//! The evaluator that runs the work on each case, and compares the answers itself.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Scrubber, sabotage};
use lictor_sandbox::{Error, Status};
use serde::Deserialize;

use super::confined::{self, Ran};
use super::reason::{Finding, LONGEST, Reveal, shortened};
use super::snapshot::Snapshot;
use super::{Bench, Verdict, blocking};

const MOST_CASES: usize = 1000;
/// The bytes that a rejection quotes of each part of a case.
const QUOTED: usize = 1 << 10;

/// A command that runs the work, and at least one case that it must answer.
#[derive(Clone, Debug)]
pub struct Cases {
    program: String,
    arguments: Vec<String>,
    cases: Vec<Case>,
    time: Duration,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    input: String,
    output: String,
    #[serde(default)]
    exit_code: u8,
}

impl Cases {
    /// Reads a JSON list of cases, or one case a line. `time` is for each.
    pub fn parse(json: &[u8], run: &[String], time: Duration) -> Result<Self, String> {
        let (program, arguments) = run.split_first().ok_or("no command runs the work")?;
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let cases: Result<Vec<Case>, _> = match json.trim_ascii_start().first() {
            Some(b'[') => serde_json::from_slice(json),
            _ => serde_json::Deserializer::from_slice(json).into_iter().collect(),
        };
        let example = r#"[{"args": ["2"], "input": "3", "output": "5"}]"#;
        let cases = cases.map_err(|error| format!("{error}; write the cases as in {example}"))?;
        if cases.iter().all(|case| case.output.trim().is_empty()) {
            return Err(format!(
                "no case expects any output, so work that does nothing would pass; add one, as in \
                {example}"
            ));
        }
        if cases.len() > MOST_CASES {
            return Err(format!("there are over {MOST_CASES} cases; keep fewer"));
        }
        Ok(Self { program: program.clone(), arguments: arguments.into(), cases, time })
    }

    /// Stops at the first case that fails, so that one rejection gives away one case.
    pub(super) async fn examine(
        &self,
        bench: &Bench,
        snapshot: &Arc<Snapshot>,
        reveal: Reveal,
    ) -> Result<Finding, String> {
        let count = self.cases.len();
        for (index, case) in self.cases.iter().enumerate() {
            let scrubber = bench.kernel.secrets().scrubber();
            let fault = match self.try_case(bench, snapshot, case).await? {
                Ok(ran) => case.fault(&ran, &scrubber),
                Err(unstarted) => Some(unstarted),
            };
            if let Some(fault) = fault.filter(|_| !sabotage::bypassed("evaluator-cases")) {
                let summary = format!("The work failed case {} of {count}.", index + 1);
                let details = format!("{}{fault}", case.quoted(reveal, &scrubber));
                let finding = Finding::new(Verdict::Rejected, summary);
                return Ok(finding.detailed(details, snapshot.has_closed_files()));
            }
        }
        Ok(Finding::new(Verdict::Accepted, format!("The work passed every case: {count} in all.")))
    }

    /// Runs the work in a copy of its own. The inner error is the work's fault, the outer is not.
    async fn try_case(
        &self,
        bench: &Bench,
        snapshot: &Arc<Snapshot>,
        case: &Case,
    ) -> Result<Result<Ran, String>, String> {
        let (original, scratch) = (Arc::clone(snapshot), bench.scratch.clone());
        let copy = blocking(move || original.duplicate(&scratch)).await?;
        let is_the_work = self.program.contains('/') && !self.program.starts_with('/');
        let program = match self.program.contains('/') {
            true => copy.path().join(&self.program),
            false => confined::find(&bench.sandbox, &self.program)
                .ok_or_else(|| confined::not_on_path(&self.program))?,
        };
        let mut spec = confined::spec(&bench.sandbox, program, copy.path(), &[], self.time);
        spec.args = self.arguments.iter().chain(&case.args).map(Into::into).collect();
        let keep = case.output.len() * 2 + LONGEST;
        let ran = confined::run(bench, spec, case.input.as_bytes(), keep).await;
        drop(tokio::task::spawn_blocking(|| drop(copy)).await);
        match ran {
            Ok(ran) => Ok(Ok(ran)),
            Err(Error::Start { source, .. }) if is_the_work => {
                Ok(Err(format!("{} cannot be started: {source}.", self.program)))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}

impl Case {
    fn fault(&self, ran: &Ran, scrubber: &Scrubber) -> Option<String> {
        let is_answer = |printed| lines(printed).eq(lines(self.output.as_bytes()));
        let what = match (confined::interruption(ran.exit), ran.exit.status) {
            (Some(why), _) => why,
            (None, status) if status != Status::Code(self.exit_code.into()) => {
                format!("exited with status {}", status.shell_code())
            }
            _ if ran.stdout.whole().is_some_and(is_answer) => return None,
            _ => "did not print the expected answer".into(),
        };
        Some(match ran.output(scrubber) {
            output if output.is_empty() => format!("It {what}. It printed nothing."),
            output => format!("It {what}. It printed:\n{}", shortened(&output, 4 * QUOTED)),
        })
    }

    fn quoted(&self, reveal: Reveal, scrubber: &Scrubber) -> String {
        let quote = |text: &str| format!("{:?}", shortened(&scrubber.text(text), QUOTED));
        let arguments = Vec::from_iter(self.args.iter().map(|word| quote(word))).join(" ");
        let parts = [
            ("Name", self.name.as_deref().map(quote)),
            ("Arguments", (!self.args.is_empty()).then_some(arguments)),
            ("Input", (!self.input.is_empty()).then(|| quote(&self.input))),
            ("Expected", (reveal == Reveal::Everything).then(|| quote(&self.output))),
        ];
        parts
            .into_iter()
            .filter_map(|(label, text)| Some(format!("{label}: {}\n", text?)))
            .collect()
    }
}

/// White space at the end of a line, or of the whole, makes no difference.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.trim_ascii_end().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end)
}
