//! The result of one run, as JSON and as text.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use lictor_core::{Digest, Timestamp};
use lictor_host::text::visible;
use serde::{Deserialize, Serialize};

use crate::candidate::Description;
use crate::control::Control;
use crate::disk;
use crate::error::{PacketError, Result};
use crate::evidence::pretty;
use crate::judge::{Finding, Supplier, Verdict};
use crate::packet::Edition;

const RESULT: &str = "result.json";
const EVIDENCE: &str = "evidence";

/// What one candidate showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub(crate) packet: Edition,
    pub(crate) date: Timestamp,
    pub(crate) candidate: Description,
    pub(crate) host: Machine,
    pub(crate) controls: BTreeMap<Control, Finding>,
    /// The SHA-256 of each file that is kept.
    pub(crate) evidence: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub(crate) lictor: String,
    pub(crate) sandbox: String,
}

impl Report {
    /// Whether every control passed.
    pub fn is_clean(&self) -> bool {
        self.count(Verdict::Passed) == Control::ALL.len()
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.controls.values().filter(|finding| finding.verdict == verdict).count()
    }

    /// Writes the evidence, and last the result that vouches for it.
    pub(crate) fn keep(
        &mut self,
        directory: &Path,
        files: &BTreeMap<String, Vec<u8>>,
    ) -> Result<()> {
        for (name, contents) in files {
            disk::write(&directory.join(EVIDENCE).join(name), contents)?;
            self.evidence.insert(name.clone(), Digest::of(contents).to_string());
        }
        disk::write(&directory.join("report.txt"), format!("{self}\n"))?;
        disk::write(&directory.join(RESULT), pretty(self)?)
    }

    /// Reads a run's directory, or its `result.json`. Also gives the evidence that is not as kept.
    pub(crate) fn read(given: &Path) -> Result<(Self, Vec<String>)> {
        let path = if disk::is_directory(given) { given.join(RESULT) } else { given.to_owned() };
        let unfit = |why: &dyn fmt::Display| {
            let fix = "name a directory that `lictor packet run` wrote";
            PacketError::Usage(format!("{} is not a packet's result: {why}; {fix}", path.display()))
        };
        let contents = disk::read(&path).map_err(|error| unfit(&error))?;
        let report: Self = serde_json::from_slice(&contents).map_err(|error| unfit(&error))?;
        let is_kept = |name: &str| {
            let file = (!name.contains('/')).then(|| path.with_file_name(EVIDENCE).join(name));
            let hash =
                file.and_then(|file| disk::read(&file).ok()).map(|it| Digest::of(it).to_string());
            hash.is_some() && hash.as_ref() == report.evidence.get(name)
        };
        let cited = report.controls.values().flat_map(|finding| &finding.evidence);
        let names = cited
            .filter_map(|it| it.split(':').next())
            .chain(report.evidence.keys().map(|it| &**it));
        let names = std::collections::BTreeSet::from_iter(names);
        let lost = names.into_iter().filter(|name| !is_kept(name)).map(Into::into).collect();
        Ok((report, lost))
    }
}

impl Verdict {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::NotShown => "not shown",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { name, version, configuration, command, variables } = &self.candidate;
        let list = |items: &[String]| (!items.is_empty()).then(|| format!("{items:?}"));
        let unstated = |said: Option<String>| said.or(Some("not stated".into()));
        let about = [
            ("candidate", Some(name.clone())),
            ("version", unstated(version.clone())),
            (
                "configuration",
                unstated((!configuration.is_null()).then(|| configuration.to_string())),
            ),
            ("command", list(command)),
            ("variables", list(variables)),
            ("date", Some(format!("{:.0}", self.date))),
            ("packet", Some(format!("{} ({:.12})", self.packet.version, self.packet.sha256))),
            ("host", Some(format!("lictor {}, sandbox {}", self.host.lictor, self.host.sandbox))),
        ];
        for (label, value) in about.iter().filter_map(|(label, it)| Some((label, it.as_ref()?))) {
            writeln!(f, "{label:14} {}", visible(value))?;
        }
        writeln!(f, "\n{:20} {:10} {:8} WHAT WAS SEEN", "CONTROL", "VERDICT", "BY")?;
        for (control, Finding { verdict, supplied_by, reason, .. }) in &self.controls {
            let by =
                supplied_by.map_or("-", |by| if by == Supplier::Host { "host" } else { "runtime" });
            writeln!(f, "{:20} {:10} {by:8} {}", control.name(), verdict.words(), visible(reason))?;
        }
        let verdicts = [Verdict::Passed, Verdict::Failed, Verdict::NotShown];
        write!(
            f,
            "\n{}",
            verdicts.map(|it| format!("{} {}", self.count(it), it.words())).join(", ")
        )
    }
}
