//! `node` on a machine with a real fault between it and its server.

use crate::sandbox::{Report, Sandbox};

fn node(fault: &str) -> Sandbox {
    let sandbox = Sandbox::start("lab/sandbox");
    sandbox.must(&format!("lab/node {fault}"));
    sandbox
}

fn diagnose(fault: &str) -> Report {
    node(fault).diagnose("node")
}

#[test]
#[ignore = "needs the lab"]
fn the_servers_address_is_on_kube_ipvs0() {
    let report = diagnose("ipvs");
    assert_eq!(report.assert_cause("net.ipvs-captures-node-ip")["confidence"], "confirmed");
}

#[test]
#[ignore = "needs the lab"]
fn the_servers_port_is_blocked() {
    assert_eq!(diagnose("blocked-port").assert_cause("net.timeout")["subject"], "192.0.2.20:6443");
}

#[test]
#[ignore = "needs the lab"]
fn the_servers_certificate_has_expired() {
    diagnose("expired").assert_cause("tls.expired");
}

#[test]
#[ignore = "needs the lab"]
fn the_journal_is_read() {
    let report = diagnose("old-password");
    let finding = report.assert_cause("auth.node-password-rejected");
    assert_eq!(finding["evidence"][0]["source"], "node/node1/journal/k3s-agent.log");
}

#[test]
#[ignore = "needs the lab"]
fn a_healthy_node_is_left_as_it_was() {
    let node = node("healthy");
    let state =
        "find /run/etc/changes /var/lib /var/log -type f -exec cksum {} + | grep -v nginx | sort";
    let before = node.must(state);
    node.diagnose("node").assert_healthy();
    assert_eq!(node.must(state), before);

    let saved = node.must("tar -tzf $LAB/saved.tgz");
    assert!(saved.contains("agent/server-ca.crt") && !saved.contains(".key"), "{saved}");
}

#[test]
#[ignore = "needs the lab"]
fn without_root_it_says_what_was_denied() {
    let run = node("healthy").run(
        "chmod 700 /etc/rancher /var/lib/rancher /var/log/k3s-agent.log
         install $(command -v kubectl-diagnose) /run/
         setpriv --reuid 65534 --regid 65534 --clear-groups /run/kubectl-diagnose node -o json",
    );
    let report = run.report();
    assert_eq!(report.status, 3, "{run:#?}");
    assert!(report.sources("denied").contains(&"node/node1/files/etc/rancher/k3s/config.yaml"));
    assert!(run.stdout.contains("run this as root"));
}

#[test]
#[ignore = "needs the lab"]
fn an_agent_in_docker_is_read() {
    const DOCKER: &str = r#"case "$*" in
        *--format*) printf '%s\n' 'calm_otter rancher/rancher-agent:v2.9.1' 'shop example/shop:1' ;;
        *logs*calm_otter) echo "$(date -u +%FT%T.%NZ) ERROR: https://rancher.example.test/ping" \
            "is not accessible (Could not resolve host: rancher.example.test)" >&2 ;;
    esac"#;
    let run = Sandbox::start("lab/sandbox").run(&format!(
        "cat >$LAB/docker <<'END'\n#!/bin/sh\n{DOCKER}\nEND
         chmod +x $LAB/docker; touch /var/run/docker.sock
         PATH=$LAB:$PATH kubectl diagnose node -o json"
    ));
    let report = run.report();
    let finding = report.assert_cause("dns.name-not-found");
    assert_eq!(finding["evidence"][0]["source"], "node/node1/docker/rancher-agent-calm_otter.log");
    assert!(!run.stdout.contains("shop.log"));
}
