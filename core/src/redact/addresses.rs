//! Stand-ins for IP addresses that keep equality and subnets.
//!
//! Two addresses share a prefix after the mapping exactly if they shared one before. At each bit,
//! the branch that is met first gets a fixed value, so no key exists that could undo it.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

/// Ranges whose addresses mean the same everywhere, and stay: special ones, the defaults of the
/// distributions, Docker and hypervisors, and well-known resolvers.
const KEPT: &str = "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 224.0.0.0/3 10.42.0.0/15 10.96.0.0/16 \
    10.52.0.0/15 10.0.2.0/24 \
    10.244.0.0/16 172.17.0.0/24 8.8.8.0/24 8.8.4.0/24 1.1.1.0/24 9.9.9.0/24 ::/96 ff00::/8 \
    2001:cafe:42::/47";
/// Ranges that their addresses do not leave, so that private stays private.
const CLOSED: &str = "10.0.0.0/8 172.16.0.0/12 172.17.0.0/16 192.168.0.0/16 100.64.0.0/10 \
    10.96.0.0/12 fd00::/8 fe80::/64 2000::/3";
/// The bits of the first address met.
const PATTERN: u128 = 0xC9B5_D3A7_C9B5_D3A7_C9B5_D3A7_C9B5_D3A7;
const MAX_BRANCHES: usize = 500_000;

pub(super) struct Addresses {
    kept: Vec<IpNet>,
    /// Whether the bit after a prefix is flipped, by family, prefix length and prefix.
    flips: BTreeMap<(bool, u8, u128), bool>,
    pub(super) is_full: bool,
}

impl Addresses {
    pub(super) fn new() -> Self {
        let networks =
            |list: &'static str| list.split(' ').filter_map(|net| net.parse::<IpNet>().ok());
        let mut flips = BTreeMap::new();
        for network in networks(KEPT).chain(networks(CLOSED)) {
            flips.extend(
                (0..network.prefix_len()).map(|length| (branch(network.addr(), length), false)),
            );
        }
        Self { kept: networks(KEPT).collect(), flips, is_full: false }
    }

    /// The last byte stays: it tells gateways, networks and broadcasts, and identifies nobody.
    pub(super) fn stand_in(&mut self, address: IpAddr) -> IpAddr {
        if self.kept.iter().any(|network| network.contains(&address)) {
            return address;
        }
        let original = bits(address);
        let mut mapped = original;
        for length in 0..if address.is_ipv4() { 24 } else { 120 } {
            let bit = 1 << (127 - length);
            let key = branch(address, length);
            let flip = self.flips.get(&key).copied().unwrap_or_else(|| {
                let flip = (original ^ PATTERN) & bit != 0;
                self.is_full = self.flips.len() >= MAX_BRANCHES;
                if !self.is_full {
                    self.flips.insert(key, flip);
                }
                flip
            });
            mapped ^= if flip { bit } else { 0 };
        }
        match address {
            IpAddr::V4(_) => Ipv4Addr::from_bits((mapped >> 96) as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(mapped).into(),
        }
    }

    /// The stand-in of `address/length`. A network's address stays a network's address.
    pub(super) fn stand_in_with_prefix(&mut self, address: IpAddr, length: u8) -> IpAddr {
        let mapped = self.stand_in(address);
        match (IpNet::new(address, length), IpNet::new(mapped, length)) {
            (Ok(before), Ok(after)) if before.network() == address => after.network(),
            _ => mapped,
        }
    }
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn branch(address: IpAddr, length: u8) -> (bool, u8, u128) {
    (address.is_ipv4(), length, bits(address) & !(u128::MAX >> length))
}
