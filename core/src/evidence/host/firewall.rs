//! Reads packet filters: `iptables-save`, `iptables -L`, `nft list`, `firewall-cmd` and `ufw`.

use super::{Block, Command, Line, Sink};
use crate::facts::host::{Firewall, Hazard, OpenPorts, PortRedirect, Protocol};

const EVERYTHING: OpenPorts = OpenPorts { protocol: None, ports: 0..=u16::MAX };

pub(super) fn read(block: &Block, command: &Command<'_>, sink: &mut Sink) {
    let text = block.text();
    if text.contains("CNI-DN-") {
        read_redirects(block, sink);
    }
    if command.program == "firewall-cmd"
        && let Some(state) = block.lines().find(|line| line.text == "running")
    {
        sink.add(Hazard::FirewalldRunning, state.quote());
    }
    // A filtered listing may lack the very rule that opens a port.
    if command.is_piped {
        return;
    }
    let firewall = if text.contains("-A INPUT ") {
        iptables(block)
    } else if text.contains("icmp-block-inversion:") {
        firewalld(block)
    } else if text.contains("Status: active") {
        ufw(block)
    } else {
        None
    };
    if let Some((firewall, line)) = firewall {
        sink.add(firewall, line.quote());
    }
}

/// The rules of the CNI `portmap` plugin, in any of the three notations.
fn read_redirects(block: &Block, sink: &mut Sink) {
    let mut in_chain = false;
    for line in block.lines() {
        let text = line.text.trim_start();
        if text.starts_with("Chain ") || text.starts_with("chain ") {
            in_chain = text.contains("CNI-DN-");
        }
        let is_redirect = (in_chain || text.starts_with("-A CNI-DN-"))
            && (text.contains("DNAT") || text.contains("dnat"));
        let is_jump = text.contains("CNI-DN-") && text.contains("dports");
        if (is_redirect || is_jump) && !text.contains("udp") {
            for open in destination_ports(text, None) {
                sink.add(PortRedirect { port: *open.ports.start() }, line.quote());
            }
        }
    }
}

/// Errs towards "open": any rule that accepts a port or a source counts, whatever its chain.
fn iptables(block: &Block) -> Option<(Firewall, Line<'_>)> {
    let is_catch_all = |line: &Line<'_>| {
        ["-A INPUT -j REJECT", "-A INPUT -j DROP"].iter().any(|rule| line.text.starts_with(rule))
    };
    let is_policy = |line: &Line<'_>| {
        [":INPUT DROP", "-P INPUT DROP"].iter().any(|rule| line.text.starts_with(rule))
    };
    let last_word = block.lines().find(is_catch_all).or_else(|| block.lines().find(is_policy))?;
    let mut open = Vec::new();
    for rule in block.lines().map(|line| line.text).filter(|rule| rule.ends_with("-j ACCEPT")) {
        if ["-A FORWARD", "-A OUTPUT", "-A KUBE-", "-A cali", "-A DOCKER", "-A FLANNEL"]
            .iter()
            .any(|chain| rule.starts_with(chain))
        {
            continue;
        }
        if rule.contains("--dport") {
            let protocol = rule.split_once("-p ").and_then(|(_, rest)| protocol(rest.get(..3)?));
            open.extend(destination_ports(rule, protocol));
        } else if rule.contains(" -s ")
            || rule.contains("trusted")
            || (rule.contains(" -i ") && !rule.contains(" -i lo "))
        {
            open.push(EVERYTHING);
        }
    }
    Some((Firewall { rejects: last_word.text.contains("REJECT"), open }, last_word))
}

fn firewalld(block: &Block) -> Option<(Firewall, Line<'_>)> {
    let mut open = Vec::new();
    let (mut is_active, mut rejects, mut shown) = (false, true, None);
    for line in block.lines() {
        let text = line.text.trim();
        let Some((key, value)) = text.split_once(':').filter(|_| !text.starts_with("rule ")) else {
            if text.starts_with("rule ") && text.ends_with("accept") {
                open.push(EVERYTHING);
            } else if !text.is_empty() {
                is_active = text.contains("active)");
            }
            continue;
        };
        match (key, value.trim()) {
            _ if !is_active => {}
            ("target", "ACCEPT") => open.push(EVERYTHING),
            ("target", "DROP") => rejects = false,
            ("services", names) => open.extend(names.split(' ').filter_map(service)),
            ("ports", list) => {
                open.extend(list.split(' ').filter_map(ports_and_protocol));
                shown = shown.or(Some(line));
            }
            _ => {}
        }
    }
    Some((Firewall { rejects, open }, shown?))
}

fn ufw(block: &Block) -> Option<(Firewall, Line<'_>)> {
    let status = block.lines().find(|line| line.text.trim() == "Status: active")?;
    if block.text().contains("allow (incoming)") {
        return None;
    }
    let allowed =
        block.lines().filter(|line| line.text.contains(" ALLOW") || line.text.contains(" LIMIT"));
    let open = allowed.filter(|line| !line.text.ends_with("0.0/16")).flat_map(|line| {
        let rule = line.text.rsplit(']').next().unwrap_or(line.text);
        let to = rule.split_whitespace().next().unwrap_or_default();
        let (list, protocol_name) = to.split_once('/').unwrap_or((to, ""));
        let listed: Vec<_> = list
            .split(',')
            .filter_map(|range| port_range(range, protocol(protocol_name)))
            .collect();
        if listed.is_empty() { service(to).into_iter().collect() } else { listed }
    });
    Some((Firewall { rejects: false, open: open.collect() }, status))
}

/// What a named service opens. One that we do not know may open anything.
fn service(name: &str) -> Option<OpenPorts> {
    match name {
        "" | "ssh" | "OpenSSH" | "cockpit" | "dhcpv6-client" | "mdns" | "samba-client" => None,
        "http" => port_range("80", Some(Protocol::Tcp)),
        "https" => port_range("443", Some(Protocol::Tcp)),
        _ => Some(EVERYTHING),
    }
}

fn destination_ports(rule: &str, protocol: Option<Protocol>) -> impl Iterator<Item = OpenPorts> {
    let after = ["dports ", "dport ", "dpt:"].iter().find_map(|key| rule.split_once(key));
    let list = after.and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
    list.split(',').filter_map(move |range| port_range(range, protocol))
}

/// `2379-2380/tcp`.
fn ports_and_protocol(word: &str) -> Option<OpenPorts> {
    let (range, name) = word.split_once('/')?;
    port_range(range, protocol(name))
}

fn port_range(range: &str, protocol: Option<Protocol>) -> Option<OpenPorts> {
    let (first, last) = range.split_once([':', '-']).unwrap_or((range, range));
    Some(OpenPorts { protocol, ports: first.parse().ok()?..=last.parse().ok()? })
}

fn protocol(name: &str) -> Option<Protocol> {
    match name {
        "tcp" => Some(Protocol::Tcp),
        "udp" => Some(Protocol::Udp),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::facts_in;
    use super::*;

    #[test]
    fn a_host_port_is_found_in_each_notation() {
        for text in [
            "-A CNI-DN-3ae -p tcp -m tcp --dport 443 -j DNAT --to-destination 10.42.0.4:443",
            "Chain CNI-DN-3ae (0 references)\nDNAT       6    --  0.0.0.0/0            0.0.0.0/0            tcp dpt:443 to:10.42.0.4:443\nChain DOCKER (2 references)\nDNAT 6 -- 0.0.0.0/0 0.0.0.0/0 tcp dpt:80 to:172.17.0.2:80",
            "\tchain CNI-DN-3ae {\n\t\ttcp dport 443 counter packets 0 bytes 0 dnat to 10.42.0.4:443",
        ] {
            let ports: Vec<_> =
                facts_in::<PortRedirect>(text).iter().map(|rule| rule.port).collect();
            assert_eq!(ports, [443], "{text}");
        }
    }

    #[test]
    fn each_firewall_shows_what_it_admits() {
        for text in [
            "-A INPUT -i lo -j ACCEPT\n-A INPUT -p tcp -m multiport --dports 2379:2380,6443 -j ACCEPT\n-A INPUT -j REJECT --reject-with icmp-host-prohibited",
            "public (active)\n  target: default\n  icmp-block-inversion: no\n  services: dhcpv6-client ssh\n  ports: 6443/tcp 2379-2380/tcp",
            "Status: active\n\nTo   Action   From\nOpenSSH   ALLOW   Anywhere\n2379:2380,6443/tcp   ALLOW   Anywhere",
        ] {
            let firewall = &facts_in::<Firewall>(text)[0];
            let admitted = [2380, 6443, 9345].map(|port| firewall.admits(Protocol::Tcp, port));
            assert_eq!(admitted, [true, true, false], "{text}");
            assert!(!firewall.admits(Protocol::Udp, 6443), "{text}");
        }
    }

    #[test]
    fn kube_proxys_rejects_are_no_firewall() {
        let text = "-A INPUT -j KUBE-FIREWALL\n-A KUBE-SERVICES -d 10.43.9.9/32 -p tcp -m comment --comment \"shop/cart has no endpoints\" -m tcp --dport 80 -j REJECT";
        assert!(facts_in::<Firewall>(text).is_empty());
    }
}
