//! The typed API on the real module.

use std::io::{self, Read};
use std::sync::LazyLock;
use std::thread;

use diagnose_host::{Error, Format, Lang, Options, Report, RulePack, Sandbox, Verdict};

use crate::{MODULE, NAME_NOT_FOUND, settings};

static SANDBOX: LazyLock<Sandbox> =
    LazyLock::new(|| Sandbox::with_settings(&MODULE, settings()).unwrap());

const PACK: &str = r#"
format = 1

[[cause]]
id = "team.vault-sealed"
title.en = "The Vault is sealed"
explanation.en = "Vault seals itself at each restart."

[[cause.signature]]
text = ["Vault is sealed"]

[[cause.fix]]
text.en = "Unseal it."
"#;

fn diagnose(options: &Options, text: &str) -> Result<Report, Error> {
    SANDBOX.start(options)?.source("agent.log", text.as_bytes())?.finish()
}

fn with_pack(text: &str) -> Options {
    let mut options = Options::default();
    options.rules.push(RulePack { name: "team.toml".into(), text: text.into() });
    options
}

#[test]
fn names_the_cause() {
    let report = diagnose(&Options::default(), NAME_NOT_FOUND).unwrap();
    assert_eq!(report.verdict, Verdict::Fault);
    assert_eq!(report.findings[0].id, "dns.name-not-found");
    assert_eq!(report.findings[0].evidence[0].source, "agent.log");
}

#[test]
fn threads_share_a_sandbox_and_no_evidence() {
    thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || {
                let host = format!("rancher{number}.example.com");
                let text = NAME_NOT_FOUND.replace("rancher.example.com", &host);
                let report = diagnose(&Options::default(), &text).unwrap();
                assert!(report.json.contains(&host));
                assert!(!report.json.contains(&format!("rancher{}.", (number + 1) % 8)));
            });
        }
    });
}

#[test]
fn renders_in_the_chosen_format_and_language() {
    let mut options = Options::default();
    options.lang = Lang::Zh;
    let render = |format| {
        let diagnosis = SANDBOX.start(&options).unwrap();
        diagnosis.source("-", NAME_NOT_FOUND.as_bytes()).unwrap().render(format).unwrap()
    };
    assert!(render(Format::Markdown).contains("```"));
    assert!(render(Format::Text { width: 80, color: true, verbose: false }).contains('\x1b'));
    assert!(render(Format::Json).contains(r#""lang": "zh""#));
}

#[test]
fn a_rule_pack_holds_for_its_own_diagnosis_only() {
    let line = "level=error msg=\"login failed: Vault is sealed\"\n";
    assert_eq!(diagnose(&with_pack(PACK), line).unwrap().findings[0].id, "team.vault-sealed");
    assert!(!diagnose(&Options::default(), line).unwrap().json.contains("team.vault-sealed"));
}

#[test]
fn a_bad_rule_pack_is_named() {
    let error = diagnose(&with_pack("[[cause"), "").unwrap_err();
    assert!(matches!(&error, Error::BadRules(why) if why.contains("team.toml")), "{error}");
}

#[test]
fn ignores_a_known_id_and_refuses_an_unknown_one() {
    let mut options = Options::default();
    options.ignore = vec!["dns.name-not-found".into()];
    let report = diagnose(&options, NAME_NOT_FOUND).unwrap();
    assert!(report.findings.iter().all(|finding| finding.id != "dns.name-not-found"));

    options.ignore = vec!["dns.name-not-fuond".into()];
    assert!(matches!(diagnose(&options, ""), Err(Error::UnknownId(_))));
}

#[test]
fn explains_and_searches() {
    let options = with_pack(PACK);
    let article = SANDBOX.explain("team.vault-sealed", &options, Format::Markdown).unwrap();
    assert!(article.contains("Unseal it"), "{article}");
    assert!(SANDBOX.search("vault sealed", &options).unwrap().contains("team.vault-sealed"));
    assert!(matches!(SANDBOX.explain("no.such", &options, Format::Json), Err(Error::UnknownId(_))));
}

#[test]
fn redacts() {
    let text = "CATTLE_TOKEN=q7w2m9x4k8b5n3v6c1z0q7w2m9x4k8b5n3v6c1z0q7w2m9x4k8b5n3\nkept\n";
    let mut output = Vec::new();
    let notes = SANDBOX.redact(text.as_bytes(), &mut output, false).unwrap();
    assert_eq!(String::from_utf8(output).unwrap(), "CATTLE_TOKEN=REDACTED\nkept\n");
    assert!(!notes.is_empty());
}

#[test]
fn an_unreadable_source_is_in_the_report() {
    let diagnosis = SANDBOX.start(&Options::default()).unwrap();
    let report = diagnosis.unreadable("gone.log", "it was rotated").unwrap().finish().unwrap();
    assert_eq!(report.verdict, Verdict::NotEnoughEvidence);
    assert!(report.json.contains("it was rotated"));
}

#[test]
fn a_failing_reader_is_an_error() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let result = SANDBOX.start(&Options::default()).unwrap().source("-", Broken);
    assert!(matches!(result, Err(Error::Io(_))));
}

#[test]
fn the_real_module_stops_at_the_cap_and_the_next_call_works() {
    // The shared sandbox fills the cache, which spares a second compilation.
    LazyLock::force(&SANDBOX);
    let mut settings = settings();
    settings.memory_cap = 24 << 20;
    let sandbox = Sandbox::with_settings(&MODULE, settings).unwrap();

    let result = sandbox.start(&with_pack(&"#".repeat(13 << 20)));
    assert!(matches!(result, Err(Error::MemoryCap(_))), "{result:?}");

    let diagnosis = sandbox.start(&Options::default()).unwrap();
    let report = diagnosis.source("-", NAME_NOT_FOUND.as_bytes()).unwrap().finish().unwrap();
    assert_eq!(report.verdict, Verdict::Fault);
}
