//! The published schema against the types and against real reports.

use std::fs;
use std::process::Command;

use boon::{Compiler, Schemas};
use diagnose_core::{Catalog, Lang, Options, Session, render};
use serde_json::{Value, json};

const SCHEMA: &str = include_str!("../../docs/report.schema.json");
const STORED_REPORT: &str = include_str!("../../core/tests/fixtures/report-schema-1.json");

#[test]
fn the_published_schema_is_that_of_the_types() {
    let output = Command::new(env!("CARGO_BIN_EXE_diagnose-schema")).output().expect("it runs");
    assert!(
        output.stdout == SCHEMA.as_bytes(),
        "it is stale: cargo run -p diagnose-schema > docs/report.schema.json"
    );
}

#[test]
fn the_report_of_every_sample_is_valid() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples"));
    let files = folder.expect("there are samples").flatten();
    let samples: Vec<_> = files.filter_map(|file| fs::read(file.path()).ok()).collect();
    assert!(samples.len() > 1);
    for evidence in samples.iter().chain([&Vec::new(), &vec![0; 64]]) {
        for lang in [Lang::En, Lang::Zh] {
            assert_eq!(validate(&report(evidence, lang)), Ok(()));
        }
    }
}

#[test]
fn a_report_with_every_section_is_valid() {
    assert_eq!(validate(&stored_report()), Ok(()));
}

#[test]
fn a_wrong_value_is_invalid() {
    let mistakes = [
        ("/verdict", json!("fine")),
        ("/findings/0/id", Value::Null),
        ("/findings/0/evidence/0", json!({})),
        ("/findings/0/evidence/0/line", json!(-1)),
        ("/findings/0/evidence/0/last_seen", json!("yesterday")),
    ];
    for (pointer, value) in mistakes {
        let mut report = stored_report();
        *report.pointer_mut(pointer).expect("the report has the field") = value;
        assert!(validate(&report).is_err(), "{pointer}");
    }
}

fn report(evidence: &[u8], lang: Lang) -> Value {
    let mut options = Options::default();
    options.lang = lang;
    let mut session = Session::new(&Catalog::builtin(), options);
    session.begin("sample.txt");
    session.push(evidence);
    parse(&render::json(&session.finish()))
}

/// As this version would write it.
fn stored_report() -> Value {
    parse(&render::json(&serde_json::from_str(STORED_REPORT).expect("it is a report")))
}

fn validate(report: &Value) -> Result<(), String> {
    const NAME: &str = "urn:kubectl-diagnose:report";
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource(NAME, parse(SCHEMA)).expect("the name is a URI");
    let schema = compiler.compile(NAME, &mut schemas).expect("the schema is well formed");
    schemas.validate(report, schema).map_err(|error| format!("{error:#}"))
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("it is JSON")
}
