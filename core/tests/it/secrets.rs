//! No secret gets out, and redaction keeps the diagnosis.

use diagnose_core::{Lang, Options, Redactor, render};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{diagnose, diagnose_with, seeded};

/// Ways in which a secret, `§`, stands in a line.
const FORMS: &[&str] = &[
    "--token §",
    "--token=§",
    "--token \"§\"",
    "–token “§”",
    "K3S_TOKEN=§",
    "CATTLE_TOKEN='§'",
    "token: §",
    "{\"password\":\"§\"}",
    "with token starting with §",
    "K10aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa::server:§",
    "Authorization: Bearer §",
    "eyJhbGciOiJSUzI1NiJ9.§.c2ln",
    "https://rancher.corp.test/v3/import/§_c-m-1.yaml",
    "http://me:§@proxy.corp.test:3128",
    "mysql://k3s:§@tcp(db:3306)/k3s",
    "AWS_SECRET_ACCESS_KEY=§",
];
const DOCUMENTS: &[&str] = &[
    "apiVersion: v1\nkind: Secret\nstringData:\n  anything: §\n",
    "users:\n- name: me\n  user:\n    client-key-data: §\n",
    "env:\n- name: CATTLE_TOKEN\n  value: §\n",
    "ExecStart=/usr/local/bin/k3s agent \\\n\t'--token' \\\n\t'§' \\\n",
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEow§IBAAKCAQEA\n-----END RSA PRIVATE KEY-----\n",
];
const ENVELOPES: &[fn(&str) -> String] = &[
    |message| format!("ERROR: {message}"),
    |message| format!("time=\"2025-03-04T09:15:02Z\" level=fatal msg={}", quoted(message)),
    |message| format!("E0304 09:15:02.123456     812 run.go:9] \"Failed\" err={}", quoted(message)),
    |message| format!("{{\"level\":\"error\",\"msg\":{}}}", quoted(message)),
];
const TRANSPORTS: &[fn(&str) -> String] = &[
    str::to_owned,
    |line| format!("Mar 04 09:15:02 n1 k3s[812]: {line}"),
    |line| format!("2025-03-04T09:15:02.1Z stderr F {line}"),
    |line| format!("{{\"log\":{},\"stream\":\"stderr\"}}", quoted(&format!("{line}\n"))),
    |line| format!("> \x1b[31m{line}\x1b[0m\r"),
];
const FAULTS: &[&str] = &[
    "ERROR: https://HOST/ping is not accessible (Could not resolve host: HOST)\n",
    "INFO: Environment: CATTLE_ADDRESS=IP CATTLE_SERVER=https://HOST\n\
     ERROR: https://HOST/ping is not accessible (Failed to connect to HOST port 443: Connection refused)\n",
    "Mar 04 09:15:02 edge-7 k3s[8]: time=\"2025-03-04T09:15:02Z\" level=fatal msg=\"failed to get CA certs: \
     Get \\\"https://IP:6443/cacerts\\\": dial tcp IP:6443: connect: no route to host\"\n",
    "time=\"2025-03-04T09:15:02Z\" level=fatal msg=\"Get \\\"https://HOST\\\": x509: certificate is valid for \
     ingress.local, not HOST\"\n",
];

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn redact(bytes: &[u8], anonymize: bool, chunk: usize) -> String {
    let mut redactor = Redactor::new(anonymize);
    let mut copy: Vec<u8> = bytes.chunks(chunk).flat_map(|chunk| redactor.push(chunk)).collect();
    copy.extend(redactor.finish().bytes);
    String::from_utf8_lossy(&copy).into_owned()
}

fn every_output(bytes: &[u8]) -> String {
    let report = diagnose_with(Options::default(), &[("paste.txt", bytes)]);
    let mut style = render::Style::default();
    style.verbose = true;
    render::json(&report) + &render::text(&report, style) + &render::markdown(&report)
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn no_secret_in_a_log_line_gets_out(
        secret in "[a-z]{3}[0-9][a-zA-Z0-9]{4,40}",
        form in select(FORMS),
        lead in select(&["giving up on", "token CA hash does not match the Cluster CA certificate hash:"]),
        envelope in select(ENVELOPES),
        transport in select(TRANSPORTS),
        chunk in 1..200_usize,
    ) {
        let line = transport(&envelope(&format!("{lead} {}", form.replace('§', &secret)))) + "\n";
        let outputs = every_output(line.as_bytes()) + &redact(line.as_bytes(), false, chunk);
        prop_assert!(!outputs.contains(&secret), "{outputs}");
    }

    #[test]
    fn no_secret_in_a_document_gets_out(
        secret in "[a-z]{3}[0-9][a-zA-Z0-9]{4,40}",
        document in select(DOCUMENTS),
        padding in 8100..8200_usize,
        chunk in 1..200_usize,
    ) {
        // The padding moves the secret across the end of the first bytes, which are read as one.
        let text = "\n".repeat(padding) + &document.replace('§', &secret);
        let copy = redact(text.as_bytes(), false, chunk);
        prop_assert!(!copy.contains(&secret), "{}", copy.trim());
        prop_assert_eq!(copy.lines().count(), text.lines().count());
    }

    #[test]
    fn anonymizing_keeps_the_first_finding(
        fault in select(FAULTS),
        name in "[a-z]{5}q",
        address in "(10\\.[6-9][0-2]|192\\.168|172\\.2[0-9]|81\\.44)\\.[1-9][0-9]\\.[1-9]",
    ) {
        let text = fault.replace("HOST", &format!("rancher.{name}.com")).replace("IP", &address);
        let copy = redact(text.as_bytes(), true, 64);
        prop_assert!(!copy.contains(&name) && !copy.contains(&address) && !copy.contains("edge-7"), "{copy}");
        prop_assert_eq!(&diagnose(&copy).findings[0].id, &diagnose(&text).findings[0].id);
    }

    #[test]
    fn arbitrary_bytes_never_panic(
        start in select(vec![&b""[..], b"\x1F\x8B\x08\0", b"PK\x03\x04", b"\xFF\xFE", b"{\"token\":", b"data:\n  "]),
        bytes in prop_oneof![any::<Vec<u8>>(), "(token|--|[ -~\n“”é])*".prop_map(String::into_bytes)],
    ) {
        let bytes = [start, &bytes].concat();
        prop_assert!(!every_output(&bytes).contains('\x1b'));
        prop_assert_eq!(redact(&bytes, true, 7), redact(&bytes, true, usize::MAX));
    }
}

#[test]
fn stand_ins_keep_equality_subnets_and_known_ranges() {
    let text = "10.7.3.9 10.7.3.9 10.7.3.20 10.7.4.1 10.7.0.0/16 127.0.0.1 10.43.0.10 fd12:3456::1 a.corp7.com *.corp7.com";
    let copy = redact(text.as_bytes(), true, 5);
    let words: Vec<&str> = copy.split(' ').collect();
    let network = |word: &str| word.rsplit_once('.').map(|(network, _)| network.to_owned());
    assert_eq!(words[0], words[1]);
    assert_eq!(network(words[0]), network(words[2]));
    assert_ne!(network(words[0]), network(words[3]));
    let range: ipnet::IpNet = words[4].parse().unwrap();
    assert!(
        range.contains(&words[3].parse::<std::net::IpAddr>().unwrap()) && range == range.trunc()
    );
    assert_eq!(words[5..7], ["127.0.0.1", "10.43.0.10"]);
    assert!(words[8].ends_with(&words[9][1..]));
    assert!(!["10.7.", "3456", "corp7"].iter().any(|original| copy.contains(original)), "{copy}");
}

#[test]
fn anonymizing_leaves_certificates_out_and_says_so() {
    let text = "-----BEGIN CERTIFICATE-----\nMIIBdzCCAR2gAwIBAgIBADAKBggq\nAb==\n-----END CERTIFICATE-----\nnext\n";
    assert_eq!(redact(text.as_bytes(), false, 9), text);
    let mut redactor = Redactor::new(true);
    assert_eq!(redactor.push(text.as_bytes()), b"");
    let end = redactor.finish();
    assert_eq!(end.bytes, b"(certificate left out)\n\n\n\nnext\n");
    assert!(end.notes(Lang::En).concat().contains("Certificates left out: 1"));
}

#[test]
fn a_line_too_long_to_hold_is_masked_in_parts() {
    let item = format!("{{\"password\":\"a b,c\",\"note\":\"{}\"}},", "~".repeat(3000));
    let text = item.repeat(800);
    assert!(redact(text.as_bytes(), false, 1 << 16) == text.replace("a b,c", "REDACTED"));
}

#[test]
fn an_archive_is_not_passed_through_unmasked() {
    assert_eq!(redact(&crate::packing::gzip(b"token: abc\n"), false, 4), "");
}

#[test]
fn awkward_passwords_and_short_flags_stay_out_of_reports_and_copies() {
    const REFUSED: &str = "dial tcp 10.0.0.1:443: connect: connection refused";
    for text in [
        r"proxy http://CORP\tom:Zq7hunter@proxy.test:3128",
        r#"parse "postgres://k3s:Zq7hunter#x@db:5432/k3s": invalid port ":Zq7hunter" after host"#,
        "HTTPS_PROXY=bob:Zq7hunter!@proxy.test:3128",
        "--datastore-endpoint=k3s:Zq7hunter!@tcp(db:3306)/k3s",
        "postgres://k3s:a@b?Zq7hunter@db/k3s",
        r#"Get "https://bob:x@Zq7hunter/y@rancher.test/v3/connect":"#,
        "k3s agent -t=Zq7hunter",
        r#"INSTALL_K3S_EXEC="agent -t Zq7hunter""#,
        "k3s agent \\\n  -t Zq7hunter",
        "--cluster-secret Zq7hunter",
        "curl --user=admin:Zq7hunter",
        "密码：Zq7hunter",
        "https://rancher.test/dashboard/?setup=Zq7hunter",
    ] {
        let paste = format!("ERROR: {text} {REFUSED}\n");
        let mut redactor = diagnose_core::Redactor::new(false);
        let copy = [redactor.push(paste.as_bytes()), redactor.finish().bytes].concat();
        let report = diagnose_core::render::json(&crate::support::diagnose(&paste));
        for output in [String::from_utf8(copy).unwrap(), report] {
            assert!(!output.to_lowercase().contains("zq7hunter"), "{output}");
        }
    }
}
