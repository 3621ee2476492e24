//! Modules that misbehave. They are stand-ins, as the real one does not do so on demand.

use std::fs;
use std::path::Path;
use std::time::Duration;

use diagnose_host::{Cache, Error, Options, Sandbox, Settings, Verdict};

const REPORT: &str = r#"{"verdict":"no-fault-found","summary":"","findings":[],"collect":[]}"#;

/// A module that runs `misdeed` when it is pushed any bytes, and else gives `REPORT`.
fn module(version: u32, misdeed: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(module
            (memory (export "memory") 1)
            (data (i32.const 0) {REPORT:?})
            (global $length (mut i32) (i32.const {}))
            (func (export "diagnose_abi_version") (result i32) (i32.const {version}))
            (func (export "diagnose_input") (param i32) (result i32) (i32.const 1024))
            (func (export "diagnose_output") (result i32) (i32.const 0))
            (func (export "diagnose_output_length") (result i32) (global.get $length))
            (func (export "diagnose_start") (export "diagnose_begin") (export "diagnose_finish")
                (result i32) (i32.const 0))
            (func (export "diagnose_push") (result i32) {misdeed} (i32.const 0)))"#,
        REPORT.len()
    ))
    .unwrap()
}

fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.cache = Cache::Off;
    settings.memory_cap = 1 << 20;
    settings.deadline = Duration::from_secs(2);
    settings
}

/// The error that `misdeed` causes, having checked that the next diagnosis works.
fn error_of(misdeed: &str) -> Error {
    let sandbox = Sandbox::with_settings(&module(1, misdeed), settings()).unwrap();
    let diagnose = |text: &[u8]| sandbox.start(&Options::default())?.source("-", text)?.finish();
    let error = diagnose(b"text").unwrap_err();
    assert_eq!(diagnose(b"").unwrap().verdict, Verdict::NoFaultFound);
    error
}

#[test]
fn a_trap() {
    assert!(matches!(error_of("unreachable"), Error::Trap(why) if why.contains("unreachable")));
}

#[test]
fn an_endless_loop() {
    assert!(matches!(error_of("(loop (br 0))"), Error::Deadline(_)));
}

#[test]
fn endless_growth() {
    let error = error_of("(loop (drop (memory.grow (i32.const 1))) (br 0))");
    assert!(matches!(error, Error::MemoryCap(0x10_0000)), "{error}");
}

#[test]
fn output_past_the_end_of_memory() {
    assert!(matches!(error_of("(global.set $length (i32.const -1))"), Error::BadAnswer(_)));
}

#[test]
fn another_abi_version() {
    let result = Sandbox::with_settings(&module(2, ""), settings());
    assert!(matches!(result, Err(Error::AbiVersion { found: 2 })));
}

#[test]
fn files_that_are_no_diagnose_module() {
    let other = wat::parse_str("(module)").unwrap();
    let importing = wat::parse_str(r#"(module (import "env" "now" (func)))"#).unwrap();
    for bytes in [&b""[..], b"<html>", &module(1, "")[..40], &other, &importing] {
        let result = Sandbox::with_settings(bytes, settings());
        assert!(matches!(result, Err(Error::NotAModule(_))), "{result:?}");
    }
}

#[test]
fn compiled_code_is_kept_in_the_cache() {
    fn has_file(path: &Path) -> bool {
        fs::read_dir(path).map_or(true, |mut all| all.any(|entry| has_file(&entry.unwrap().path())))
    }
    let folder = tempfile::tempdir().unwrap();
    let mut settings = settings();
    settings.cache = Cache::Folder(folder.path().into());
    Sandbox::with_settings(&module(1, ""), settings).unwrap();
    assert!(has_file(folder.path()));
}

#[test]
fn a_cache_that_cannot_be_created() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut settings = settings();
    settings.cache = Cache::Folder(file.path().join("cache"));
    assert!(matches!(Sandbox::with_settings(&module(1, ""), settings), Err(Error::Setup(_))));
}
