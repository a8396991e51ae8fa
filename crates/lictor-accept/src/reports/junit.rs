//! The verdicts as JUnit XML, with a suite for each feature.

use std::io;

use junit_report::{Duration, Report, TestCase, TestSuite};

use super::{Entry, Record, Verdict, legible};

pub(super) fn render(record: &Record) -> io::Result<Vec<u8>> {
    let (mut report, selected) = (Report::new(), Vec::from_iter(record.selected()));
    if let Some(fault) = &record.fault {
        let mut suite = TestSuite::new("lictor accept");
        let name = "The run reaches a verdict";
        suite.add_testcase(TestCase::error(name, Duration::ZERO, "error", &legible(fault)));
        report.add_testsuite(suite);
    }
    for entries in selected.chunk_by(|one, next| one.case.path == next.case.path) {
        let mut suite = TestSuite::new(&legible(&entries[0].case.feature.name));
        suite.add_testcases(entries.iter().map(|entry| test_case(entry)));
        report.add_testsuite(suite);
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(io::Error::other)?;
    Ok(xml)
}

fn test_case(entry: &Entry) -> TestCase {
    let (name, took) = (legible(&entry.case.name()), entry.took.try_into().unwrap_or_default());
    let mut case = match &entry.verdict {
        Verdict::Passed => TestCase::success(&name, took),
        Verdict::Failed(why) => TestCase::failure(&name, took, "failed", &legible(why)),
        _ => TestCase::skipped_with_cause(&name, "skipped", entry.excuse().unwrap_or_default()),
    };
    case.set_classname(&legible(&entry.case.feature.name));
    case.set_filepath(&legible(&entry.case.path));
    case
}
