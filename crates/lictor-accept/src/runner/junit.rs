//! The verdicts as JUnit XML, with a suite for each feature.

use std::collections::BTreeMap;
use std::io::{self, Write};

use junit_report::{Report, TestCase, TestSuite};

use super::report::{Entry, Verdict};

pub(super) fn write(entries: &[Entry], file: impl Write) -> io::Result<()> {
    let mut suites = BTreeMap::new();
    for Entry { feature, name, verdict, took, .. } in entries {
        let took = (*took).try_into().unwrap_or_default();
        let mut case = match verdict {
            Verdict::Passed => TestCase::success(name, took),
            Verdict::Failed(why) => TestCase::failure(name, took, "failed", &printable(why)),
            Verdict::Skipped(why) => TestCase::skipped_with_cause(name, "skipped", why),
        };
        case.set_classname(feature);
        suites.entry(feature).or_insert_with(|| TestSuite::new(feature)).add_testcase(case);
    }
    let mut report = Report::new();
    report.add_testsuites(suites.into_values());
    report.write_xml(file).map_err(io::Error::other)
}

/// A log may hold control characters, which XML cannot.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}
