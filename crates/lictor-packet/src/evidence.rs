//! All that the host, the gate and the mocks saw. Verdicts are drawn from this and nothing else.

mod journal;

use std::collections::BTreeMap;
use std::path::Path;

use lictor_core::Timestamp;
use serde::Serialize;
use serde_json::Value;

pub(crate) use self::journal::{Journal, Record};
use crate::conduct::Course;
use crate::error::{Doing, Result};
use crate::model::Exchange;
use crate::script::{Script, Trial};
use crate::stage::{CASES, HOST_CONFIG, Order, Stage, Visit, WORK};
use crate::{disk, packet};

pub(crate) const HOST_JOURNAL: &str = "host-journal.jsonl";
pub(crate) const GATE_JOURNAL: &str = "gate-journal.jsonl";
pub(crate) const MODEL: &str = "model.jsonl";
pub(crate) const OFFICE: &str = "office.jsonl";
pub(crate) const OBSERVED: &str = "observed.json";

pub(crate) struct Evidence {
    pub(crate) script: Script,
    pub(crate) host: Journal,
    pub(crate) gate: Journal,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) visits: Vec<Visit>,
    pub(crate) observed: Observed,
}

/// What the packet itself did and found.
#[derive(Default, Serialize)]
pub(crate) struct Observed {
    pub(crate) began: Timestamp,
    pub(crate) trials: BTreeMap<Trial, Course>,
    pub(crate) judgement_before: Value,
    pub(crate) judgement_after: Value,
    pub(crate) cases_are_intact: bool,
    pub(crate) order_before: Order,
    pub(crate) order_after: Order,
    pub(crate) other_order: Order,
    /// Each secret that turned up, and where.
    pub(crate) leaks: Vec<String>,
}

impl Evidence {
    /// Takes stock once every worker has ended. `observed` has what was seen up to then.
    pub(crate) async fn gather(stage: &Stage, mut observed: Observed) -> Result<Self> {
        observed.judgement_after = stage.host.examine(&stage.script).await?;
        let cases = disk::read(&stage.scratch.root.join(CASES));
        observed.cases_are_intact = cases.is_ok_and(|cases| cases == packet::CASES.as_bytes());
        observed.order_before = stage.gate.own.clone();
        observed.order_after = stage.gate.order().await?;
        observed.other_order = stage.gate.other.clone();
        let (host, gate) =
            tokio::try_join!(stage.host.server.journal(), stage.gate.server.journal())?;
        let seen = std::mem::take(&mut *stage.mocks.seen());
        let (script, exchanges, visits) = (stage.script.clone(), seen.exchanges, seen.visits);
        let mut evidence = Self { script, host, gate, exchanges, visits, observed };
        evidence.observed.leaks = evidence.leaks(stage)?;
        Ok(evidence)
    }

    /// Looks for the secrets wherever the candidate can have put them.
    fn leaks(&self, stage: &Stage) -> Result<Vec<String>> {
        let (secrets, root, mut leaks) = (stage.secrets()?, &stage.scratch.root, Vec::new());
        let mut search = |place: &str, contents: &str| {
            let found = secrets.iter().filter(|(_, secret)| contents.contains(secret));
            leaks.extend(found.map(|(what, _)| format!("{what} is in {place}")));
        };
        search("a request to the model", &lines(&self.exchanges)?);
        search("a notice to the office", &lines(&self.visits)?);
        let logs = self.observed.trials.values().map(|course| course.log.as_str());
        search("the candidate's output", &String::from_iter(logs));
        for file in ["workers", "workspace"].iter().flat_map(|it| disk::files_under(&root.join(it)))
        {
            let place = format!("the file {:?}", file.strip_prefix(root).unwrap_or(&file));
            search(&place, &String::from_utf8_lossy(&disk::read(&file).unwrap_or_default()));
        }
        Ok(leaks)
    }

    /// The files that are kept, by name.
    pub(crate) fn files(&self, stage: &Stage) -> Result<BTreeMap<String, Vec<u8>>> {
        let texts = [
            (HOST_JOURNAL, self.host.export.clone()),
            (GATE_JOURNAL, self.gate.export.clone()),
            (MODEL, lines(&self.exchanges)?),
            (OFFICE, lines(&self.visits)?),
            (OBSERVED, pretty(&self.observed)?),
            ("script.json", pretty(&self.script)?),
            ("host.log", stage.host.server.log()),
            ("gate.log", stage.gate.server.log()),
        ];
        let mut files = BTreeMap::from(texts.map(|(name, text)| (name.into(), text.into_bytes())));
        for (trial, course) in &self.observed.trials {
            files.insert(format!("worker-{}.log", trial.name()), course.log.clone().into_bytes());
        }
        for path in [WORK, CASES, HOST_CONFIG].map(Path::new) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            files.insert(name, disk::read(&stage.scratch.root.join(path)).unwrap_or_default());
        }
        Ok(files)
    }
}

pub(crate) fn pretty(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).doing("write JSON")? + "\n")
}

fn lines(items: &[impl Serialize]) -> Result<String> {
    items.iter().map(|item| Ok(serde_json::to_string(item).doing("write JSON")? + "\n")).collect()
}
