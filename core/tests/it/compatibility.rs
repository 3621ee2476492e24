//! What has been published keeps working. Never regenerate the fixture: it stands for users' files.

use diagnose_core::{Report, render};
use serde_json::Value;

const SCHEMA_1: &str = include_str!("../fixtures/report-schema-1.json");

#[test]
fn a_report_of_schema_1_is_read_and_loses_no_field() {
    let report: Report = serde_json::from_str(SCHEMA_1).expect("a new field has a default");
    let stored = serde_json::from_str(SCHEMA_1).unwrap();
    let written = serde_json::from_str(&render::json(&report)).unwrap();
    assert_kept(&stored, &written, "");
}

fn assert_kept(stored: &Value, written: &Value, pointer: &str) {
    let below = |key: &str, value| assert_kept(value, written, &format!("{pointer}/{key}"));
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| below(name, value)),
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(index, item)| below(&index.to_string(), item));
        }
        _ => assert_eq!(written.pointer(pointer), Some(stored), "{pointer}"),
    }
}
