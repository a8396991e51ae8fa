//! Prints each verdict as it comes, and the failures and the counts at the end.

use std::fmt;
use std::io::Write;
use std::time::{Duration, Instant};

use cucumber::gherkin::Scenario;

use crate::Summary;
use crate::specification::id_of;

pub(super) enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

pub(super) struct Entry {
    pub(super) feature: String,
    id: String,
    /// The id, then the title.
    pub(super) name: String,
    pub(super) verdict: Verdict,
    pub(super) took: Duration,
}

pub(super) struct Report<'a> {
    output: &'a mut dyn Write,
    entries: Vec<Entry>,
}

impl<'a> Report<'a> {
    pub(super) fn new(output: &'a mut dyn Write) -> Self {
        Self { output, entries: Vec::new() }
    }

    pub(super) fn add(&mut self, feature: &str, of: &Scenario, verdict: Verdict, since: Instant) {
        let name = of.name.clone();
        match &verdict {
            Verdict::Passed => self.print(format_args!("ok    {name}")),
            Verdict::Skipped(why) => self.print(format_args!("skip  {name} ({why})")),
            Verdict::Failed(why) => {
                self.print(format_args!("FAIL  {name}"));
                why.lines().for_each(|line| self.print(format_args!("      {line}")));
            }
        }
        let (feature, id) = (feature.to_owned(), id_of(of).to_owned());
        self.entries.push(Entry { feature, id, name, verdict, took: since.elapsed() });
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        for Entry { id, verdict, .. } in &self.entries {
            match verdict {
                Verdict::Passed => summary.passed += 1,
                Verdict::Failed(_) => summary.failed.push(id.clone()),
                Verdict::Skipped(_) => summary.skipped.push(id.clone()),
            }
        }
        summary
    }

    pub(super) fn conclude(mut self) {
        let Summary { passed, failed, skipped } = self.summary();
        self.print(format_args!(""));
        for Entry { name, verdict, .. } in std::mem::take(&mut self.entries) {
            if matches!(verdict, Verdict::Failed(_)) {
                self.print(format_args!("FAILED {name}"));
            }
        }
        let skipped =
            if skipped.is_empty() { String::new() } else { format!(", {} skipped", skipped.len()) };
        self.print(format_args!("{passed} passed, {} failed{skipped}", failed.len()));
    }

    fn print(&mut self, line: fmt::Arguments<'_>) {
        // A reader that has left, as `head` does, changes no verdict.
        let _ = writeln!(self.output, "{line}");
    }
}
