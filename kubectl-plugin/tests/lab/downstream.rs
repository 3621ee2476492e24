//! `rancher-agent` on a cluster whose agent has a real fault.

use crate::sandbox::{Sandbox, cluster};

fn check(fault: &str, id: &str) {
    let mut lab = cluster();
    lab.set_agent(fault);
    lab.diagnose("rancher-agent").assert_cause(id);
}

fn assert_no_probe_pod(lab: &Sandbox) {
    let pods = lab.must("kubectl -n cattle-system get pods -o name");
    assert!(!pods.contains("probe"), "{pods}");
}

#[test]
#[ignore = "needs the lab"]
fn a_host_port_takes_ranchers_port() {
    check("hostport", "net.hostport-shadow");
}

#[test]
#[ignore = "needs the lab"]
fn only_the_node_knows_the_name() {
    check("hosts-only-name", "dns.name-not-found");
}

#[test]
#[ignore = "needs the lab"]
fn the_agent_has_an_old_checksum() {
    check("ca-checksum", "tls.ca-checksum-mismatch");
}

#[test]
#[ignore = "needs the lab"]
fn a_healthy_cluster_is_only_read() {
    let mut lab = cluster();
    lab.set_agent("healthy");
    let requests = lab.audit("lab", || lab.diagnose("rancher-agent").assert_healthy());
    assert!(requests.iter().any(|request| request == "list pods"), "{requests:?}");
    let is_read = |request: &String| request.starts_with("get ") || request.starts_with("list ");
    assert!(requests.iter().all(is_read), "{requests:?}");
    assert_eq!(lab.must("stat -c %a $LAB/saved.tgz"), "600\n");
}

#[test]
#[ignore = "needs the lab"]
fn no_probe_leaves_ranchers_url_alone() {
    let mut lab = cluster();
    lab.set_agent("healthy");
    let is_probed = |flags| {
        let report = lab.diagnose(&format!("rancher-agent {flags}"));
        report.sources("read").iter().any(|name| name.starts_with("workstation/"))
    };
    assert!(is_probed("") && !is_probed("--no-probe"));
}

#[test]
#[ignore = "needs the lab"]
fn a_cluster_without_an_agent_says_so() {
    let mut lab = cluster();
    lab.set_agent("no-agent");
    let run = lab.run("COLUMNS=120 kubectl diagnose rancher-agent");
    let text = run.stdout.to_lowercase();
    assert!(run.status != 1 && text.contains("no rancher agent"), "{run:#?}");
}

#[test]
#[ignore = "needs the lab"]
fn the_probe_pod_shows_a_wrong_answer_and_is_removed() {
    let mut lab = cluster();
    lab.set_agent("wrong-answer");
    let requests = lab.audit("lab", || {
        let report = lab.diagnose("rancher-agent --probe-from-cluster --no-probe");
        assert_eq!(report.assert_cause("dns.wrong-answer")["confidence"], "confirmed");
    });
    let is_write =
        |request: &&String| !request.starts_with("get ") && !request.starts_with("list ");
    assert_eq!(
        requests.iter().filter(is_write).collect::<Vec<_>>(),
        ["create pods", "delete pods"]
    );
    assert_no_probe_pod(&lab);

    // The wrong address keeps the pod busy for seconds. `set -m` lets a background job see Ctrl-C.
    let interrupted = lab.run(
        "set -m
         kubectl diagnose rancher-agent --probe-from-cluster &
         until kubectl -n cattle-system get pods | grep -e -probe-; do kill -0 $!; done
         kill -INT $!; wait $!",
    );
    interrupted.assert_refused("interrupted");
    assert!(interrupted.stderr.contains("Creating pod cattle-system/"), "{interrupted:#?}");
    assert_no_probe_pod(&lab);
}

#[test]
#[ignore = "needs the lab"]
fn the_probe_pod_meets_the_restricted_policy() {
    let mut lab = cluster();
    lab.set_agent("healthy");
    let label = "kubectl label namespace cattle-system pod-security.kubernetes.io/enforce";
    let run = lab.run(&format!(
        "{label}=restricted >&2; trap '{label}- >&2' EXIT
         kubectl diagnose rancher-agent --probe-from-cluster -o json"
    ));
    let report = run.report();
    report.assert_healthy();
    let read = report.sources("read");
    assert!(read.iter().any(|name| name.starts_with("pod/")), "{read:?}");
    assert_no_probe_pod(&lab);
}
