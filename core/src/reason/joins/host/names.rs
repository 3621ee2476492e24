//! Names that pods and nodes resolve differently.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::scene::may_share_machine;
use super::{Attempt, Claim, Claims, Scene, suspect};
use crate::catalog::{Confidence, ErrorKind, Stage, Target};
use crate::facts::agent::AgentResolver;
use crate::facts::cluster::{Corefile, HostAlias, Node};
use crate::facts::host::{Answer, HostsEntry, Lookup, Nameserver, Reached, SearchDomains};
use crate::facts::{Quote, Seen};
use crate::input::Vantage;

pub(super) fn join(scene: &Scene<'_>, claims: &mut Claims) {
    let is_ours =
        |attempt: &&Attempt<'_>| attempt.target == Target::Rancher || attempt.is_between_nodes();
    for attempt in
        scene.attempts.iter().filter(is_ours).filter(|attempt| attempt.address.ip().is_none())
    {
        if attempt.failure.kind.stage() == Stage::Name {
            unresolved(scene, attempt, claims);
            loopback_resolver(scene, attempt, claims);
        } else {
            wrong_answer(scene, attempt, claims);
            search_capture(scene, attempt, claims);
        }
    }
    lookups_alone(scene, claims);
    captured_lookup(scene, claims);
    shared_address(scene, claims);
    invalid_alias(scene, claims);
}

fn is_in_pod(quote: &Quote) -> bool {
    quote.place.vantage == Vantage::Pod
}

/// A lookup tells why a name failed, where curl hides it; the node's answer shows who can see it.
fn unresolved(scene: &Scene<'_>, attempt: &Attempt<'_>, claims: &mut Claims) {
    let name = &attempt.address.host;
    let is_same_view = |lookup: &&Seen<Lookup>| is_in_pod(&lookup.quote) == attempt.is_from_pod;
    let lookup = scene
        .all::<Lookup>()
        .iter()
        .filter(is_same_view)
        .rfind(|lookup| lookup.name == *name && !lookup.is_absolute);
    let on_node = scene.answers_on_nodes(name);
    let is_listed = |quote: &Quote| {
        scene.all::<HostsEntry>().iter().any(|entry| entry.quote.is_same_line(quote))
    };
    let on_node = on_node
        .iter()
        .find(|(_, quote)| is_listed(quote))
        .or(on_node.first())
        .filter(|_| attempt.is_from_pod);
    let (cause, confidence) = match (lookup.map(|lookup| &lookup.answer), attempt.failure.kind) {
        (Some(Answer::ServerUnreachable), _) => ("dns.resolver-unreachable", Confidence::Confirmed),
        (Some(Answer::ServerFailure), _) => ("dns.upstream-failing", Confidence::Confirmed),
        (Some(Answer::NoSuchName), _) => ("dns.name-not-found", Confidence::Confirmed),
        (_, ErrorKind::NoSuchHost) if on_node.is_some() => {
            ("dns.name-not-found", Confidence::Confirmed)
        }
        (_, ErrorKind::Unresolved) if on_node.is_some() => {
            ("dns.name-not-found", Confidence::Likely)
        }
        _ => return,
    };
    let mut claim = Claim::error(cause, confidence).about(name).cite(attempt.quote);
    if let Some(lookup) = lookup {
        claim = claim.cite(&lookup.quote);
    }
    if let Some((ip, quote)) = on_node.filter(|_| cause == "dns.name-not-found") {
        let note =
            if is_listed(quote) { "host.name-in-hosts-file" } else { "host.name-known-to-node" };
        claim = claim.note(note).value("node_answer", ip).cite(quote);
    }
    claims.add(claim);
}

fn loopback_resolver(scene: &Scene<'_>, attempt: &Attempt<'_>, claims: &mut Claims) {
    let in_agent = scene.all::<AgentResolver>().iter().find(|resolver| {
        resolver.quote.place == attempt.quote.place
            && resolver.nameservers.first().is_some_and(IpAddr::is_loopback)
    });
    let is_loopback = |target: &String| target.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let in_corefile = || {
        scene.all::<Corefile>().iter().find(|corefile| corefile.forwarders.iter().any(is_loopback))
    };
    // The distributions look behind systemd's stub, and behind no other.
    let on_node = || {
        let servers = scene
            .all::<Nameserver>()
            .iter()
            .filter(|server| may_share_machine(&server.quote, attempt.quote));
        servers
            .into_iter()
            .find(|server| server.0.is_loopback() && server.0 != IpAddr::from([127, 0, 0, 53]))
    };
    let found = match in_agent {
        // With the host's network, a loopback resolver may well be there.
        Some(resolver) if !attempt.is_from_pod => Some((Confidence::Possible, &resolver.quote)),
        Some(resolver) => Some((Confidence::Likely, &resolver.quote)),
        None if attempt.is_from_pod => in_corefile()
            .map(|seen| &seen.quote)
            .or_else(|| Some(&on_node()?.quote))
            .map(|quote| (Confidence::Likely, quote)),
        None => None,
    };
    if let Some((confidence, quote)) = found {
        claims.add(
            Claim::error("dns.loopback-resolver", confidence)
                .about(&attempt.address.host)
                .cite(quote)
                .cite(attempt.quote),
        );
    }
}

fn wrong_answer(scene: &Scene<'_>, attempt: &Attempt<'_>, claims: &mut Claims) {
    let name = &attempt.address.host;
    let looked_up = scene.looked_up(name, is_in_pod);
    let is_direct =
        !matches!(attempt.failure.kind, ErrorKind::ProxyUnreachable | ErrorKind::ProxyDenied);
    let dialled =
        attempt.ip().filter(|_| attempt.is_from_pod && is_direct).map(|ip| (ip, attempt.quote));
    let logged = || {
        let clue = scene
            .case
            .clues("agent-resolves")
            .into_iter()
            .rfind(|clue| attempt.is_from_pod && clue.get("name") == Some(name))?;
        Some((clue.get("answer")?.parse().ok()?, clue.event.quote))
    };
    let Some((pod_ip, pod_quote)) = looked_up.first().copied().or(dialled).or_else(logged) else {
        return;
    };
    if pod_ip.is_loopback() && attempt.target == Target::Rancher {
        return claims.add(
            Claim::error("net.server-url-loopback", Confidence::Confirmed)
                .about(&attempt.address)
                .cite(pod_quote)
                .cite(attempt.quote),
        );
    }
    let mut on_node = scene.answers_on_nodes(name);
    on_node.retain(|(ip, _)| ip.is_ipv4() == pod_ip.is_ipv4() && !ip.is_loopback());
    let Some(&(node_ip, node_quote)) = on_node.first() else { return };
    if on_node.iter().any(|(ip, _)| *ip == pod_ip || looked_up.iter().any(|(own, _)| own == ip)) {
        return claims.rule_out("dns.wrong-answer");
    }
    // A log may be older than a change of the record.
    let confidence = if looked_up.is_empty() { Confidence::Likely } else { Confidence::Confirmed };
    let claim = Claim::error("dns.wrong-answer", confidence)
        .about(&attempt.address)
        .note("host.answers-differ");
    claims.add(
        claim
            .value("pod_answer", pod_ip)
            .value("node_answer", node_ip)
            .cite(pod_quote)
            .cite(node_quote)
            .cite(attempt.quote),
    );
}

fn search_capture(scene: &Scene<'_>, attempt: &Attempt<'_>, claims: &mut Claims) {
    let name = &attempt.address.host;
    let claim = |confidence, domain: &str, quote| {
        let claim = Claim::error("dns.search-domain-capture", confidence).about(&attempt.address);
        claim.note("host.search-domain").value("domain", domain).cite(quote).cite(attempt.quote)
    };
    if let Some((domain, lookup)) = captured_by(scene, name) {
        return claims.add(claim(Confidence::Confirmed, domain, lookup));
    }
    // Without a lookup it is only a candidate, and only if a stranger answered.
    let is_stranger = matches!(attempt.failure.kind, ErrorKind::NameMismatch)
        || attempt.failure.status == Some(404);
    if !is_stranger || !attempt.is_from_pod || lookups_in_pods(scene, name).next().is_some() {
        return;
    }
    let searches_first = |resolver: &&Seen<AgentResolver>| {
        usize::from(resolver.ndots.unwrap_or(1)) > name.matches('.').count()
    };
    let of_agents = scene
        .all::<AgentResolver>()
        .iter()
        .filter(searches_first)
        .map(|resolver| (&resolver.search, &resolver.quote));
    let mut lists = of_agents
        .chain(scene.all::<SearchDomains>().iter().map(|list| (&list.fact.0, &list.quote)));
    if let Some((domain, quote)) = lists.find_map(|(list, quote)| {
        Some((list.iter().find(|domain| may_have_wildcard(domain))?, quote))
    }) {
        let is_served =
            attempt.failure.valid_for.iter().any(|valid| valid.ends_with(domain.as_str()))
                && !name.ends_with(domain.as_str());
        claims.add(claim(
            if is_served { Confidence::Likely } else { Confidence::Possible },
            domain,
            quote,
        ));
    }
}

fn lookups_in_pods<'s>(scene: &'s Scene<'_>, name: &str) -> impl Iterator<Item = &'s Seen<Lookup>> {
    let all = scene.all::<Lookup>().iter();
    all.filter(move |lookup| lookup.name == name && is_in_pod(&lookup.quote))
}

/// The search domain under which a pod's lookup of `name` was answered, and that lookup.
fn captured_by<'s>(scene: &'s Scene<'_>, name: &str) -> Option<(&'s str, &'s Quote)> {
    const CDN_MARKS: [&str; 5] = ["cdn", "edgekey", "edgesuite", "akadns", "cloudflare"];
    lookups_in_pods(scene, name).filter(|_| name.contains('.')).find_map(|lookup| {
        let domain = lookup.answered_as.as_ref()?.strip_prefix(name)?.strip_prefix('.')?;
        // A CDN's alias often starts with the name too, but then the absolute name gives it as well.
        let is_alias = CDN_MARKS.iter().any(|mark| domain.contains(mark))
            || lookups_in_pods(scene, name)
                .any(|other| other.is_absolute && other.answered_as == lookup.answered_as);
        (!domain.ends_with("cluster.local") && !is_alias).then_some((domain, &lookup.quote))
    })
}

/// Not the cluster's own domain, nor one that a cloud or a router hands out.
fn may_have_wildcard(domain: &str) -> bool {
    const PLAIN: [&str; 6] =
        [".local", ".internal", ".cloudapp.net", ".oraclevcn.com", ".localdomain", ".ts.net"];
    domain.contains('.')
        && !domain.contains("svc.")
        && !PLAIN.iter().any(|suffix| domain.ends_with(suffix))
}

/// A wildcard under a search domain takes every name, so any lookup shows it.
fn captured_lookup(scene: &Scene<'_>, claims: &mut Claims) {
    let names = scene.all::<Lookup>().iter().rev().take(16).map(|lookup| &lookup.name);
    let captured = names
        .filter(|name| !scene.is_tried(name))
        .find_map(|name| Some((name, captured_by(scene, name)?)));
    if let Some((name, (domain, quote))) = captured {
        let claim = Claim::error("dns.search-domain-capture", Confidence::Likely).about(name);
        claims.add(claim.note("host.search-domain").value("domain", domain).cite(quote));
    }
}

/// With no failed connection in the evidence, a pod's failed lookup of Rancher is the failure.
fn lookups_alone(scene: &Scene<'_>, claims: &mut Claims) {
    let is_ranchers = |name: &str| match &scene.case.rancher_url {
        Some(url) => url.address.host == name,
        None => name.contains("rancher") && !name.contains("cattle-system"),
    };
    let mut lookups = scene
        .all::<Lookup>()
        .iter()
        .filter(|lookup| is_in_pod(&lookup.quote) && !lookup.is_absolute);
    let Some(lookup) = lookups.rfind(|lookup| is_ranchers(&lookup.name)) else { return };
    // An agent may have an alias or a proxy that the pod of the lookup lacks.
    let is_aliased =
        scene.all::<HostAlias>().iter().any(|alias| alias.names.contains(&lookup.name));
    let is_tried = scene.is_tried(&lookup.name);
    let is_reached = scene.all::<Reached>().iter().any(|reached| is_in_pod(&reached.quote));
    if is_aliased || is_tried || is_reached || captured_by(scene, &lookup.name).is_some() {
        return;
    }
    let on_node = scene.answers_on_nodes(&lookup.name);
    let claim = match (&lookup.answer, on_node.first()) {
        (Answer::NoSuchName | Answer::Nothing, _) => {
            Claim::error("dns.name-not-found", Confidence::Likely)
        }
        (Answer::ServerUnreachable, _) => {
            Claim::error("dns.resolver-unreachable", Confidence::Likely)
        }
        (Answer::ServerFailure, _) => Claim::error("dns.upstream-failing", Confidence::Likely),
        (Answer::Addresses(own), Some((ip, quote)))
            if on_node.iter().all(|(ip, _)| !own.contains(ip)) =>
        {
            let claim =
                suspect("dns.wrong-answer", Confidence::Possible, None).note("host.answers-differ");
            let Some(own) = own.iter().find(|own| own.is_ipv4() == ip.is_ipv4()) else { return };
            claim.value("pod_answer", own).value("node_answer", ip).cite(quote)
        }
        (Answer::Addresses(_), _) => return,
    };
    claims.add(claim.about(&lookup.name).cite(&lookup.quote));
}

/// Two lines of a hosts file that give one address to two nodes.
fn shared_address(scene: &Scene<'_>, claims: &mut Claims) {
    let is_node = |name: &str| scene.all::<Node>().iter().any(|node| node.name == name);
    let stem = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let mut first_use: BTreeMap<_, &Seen<HostsEntry>> = BTreeMap::new();
    for entry in scene
        .all::<HostsEntry>()
        .iter()
        .filter(|entry| !entry.ip.is_loopback() && !entry.ip.is_unspecified())
    {
        let earlier = *first_use.entry((&entry.quote.place.source, entry.ip)).or_insert(entry);
        let (Some(one), Some(other)) = (earlier.names.first(), entry.names.first()) else {
            continue;
        };
        if one != other && (stem(one) == stem(other) || (is_node(one) && is_node(other))) {
            let claim =
                Claim::warning("dns.hosts-file-conflict", Confidence::Likely).about(entry.ip);
            return claims.add(claim.cite(&earlier.quote).cite(&entry.quote));
        }
    }
}

fn invalid_alias(scene: &Scene<'_>, claims: &mut Claims) {
    // Other stand-ins, such as `x.x.x.x`, are how people hide an address.
    for alias in scene
        .all::<HostAlias>()
        .iter()
        .filter(|alias| alias.ip.starts_with(['{', '$']) || alias.ip.contains([' ', '/']))
    {
        let failure =
            scene.attempts.iter().find(|attempt| alias.names.contains(&attempt.address.host));
        let claim = Claim::warning("dns.host-alias-invalid", Confidence::Likely).cite(&alias.quote);
        claims.add(failure.into_iter().fold(claim, |claim, attempt| claim.cite(attempt.quote)));
    }
}
