//! Prints what is left out, each verdict as it comes, and the failures and the counts at the end.

use std::collections::BTreeMap;
use std::io::Write;

use crate::Summary;
use crate::reports::{Entry, Record, Verdict, legible};

const IDS_A_LINE: usize = 12;

pub(super) struct Progress<'a> {
    output: &'a mut dyn Write,
}

impl<'a> Progress<'a> {
    pub(super) fn new(output: &'a mut dyn Write) -> Self {
        Self { output }
    }

    /// Names the scenarios that will not run.
    pub(super) fn begin(&mut self, entries: &[Entry]) {
        let mut left_out = BTreeMap::<_, Vec<_>>::new();
        for Entry { case, verdict, .. } in entries {
            if let Verdict::LeftOut(why) = verdict {
                left_out.entry(why).or_default().push(case.family.as_str());
            }
        }
        for (why, mut ids) in left_out {
            ids.dedup();
            self.print(&format!("left out, since {why}:"));
            ids.chunks(IDS_A_LINE).for_each(|ids| self.print(&format!("      {}", ids.join(" "))));
        }
        entries.iter().for_each(|entry| self.tell(entry));
    }

    pub(super) fn tell(&mut self, entry: &Entry) {
        let name = entry.case.name();
        match &entry.verdict {
            Verdict::Passed => self.print(&format!("ok    {name}")),
            Verdict::Skipped(why) => self.print(&format!("skip  {name} ({why})")),
            Verdict::Failed(why) => {
                self.print(&format!("FAIL  {name}"));
                why.lines().for_each(|line| self.print(&format!("      {line}")));
            }
            Verdict::Pending | Verdict::LeftOut(_) | Verdict::Unselected => {}
        }
    }

    pub(super) fn note(&mut self, note: &str) {
        self.print(&format!("note  {note}"));
    }

    pub(super) fn conclude(mut self, record: &Record) {
        self.print("");
        record.policies.iter().for_each(|hash| self.print(&format!("policy {hash}")));
        for entry in record.entries.iter().filter(|entry| entry.has_failed()) {
            self.print(&format!("FAILED {}", entry.case.name()));
        }
        let Summary { passed, failed, skipped, left_out } = record.summary();
        let others = [(skipped.len(), "skipped"), (left_out, "left out")].into_iter();
        let others = others.filter(|(count, _)| *count > 0);
        let others = String::from_iter(others.map(|(count, what)| format!(", {count} {what}")));
        self.print(&format!("{passed} passed, {} failed{others}", failed.len()));
    }

    fn print(&mut self, line: &str) {
        // A reader that has left, as `head` does, changes no verdict.
        let _ = writeln!(self.output, "{}", legible(line));
    }
}
