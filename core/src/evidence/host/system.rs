//! Reads `df`, `sysctl`, `timedatectl`, `lsmod`, `getenforce`, `/proc/cgroups` and versions.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{Block, Command, Row, Sink};
use crate::catalog::Distro;
use crate::facts::host::{ClockAdrift, ClockReading, FullDisk, Hazard, Release, Sysctl};

/// From here the kubelet, by its defaults, collects images; at 90 or 95 it evicts pods.
const FULL_PERCENT: u8 = 85;

const NODE_MODULES: [&str; 2] = ["br_netfilter", "overlay"];

const SYSCTLS: [&str; 7] = [
    "net.ipv4.ip_forward",
    "net.bridge.bridge-nf-call-iptables",
    "fs.inotify.max_user_instances",
    "vm.overcommit_memory",
    "vm.panic_on_oom",
    "kernel.panic",
    "kernel.panic_on_oops",
];

pub(super) fn disk(row: &Row<'_>, sink: &mut Sink) -> Option<()> {
    let [device, _, _, .., used, mount] = row.words else { return None };
    let percent =
        used.strip_suffix('%')?.parse().ok().filter(|percent| *percent >= FULL_PERCENT)?;
    // Images, snaps and pods' own mounts are always full or repeat another filesystem.
    let is_image = ["/dev/loop", "/dev/sr", "overlay", "composefs", "squashfs"]
        .iter()
        .any(|name| device.starts_with(name));
    let is_pods = mount.contains("/pods/") || mount.starts_with("/run/");
    (mount.starts_with('/') && !is_image && !is_pods)
        .then(|| sink.add(FullDisk { mount: (*mount).to_owned(), percent }, row.line.quote()))
}

pub(super) fn sysctl(row: &Row<'_>, sink: &mut Sink) -> Option<()> {
    let [key, "=", value] = row.words else { return None };
    let key = SYSCTLS.into_iter().find(|known| known == key)?;
    row.yields(Sysctl { key, value: value.parse().ok()? }, sink)
}

pub(super) fn clock(row: &Row<'_>, sink: &mut Sink) -> Option<()> {
    let time = match row.words {
        ["System", "clock", "synchronized:", "no"] | ["NTP", "synchronized:", "no"] => {
            return row.yields(ClockAdrift, sink);
        }
        ["Universal", "time:", _, date, time, "UTC"] => format!("{date}T{time}").parse().ok()?,
        [_, month, day, time, "UTC", year] => {
            DateTime::strptime("%b %d %T %Y", format!("{month} {day} {time} {year}")).ok()?
        }
        _ => return None,
    };
    row.yields(ClockReading(Offset::UTC.to_timestamp(time).ok()?), sink)
}

pub(super) fn release(row: &Row<'_>, sink: &mut Sink) -> Option<()> {
    let (distro, version) = match row.words {
        ["k3s", "version", version, ..] => (Distro::K3s, version),
        ["rke2", "version", version, ..] => (Distro::Rke2, version),
        _ => return None,
    };
    let minor = version.strip_prefix("v1.")?.split('.').next()?.parse().ok()?;
    row.yields(Release { distro, minor }, sink)
}

pub(super) fn hazard(row: &Row<'_>, sink: &mut Sink) -> Option<()> {
    let hazard = match row.words {
        ["Process:", _, step, module, .., "status=1/FAILURE)"] if step.ends_with("/modprobe") => {
            Hazard::ModuleFailed(NODE_MODULES.into_iter().find(|known| known == module)?)
        }
        ["Enforcing"] | ["Current", "mode:", "enforcing"] => Hazard::SelinuxEnforcing,
        ["memory", hierarchy, _, "0"] if hierarchy.parse::<u32>().is_ok() => {
            Hazard::MemoryCgroupOff
        }
        ["-", "CONFIG_MEMCG:", "missing", "(fail)"] => Hazard::MemoryCgroupOff,
        ["-", option, "missing", "(fail)"] => Hazard::ModuleFailed(match *option {
            "CONFIG_BRIDGE_NETFILTER:" => "br_netfilter",
            "CONFIG_VETH:" => "veth",
            "CONFIG_VXLAN:" => "vxlan",
            "CONFIG_OVERLAY_FS:" => "overlay",
            _ => return None,
        }),
        _ => return None,
    };
    row.yields(hazard, sink)
}

pub(super) fn read_modules(block: &Block, command: &Command<'_>, sink: &mut Sink) {
    let is_header = |text: &str| text.starts_with("Module ") && text.ends_with("Used by");
    let Some(header) =
        block.lines().find(|line| is_header(line.text)).filter(|_| !command.is_piped)
    else {
        return;
    };
    for module in NODE_MODULES {
        if !block.lines().any(|line| line.text.split(' ').next() == Some(module)) {
            sink.add(Hazard::ModuleAbsent(module), header.quote());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::facts_in;
    use super::*;

    #[test]
    fn snaps_and_pods_mounts_are_not_full_disks() {
        let text = "Filesystem Size Used Avail Use% Mounted on
/dev/sda1 40G 39G 0.4G 99% /
/dev/sdb1 40G 9G 31G 22% /data
/dev/loop3 64M 64M 0 100% /snap/core20/2318
overlay 40G 39G 0.4G 99% /run/k3s/containerd/x/rootfs";
        let mounts: Vec<_> =
            facts_in::<FullDisk>(text).into_iter().map(|disk| disk.mount).collect();
        assert_eq!(mounts, ["/"]);
    }

    #[test]
    fn date_and_timedatectl_give_the_same_time() {
        let readings = facts_in::<ClockReading>(
            "Tue Mar  4 09:15:02 UTC 2025\n  Universal time: Tue 2025-03-04 09:15:02 UTC",
        );
        let times: Vec<_> = readings.iter().map(|reading| reading.0.to_string()).collect();
        assert_eq!(times, ["2025-03-04T09:15:02Z"; 2]);
    }

    #[test]
    fn only_failed_prerequisites_are_hazards() {
        let text = "- CONFIG_VXLAN: missing\n- CONFIG_VETH: missing (fail)\nmemory\t0\t71\t0\ncpu\t0\t71\t1";
        assert_eq!(
            facts_in::<Hazard>(text),
            [Hazard::ModuleFailed("veth"), Hazard::MemoryCgroupOff]
        );
    }
}
