//! Spreadsheets and reports, from records that are written out here.

use lictor_core::{CallId, Timestamp};
use lictor_host::evidence::{Proof, Report, Spreadsheet};
use serde_json::{Value, json};

fn cell_for(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut sheet = Spreadsheet::new(&mut bytes).unwrap();
    sheet.add(&json!({"tool": text}).to_string()).unwrap();
    sheet.finish().unwrap();
    let row = csv::Reader::from_reader(&*bytes).records().next().unwrap().unwrap();
    row.iter().collect()
}

#[test]
fn a_cell_that_would_run_or_be_converted_is_marked_as_text() {
    let formulas = ["=1+1", "+a", "-a", "@SUM(A1)", "  =a", "＝a", "＠a", "\"=a", "#N/A", "'a"];
    let values =
        ["007", "12e45", "3-4", "1/2", "SEPT2", "$5", "9 PM", "2026-03-01", "TRUE", "１２"];
    for text in formulas.into_iter().chain(values) {
        assert_eq!(cell_for(text), format!("'{text}"));
    }
    assert_eq!(cell_for("\t=a\r\n"), r"'\t=a\r\n");
    assert_eq!(cell_for("\u{3000}\u{200b}=a"), r"'\u{3000}\u{200b}=a");
    assert_eq!(cell_for("a; =b"), "a;' =b");
}

#[test]
fn other_cells_are_left_alone() {
    for text in ["a-b", "naïve, \"日本語\"", "3fa9c0", "2026-03-01T09:00:00.5Z", "may", "a;b", ""]
    {
        assert_eq!(cell_for(text), text);
    }
}

#[test]
fn a_long_cell_is_cut_with_a_mark() {
    for unit in ["a", "😀", "\u{200b}"] {
        let cell = cell_for(&unit.repeat(40_000));
        assert!(cell.encode_utf16().count() <= 32_767 && cell.ends_with(" more bytes]"));
    }
}

fn record(kind: &str, call: i64, day: u8, usd: &str, mut fields: Value) -> Value {
    fields["amounts"] = json!([{"budget": "b", "scope": "host", "unit": "usd", "amount": usd}]);
    (fields["seq"], fields["kind"]) = (1.into(), kind.into());
    fields["call_id"] = json!(CallId::from_row(call));
    fields["time"] = format!("2026-03-0{day}T12:00:00Z").into();
    fields
}

/// The page on the second of March, with its cells between bars.
fn page(records: impl IntoIterator<Item = Value>) -> String {
    let midnight = |day| format!("2026-03-0{day}T00:00:00Z").parse().ok();
    let mut report = Report::new(midnight(2), midnight(3));
    records.into_iter().for_each(|record| report.add(&record.to_string()));
    let page = report.finish(&Ok(Proof::default()), Timestamp::UNIX_EPOCH);
    page.replace(" class=\"number\"", "").replace("</td><td>", "|")
}

#[test]
fn spend_is_charges_less_credits_and_replaced_estimates() {
    let page = page([
        record("unknown", 1, 1, "5", json!({"estimate": true})),
        record("opened", 2, 2, "9", json!({})),
        record("closed", 2, 2, "10.1", json!({"overrun": true})),
        record("closed", 1, 2, "0.2", json!({})),
        record("credited", 2, 2, "0.0001", json!({})),
        record("unknown", 3, 2, "1", json!({"estimate": true})),
        record("resolved", 3, 3, "0", json!({"happened": false, "person": "ops"})),
    ]);
    assert!(page.contains("b|host|usd|11.3|5.0001|6.2999|1|1"), "{page}");
    assert!(page.contains("ops found that it did not happen (2026-03-03 12:00:00, after the"));
}

#[test]
fn a_long_report_is_bounded_and_says_what_it_left_out() {
    let page = page((1..=2000).flat_map(|call| {
        let who =
            json!({"agent": format!("{call}{}", "x".repeat(400)), "person": call.to_string()});
        ["parked", "decided", "unknown"].map(|kind| {
            let mut record = record(kind, call, 2, "0.01", who.clone());
            record["amounts"][0]["scope"] = format!("run:{call}").into();
            record
        })
    }));
    assert!(page.len() < 1 << 20, "{}", page.len());
    assert!(page.contains("Left out: 1,700 more") && page.contains("b|(all others)|usd|17.5|"));
}
