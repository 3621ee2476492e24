//! The facts that only other joins use, and which lines are left to other readers.

use super::{Block, Documents, Sink};
use crate::facts::agent::AgentSettings;
use crate::facts::cluster::{Corefile, Endpoints, HostAlias, HostPort, Node, PodSpec, Service};
use crate::facts::{Fact, Seen};

fn read(text: &str) -> (Sink, Block) {
    let (mut sink, block, mut documents) =
        (Sink::default(), Block::sample(text), Documents::default());
    block.lines().for_each(|line| documents.offer(line, &mut sink));
    documents.close(&mut sink);
    super::read(&block, &mut sink);
    (sink, block)
}

fn facts<T: Fact + Clone>(text: &str) -> Vec<Seen<T>> {
    read(text).0.facts.all().to_vec()
}

fn strings<T: ToString>(seen: &[Seen<T>]) -> Vec<String> {
    seen.iter().map(|seen| seen.fact.to_string()).collect()
}

const AGENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: cattle-cluster-agent, namespace: cattle-system}
spec:
  template:
    spec:
      containers:
      - env:
        - name: CATTLE_CA_CHECKSUM
        - name: CATTLE_SERVER
          value: https://rancher.example.com  # was .org
        - {name: NO_PROXY, value: \"10.0.0.0/8,.svc\"}
        ports: [{containerPort: 53, hostPort: 53, protocol: UDP}, {hostPort: 443}]
      hostAliases:
      - hostnames:
        - rancher.example.com
        ip: {{ 192.0.2.7 }}
";

#[test]
fn an_agents_manifest_gives_its_settings() {
    let settings = &facts::<AgentSettings>(AGENT)[0];
    assert_eq!(settings.server_url.as_deref(), Some("https://rancher.example.com"));
    assert_eq!((settings.ca_checksum.as_deref(), settings.quote.line), (Some(""), 11));
    assert_eq!(facts::<PodSpec>(AGENT)[0].proxy[0].1, "10.0.0.0/8,.svc");
    assert_eq!(facts::<HostPort>(AGENT).iter().map(|own| own.port).collect::<Vec<_>>(), [443]);
}

#[test]
fn host_aliases_are_read_from_a_manifest_or_a_patch() {
    let patch = "\"hostAliases\": [\n{\n\"ip\": \"{{ 192.0.2.7 }}\",\n\"hostnames\": [\"rancher.example.com\"]";
    for text in [AGENT, &AGENT[AGENT.find("hostAliases").unwrap()..], patch] {
        let alias = &facts::<HostAlias>(text)[0];
        assert_eq!(
            (alias.ip.as_str(), alias.names.join(",").as_str()),
            ("{{ 192.0.2.7 }}", "rancher.example.com")
        );
    }
}

#[test]
fn a_described_pod_gives_its_host_ports_and_node() {
    let ports = facts::<HostPort>(
        "Name: edge-x2l4q\nNamespace: shop\nNode: alder/192.0.2.7\nStatus: Running\nIP: 10.42.0.4\n\
         Containers:\n  main:\n    Host Ports:  80/TCP, 443/UDP, 0/TCP\n",
    );
    let [port] = &ports[..] else { panic!("{ports:?}") };
    assert_eq!((port.port, port.node.as_deref(), port.quote.line), (80, Some("alder"), 8));
}

#[test]
fn node_args_are_read_in_every_form() {
    let forms = [
        "annotations:\n  k3s.io/node-args: '[\"agent\",\"--kube-proxy-arg\",\n    \"proxy-mode=ipvs\"]'",
        r#""rke2.io/node-args": "[\"agent\",\"--kube-proxy-arg\",\"proxy-mode=ipvs\"]","#,
        "Name: birch\nRoles: <none>\nAnnotations:  a: b\n    k3s.io/node-args:\n      [\"agent\",\"--kube-proxy-arg\",\"proxy-mode=ipvs\",\"--no...",
    ];
    for text in forms {
        let args = facts::<Node>(text).into_iter().find_map(|node| node.fact.args);
        assert_eq!(args.expect(text).fact, ["agent", "--kube-proxy-arg", "proxy-mode=ipvs"]);
    }
}

#[test]
fn a_service_publishes_the_addresses_that_kube_proxy_captures() {
    let forms = [
        "kind: Service\nmetadata:\n  name: edge\nspec:\n  clusterIP: 10.43.0.9\nstatus:\n  loadBalancer:\n    ingress:\n    - ip: 192.0.2.7\n    - ip: 192.0.2.8\n      ipMode: Proxy",
        "Name: edge\nNamespace: shop\nIP: 10.43.0.9\nLoadBalancer Ingress: 192.0.2.7 (VIP), 192.0.2.8 (Proxy)\nTargetPort: 80/TCP",
        "shop edge LoadBalancer 10.43.0.9 192.0.2.7 80:30080/TCP 9d",
    ];
    for text in forms {
        let service = &facts::<Service>(text)[0];
        assert_eq!(
            [strings(&service.cluster_ips), strings(&service.external_ips)],
            [["10.43.0.9"], ["192.0.2.7"]]
        );
    }
}

#[test]
fn masked_backends_are_not_taken_for_none() {
    let endpoints =
        facts::<Endpoints>("NAME ENDPOINTS AGE\nrancher x.x.x.x:444 9d\nkube-dns <none> 9d");
    assert_eq!(
        endpoints.iter().map(|own| own.name.name.as_str()).collect::<Vec<_>>(),
        ["kube-dns"]
    );
}

#[test]
fn corefile_gives_forwarders_and_hosts() {
    let corefile = &facts::<Corefile>(
        "apiVersion: v1\ndata:\n  Corefile: |\n    .:53 {\n        forward . 192.0.2.53 {\n    }\n  NodeHosts: |\n    192.0.2.7 alder\nkind: ConfigMap\n",
    )[0];
    assert_eq!(corefile.forwarders, ["192.0.2.53"]);
    assert_eq!(corefile.hosts, [([192, 0, 2, 7].into(), "alder".to_owned())]);
}

#[test]
fn other_documents_are_left_alone() {
    let others = [
        "{\n  \"kind\": \"Status\",\n  \"apiVersion\": \"v1\",\n  \"metadata\": {},\n  \"message\": \"Unauthorized\"\n}",
        r#"{"kind":"Status","apiVersion":"v1","metadata":{},"details":{"name":"x"},"code":403}"#,
        "apiVersion: v1\nclusters:\n- cluster:\n    server: https://192.0.2.7:6443\nkind: Config",
        "server: https://192.0.2.7:9345\ntls-san:\n  - alder",
        r#"{"level":"warn","msg":"slow disk"}"#,
        "Name:   rancher.example.com\nAddress: 192.0.2.7",
    ];
    for text in others {
        assert!(!read(text).1.lines().any(|line| line.is_claimed()), "{text}");
    }
}
