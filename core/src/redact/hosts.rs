//! Stand-ins for host names. They are given label by label, so a name still matches its wildcard,
//! its search domain and its short form.

use std::collections::BTreeMap;

/// Domains that belong to software or to a cluster, not to the user.
const PUBLIC_DOMAINS: &str = "k8s.io x-k8s.io kubernetes.io cattle.io rancher.io rancher.com \
    rancher.cn k3s.io rke2.io docker.io docker.com quay.io gcr.io ghcr.io github.com \
    githubusercontent.com golang.org go.uber.org gopkg.in etcd.io coreos.com projectcalico.org \
    tigera.io cilium.io cert-manager.io letsencrypt.org helm.sh longhorn.io harvesterhci.io suse.com \
    containerd.io traefik.io metallb.io curl.se curl.haxx.se cluster.local ingress.local \
    traefik.default in-addr.arpa ip6.arpa";
/// The endings by which a dotted word is a host, not a file or a field.
const TOP_LEVEL: &str = "com net org edu gov mil io co biz dev app cloud tech xyz site online top \
    local lan home corp internal intra intranet private lab test example invalid localdomain arpa \
    ai at au be br ca ch cn cz de dk es eu fi fr hk hu ie il in ir it jp kr mx nl no nz pl pt ro ru \
    se sg tr tw ua uk us vn za";
/// Labels that identify nobody, and that messages use as words.
const GENERIC: &str = "localhost localdomain rancher k3s rke rke2 k8s kubernetes kube server servers \
    agent agents node nodes master worker control plane control-plane controlplane etcd api www \
    registry proxy ingress default svc cluster local internal host hostname name docker ubuntu debian \
    centos linux root user admin test dev prod lab home example com net org co in io no ca app \
    cloud compute ec2 sslip nip true false null none not is the for and on to of failed error \
    unknown ready status kubelet systemd kernel containerd harvester ip dns db mysql postgres vip lb \
    rke2-server rke2-agent k3s-server k3s-agent rancher-server rancher-agent rancher-webhook \
    cattle-system kube-system ip6-localhost ip6-loopback redacted x xx xxx xxxx";
const MAX_LABELS: usize = 100_000;
const LONGEST_LABEL: usize = 63;

#[derive(Default)]
pub(super) struct Hosts {
    labels: BTreeMap<String, Label>,
    pub(super) is_full: bool,
}

struct Label {
    number: usize,
    /// It names a machine, so it is replaced outside domain names too.
    is_machine: bool,
}

impl Hosts {
    /// Notes a word that its context shows to be a host.
    pub(super) fn learn(&mut self, name: &str) {
        let first = name.split('.').next().unwrap_or(name);
        let is_name = first.len() > 1
            && first.starts_with(|c: char| c.is_ascii_alphabetic())
            && !first.contains('_');
        // `git.corp.com` must not make a host of every `git`.
        let stands_alone = first == name || first.contains(|c: char| c.is_ascii_digit());
        if is_name
            && stands_alone
            && !is_public(name)
            && let Some(label) = self.label(first)
        {
            label.is_machine = true;
        }
    }

    /// `word` with its hosts replaced. `is_host` says that its context shows it to be one.
    pub(super) fn rewrite(&mut self, word: &str, is_host: bool) -> String {
        let domain = word.rsplit_once('.').filter(|(labels, top)| {
            let is_top = is_among(top, TOP_LEVEL) && !labels.contains('_');
            is_top || (is_host && top.starts_with(|c: char| c.is_ascii_alphabetic()))
        });
        match domain {
            Some((labels, top)) if !is_public(word) => {
                self.learn(word);
                let mut labels: Vec<_> =
                    labels.split('.').map(|label| self.stand_in(label)).collect();
                labels.push(if is_among(top, TOP_LEVEL) {
                    top.to_owned()
                } else {
                    self.stand_in(top)
                });
                labels.join(".")
            }
            _ => self.replace_machines(word),
        }
    }

    /// Replaces the names of machines, also inside longer names such as `etcd-NODE`.
    fn replace_machines(&mut self, word: &str) -> String {
        let lower = word.to_ascii_lowercase();
        let mut ends: Vec<usize> = word.match_indices(['-', '_', '.']).map(|(at, _)| at).collect();
        ends.push(word.len());
        let mut output = String::new();
        let (mut start, mut next) = (0, 0);
        while next < ends.len() {
            let candidates =
                (next..ends.len()).take_while(|&index| ends[index] - start <= LONGEST_LABEL);
            let is_machine = |&index: &usize| {
                self.labels.get(&lower[start..ends[index]]).is_some_and(|label| label.is_machine)
            };
            if let Some(longest) = candidates.filter(is_machine).last() {
                next = longest;
                output += &self.stand_in(&word[start..ends[next]]);
            } else {
                output += &word[start..ends[next]];
            }
            start = ends[next] + 1;
            output += word.get(ends[next]..start).unwrap_or_default();
            next += 1;
        }
        output
    }

    fn stand_in(&mut self, label: &str) -> String {
        if label.is_empty() || is_among(label, GENERIC) {
            return label.to_owned();
        }
        // Capitals in a node's name are a fault of their own.
        let stem = if label.contains(|c: char| c.is_ascii_uppercase()) { "Anon" } else { "anon" };
        format!("{stem}{}", self.label(label).map_or(0, |label| label.number))
    }

    fn label(&mut self, text: &str) -> Option<&mut Label> {
        if text.len() > LONGEST_LABEL || is_among(text, GENERIC) {
            return None;
        }
        let (key, number) = (text.to_ascii_lowercase(), self.labels.len() + 1);
        if number > MAX_LABELS && !self.labels.contains_key(&key) {
            self.is_full = true;
            return None;
        }
        Some(self.labels.entry(key).or_insert(Label { number, is_machine: false }))
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_public(name: &str) -> bool {
    let is_under = |domain| {
        name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let is_service =
        name.split('.').skip(1).any(|label| label == "svc" || label.ends_with("-system"));
    // Sysctls and container labels are written like domains, but backwards.
    is_service
        || name.starts_with("net.")
        || name.starts_with("io.")
        || PUBLIC_DOMAINS.split(' ').any(is_under)
}
