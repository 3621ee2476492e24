//! Huge and hostile input, under a cap on memory and on processor time. Each input ends with a
//! fault, which must still be found.

#![cfg(target_os = "linux")]

use std::io::{self, BufWriter, Write};
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;

const MEMORY_KIB: u32 = 256 << 10;
/// Far above what a debug build needs: it catches a hang, and measures nothing.
const SECONDS: u32 = 300;
const FAULT: &[u8] = b"\nERROR: https://rancher.corp.test/ping is not accessible (Could not resolve host: rancher.corp.test)\n";

/// The notes of the report on what `write` sends.
fn notes_on(write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send) -> String {
    let script = format!(
        "ulimit -d {MEMORY_KIB} && ulimit -t {SECONDS} && exec \"$0\" analyze - -o json --lang en"
    );
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_kubectl-diagnose")]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("sh runs");
    let mut input = BufWriter::new(child.stdin.take().expect("it is piped"));
    let output = std::thread::scope(|scope| {
        scope.spawn(move || write(&mut input).and_then(|()| input.flush()).expect("all is read"));
        child.wait_with_output().expect("it was started")
    });
    assert_eq!(output.status.code(), Some(1));
    let report: diagnose_core::Report = serde_json::from_slice(&output.stdout).expect("a report");
    assert!(report.findings.iter().any(|finding| finding.id == "dns.name-not-found"));
    report.sources.into_iter().flat_map(|source| source.notes).collect()
}

fn append(
    archive: &mut tar::Builder<&mut dyn Write>,
    name: &str,
    content: &[u8],
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    archive.append_data(&mut header, name, content)
}

#[test]
fn a_line_of_a_gigabyte() {
    let notes = notes_on(|input| {
        let megabyte = vec![b'a'; 1 << 20];
        (0..1024).try_for_each(|_| input.write_all(&megabyte))?;
        input.write_all(FAULT)
    });
    assert!(notes.contains("line"), "{notes}");
}

#[test]
fn a_decompression_bomb() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes)?;
        encoder.finish()
    };
    let notes = notes_on(|input| {
        // 16 GiB in two layers.
        let bomb = gzip(&gzip(&vec![b'a'; 1 << 20])?.repeat(256))?.repeat(64);
        let mut archive = tar::Builder::new(input);
        append(&mut archive, "bomb.gz", &gzip(&bomb)?)?;
        append(&mut archive, "agent.log", FAULT)?;
        archive.finish()
    });
    assert!(notes.contains("decompression bomb"), "{notes}");
}

#[test]
fn a_hundred_thousand_entries() {
    notes_on(|input| {
        let mut archive = tar::Builder::new(input);
        (0..100_000).try_for_each(|index| append(&mut archive, &format!("{index}"), b""))?;
        append(&mut archive, "agent.log", FAULT)?;
        archive.finish()
    });
}

#[test]
fn deep_json_and_yaml() {
    let aliases = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let nested = (0..2000).map(|depth| " ".repeat(depth) + "a:\n");
    for document in [
        "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"spec\": ".to_owned() + &"[".repeat(200_000),
        "apiVersion: v1\nkind: Pod\n".to_owned() + &nested.collect::<String>(),
        "apiVersion: v1\nkind: Pod\na0: &a0 x\n".to_owned() + &aliases.collect::<String>(),
    ] {
        notes_on(|input| input.write_all(&[document.as_bytes(), FAULT].concat()));
    }
}

#[test]
fn a_million_distinct_addresses() {
    notes_on(|input| {
        for number in 0..1_000_000 {
            let address = std::net::Ipv4Addr::from_bits(0x0B00_0000 + number);
            writeln!(input, "ERROR: dial tcp {address}:443: i/o timeout")?;
        }
        input.write_all(FAULT)
    });
}
