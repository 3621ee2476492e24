//! `endpoint` against the real servers of `servers.sh`.

use std::process::Command;

use diagnose_core::Report;
use diagnose_core::report::{Outcome, Severity, Stage, Verdict};

const PROXY: &str = "HTTPS_PROXY=http://lab:lab-password@192.0.2.80:3128";

/// Runs a shell script in which `probe` is the command under test, and reads its last report.
fn run(script: &str) -> Report {
    let script =
        format!(r#"probe() {{ "$0" endpoint -o json --lang en --timeout 2s "$@"; }}; {script}"#);
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/servers.sh"))
        .args(["bash", "-c", &script, env!("CARGO_BIN_EXE_kubectl-diagnose")])
        .output()
        .expect("servers.sh starts");
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    for secret in ["lab-password", "lab-session"] {
        assert!(!stdout.contains(secret) && !stderr.contains(secret), "{script} leaks {secret}");
    }
    serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{script}: {error}\n{stderr}"))
}

#[track_caller]
fn assert_fault(script: &str, cause: &str) -> Report {
    let report = run(script);
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    assert_eq!(errors.map(|finding| finding.id.as_str()).collect::<Vec<_>>(), [cause], "{script}");
    report
}

#[track_caller]
fn assert_healthy(script: &str) -> Report {
    let report = run(script);
    assert_eq!(
        (report.verdict, &report.findings[..]),
        (Verdict::NoFaultFound, &[][..]),
        "{script}"
    );
    report
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn a_healthy_rancher_passes_every_stage_that_takes_no_credential() {
    let report =
        assert_healthy("probe rancher.lab.test --ca-checksum $(sha256sum <root.pem | cut -c-64)");
    let passed = report.path.iter().filter(|step| step.outcome == Outcome::Passed);
    let passed: Vec<_> = passed.map(|step| step.stage).collect();
    assert_eq!(passed, [Stage::Name, Stage::Connect, Stage::Certificate, Stage::Server]);
    assert_healthy("probe refused.lab.test --resolve 192.0.2.1 --ca root.pem");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn faults_below_http() {
    assert_fault("probe nobody.name.test", "dns.name-not-found");
    assert_fault("probe refused.lab.test", "net.refused");
    assert_fault("probe dropped.lab.test", "net.timeout");
    assert_fault("probe 198.51.100.1", "net.no-route");
    assert_fault("probe rancher.lab.test:80", "http.scheme-mismatch");
    assert_fault("probe http://rancher.lab.test", "net.server-url-invalid");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn answers_that_are_not_ranchers() {
    assert_fault("probe missing.lab.test", "http.wrong-backend");
    assert_fault("probe down.lab.test", "http.backend-down");
    assert_fault("probe loop.lab.test", "http.redirect-loop");
    assert_fault("probe login.lab.test", "http.blocked");
    assert_fault("probe sso.lab.test", "http.blocked");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn a_server_that_never_answers_or_never_stops_is_given_up_on() {
    assert_fault("probe silent.lab.test", "net.no-answer");
    assert_fault("probe flood.lab.test", "http.wrong-backend");
    assert_fault("probe drip.lab.test", "http.wrong-backend");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn certificates_and_checksums() {
    assert_fault("probe alone.lab.test", "tls.incomplete-chain");
    assert_fault("probe other.name.test", "tls.name-mismatch");
    assert_fault("probe fallback.lab.test", "tls.ingress-default-cert");
    assert_fault("probe rancher.lab.test --ca cluster-ca.pem", "tls.unknown-authority");
    let of_the_leaf = "--ca-checksum $(sha256sum <leaf.pem | cut -c-64)";
    assert_fault(&format!("probe rancher.lab.test {of_the_leaf}"), "tls.ca-checksum-mismatch");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn a_public_certificate_fails_only_in_strict_mode() {
    assert_healthy("SSL_CERT_FILE=public-root.pem probe public.lab.test");
    assert_fault("SSL_CERT_FILE=public-root.pem probe strict.lab.test", "tls.strict-mode-no-ca");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn join_addresses() {
    assert_healthy("probe join.lab.test:9345 --token-file right.token");
    assert_fault(
        "probe join.lab.test:9345 --token-file wrong.token",
        "auth.token-ca-hash-mismatch",
    );
    assert_fault("probe join.lab.test:6443", "join.wrong-port");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn one_bad_address_of_two() {
    let report = assert_fault("probe half-wrong.lab.test", "http.wrong-backend");
    assert!(report.findings[0].explanation.contains("192.0.2.4"));
    assert_fault("probe half-wrong.lab.test:9345", "net.backends-disagree");

    let report = run("probe half-refused.lab.test");
    let finding = &report.findings[0];
    assert_eq!((&*finding.id, &*finding.subject), ("net.refused", "192.0.2.2:443"));
    assert_eq!(report.verdict, Verdict::NoFaultFound);
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn proxies() {
    let dead = "HTTPS_PROXY=192.0.2.80:1";
    assert_healthy(&format!("{PROXY} probe rancher.lab.test"));
    assert_fault(&format!("{dead} probe rancher.lab.test"), "proxy.unreachable");
    assert_healthy(&format!("{dead} NO_PROXY=.lab.test probe rancher.lab.test"));
    assert_fault("HTTPS_PROXY=192.0.2.80:3128 probe rancher.lab.test", "proxy.unreachable");
    assert_fault(&format!("{PROXY} probe join.lab.test:9345"), "proxy.no-proxy-missing");
}

#[test]
#[ignore = "needs root, nginx, dnsmasq and tinyproxy"]
fn a_saved_probe_is_judged_like_the_live_one() {
    let replay = |token| {
        let live = format!("probe join.lab.test:9345 --token-file {token} --save saved.tar.gz");
        format!(
            r#"{live} >/dev/null; tar -xOf saved.tar.gz >&2; "$0" analyze -o json saved.tar.gz"#
        )
    };
    assert_healthy(&replay("right.token"));
    assert_fault(&replay("wrong.token"), "auth.token-ca-hash-mismatch");
}
