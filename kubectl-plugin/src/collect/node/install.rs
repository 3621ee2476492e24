//! Finds what is installed, where it keeps its data and which servers it dials.
//!
//! This reads just enough of the configuration to know where else to look. Core judges it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::disk::Disk;

const UNIT_FOLDERS: [&str; 3] =
    ["/usr/lib/systemd/system", "/usr/local/lib/systemd/system", "/etc/systemd/system"];
const DISTRIBUTIONS: [(&str, [&str; 2]); 2] =
    [("k3s", ["k3s", "k3s-agent"]), ("rke2", ["rke2-server", "rke2-agent"])];
pub(super) const SYSTEM_AGENT: &str = "rancher-system-agent";
const CONNECTION_INFO: &str = "/var/lib/rancher/agent/rancher2_connection_info.json";

/// K3s or RKE2, as found on a disk.
pub(super) struct Install {
    pub(super) name: &'static str,
    pub(super) units: [&'static str; 2],
    pub(super) data_dir: String,
    /// Unit, environment and configuration files.
    pub(super) files: Vec<String>,
    /// The URL that it joins, then those of the servers that it has learnt of.
    pub(super) servers: Vec<String>,
}

pub(super) fn find(disk: &Disk) -> Vec<Install> {
    DISTRIBUTIONS.into_iter().filter_map(|(name, units)| inspect(disk, name, units)).collect()
}

fn inspect(disk: &Disk, name: &'static str, units: [&'static str; 2]) -> Option<Install> {
    let mut files: Vec<_> = units.iter().flat_map(|unit| unit_files(disk, unit)).collect();
    let (mut environment, mut flags) = (Settings::new(), Settings::new());
    for path in &files {
        read_service(&disk.text(path), name, &mut environment, &mut flags);
    }

    let main = flags.get("config").or(environment.get("config-file")).cloned();
    let main = main.unwrap_or_else(|| format!("/etc/rancher/{name}/config.yaml"));
    let mut configs = disk.ending_in(&format!("{main}.d"), &[".yaml", ".yml"]);
    if disk.has(&main) {
        configs.insert(0, main);
    }
    // Later ones win.
    let mut settings = environment;
    settings.extend(configs.iter().flat_map(|path| read_config(&disk.text(path))));
    settings.extend(flags);
    files.extend(configs);

    let data_dir = settings.remove("data-dir").filter(|path| path.starts_with('/'));
    let data_dir = data_dir.unwrap_or_else(|| format!("/var/lib/rancher/{name}"));
    let data_dir = data_dir.trim_end_matches('/').to_owned();
    if files.is_empty() && disk.list(&data_dir).is_err() {
        return None;
    }
    files.extend(settings.remove("resolv-conf"));

    let mut servers: Vec<_> = settings.remove("server").into_iter().collect();
    let balancer = disk.text(&format!("{data_dir}/agent/etc/{name}-agent-load-balancer.json"));
    let balancer: Value = serde_json::from_str(&balancer).unwrap_or_default();
    if servers.is_empty() {
        servers.extend(balancer["ServerURL"].as_str().map(str::to_owned));
    }
    let advertised = balancer["ServerAddresses"].as_array().into_iter().flatten();
    servers
        .extend(advertised.filter_map(Value::as_str).map(|address| format!("https://{address}")));
    Some(Install { name, units, data_dir, files, servers })
}

/// A service's files that exist, in the order in which they take effect.
pub(super) fn unit_files(disk: &Disk, unit: &str) -> Vec<String> {
    let in_each = |ending: &str| UNIT_FOLDERS.map(|folder| format!("{folder}/{unit}{ending}"));
    // Of units of one name, systemd loads only the most local.
    let mut files: Vec<_> =
        in_each(".service").into_iter().rfind(|path| disk.has(path)).into_iter().collect();
    for folder in in_each(".service.d") {
        files.extend(disk.ending_in(&folder, &[".conf"]));
    }
    let others =
        ["/etc/init.d", "/etc/default", "/etc/sysconfig", "/etc/rancher/k3s"].map(|folder| {
            format!("{folder}/{unit}{}", if folder.ends_with("k3s") { ".env" } else { "" })
        });
    let others = others.into_iter().chain(in_each(".env")).chain(in_each(".service.env"));
    files.extend(others.filter(|path| disk.has(path)));
    files
}

/// The URL of the Rancher that this machine registered with. The file is a credential, so nothing
/// else is taken from it.
pub(super) fn rancher_url(disk: &Disk) -> Option<String> {
    let info: Value = serde_json::from_str(&disk.text(CONNECTION_INFO)).ok()?;
    let kubeconfig: Value = serde_saphyr::from_str(info["kubeConfig"].as_str()?).ok()?;
    kubeconfig["clusters"][0]["cluster"]["server"].as_str().map(str::to_owned)
}

/// By the name of their flag.
type Settings = BTreeMap<String, String>;

/// Reads a unit, an init script or an environment file.
fn read_service(text: &str, distribution: &str, environment: &mut Settings, flags: &mut Settings) {
    let prefix = format!("{}_", distribution.to_uppercase());
    let mut set_variable = |assignment: &str| {
        let (name, value) = assignment.strip_prefix(&prefix)?.split_once('=')?;
        let name = if name == "URL" { "server".to_owned() } else { name.to_lowercase() };
        environment.insert(name.replace('_', "-"), value.to_owned())
    };
    for line in text.replace("\\\n", " ").lines().map(str::trim) {
        if let Some(command) = line.strip_prefix("ExecStart=") {
            *flags = read_flags(&words(command));
        } else if let Some(quoted) = line.strip_prefix("command_args=") {
            *flags = read_flags(&words(&words(quoted).join(" ")));
        } else {
            for assignment in words(line.strip_prefix("Environment=").unwrap_or(line)) {
                set_variable(&assignment);
            }
        }
    }
}

fn words(line: &str) -> Vec<String> {
    shlex::Shlex::new(line).collect()
}

fn read_flags(words: &[String]) -> Settings {
    let mut flags = Settings::new();
    for (index, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let next = words.get(index + 1).map_or("", String::as_str);
        let (name, value) = word.split_once('=').unwrap_or((word, next));
        let name = match name.trim_start_matches('-') {
            "c" => "config",
            "d" => "data-dir",
            "s" => "server",
            long => long,
        };
        flags.insert(name.to_owned(), value.to_owned());
    }
    flags
}

fn read_config(text: &str) -> Vec<(String, String)> {
    let config: BTreeMap<String, Value> = serde_saphyr::from_str(text).unwrap_or_default();
    config.into_iter().filter_map(|(key, value)| Some((key, value.as_str()?.to_owned()))).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn only_install(files: &[(&str, &str)]) -> Install {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let mut found = find(&Disk::new(root.path()));
        assert_eq!(found.len(), 1);
        found.remove(0)
    }

    #[test]
    fn flags_beat_files_and_files_beat_variables() {
        let unit = "[Service]\nExecStart=/usr/local/bin/k3s \\\n  agent \\\n\t'-d' \\\n\t'/srv/k3s/' \\\n\n";
        let install = only_install(&[
            ("etc/systemd/system/k3s-agent.service", unit),
            ("etc/systemd/system/k3s-agent.service.env", "K3S_URL='https://variable.test:6443'\n"),
            ("etc/rancher/k3s/config.yaml", "server: https://main.test:6443\ndata-dir: /lost\n"),
            (
                "etc/rancher/k3s/config.yaml.d/50-rancher.yaml",
                r#"{"server": "https://last.test:6443"}"#,
            ),
            (
                "srv/k3s/agent/etc/k3s-agent-load-balancer.json",
                r#"{"ServerAddresses": ["192.0.2.1:6443"]}"#,
            ),
        ]);
        assert_eq!(install.data_dir, "/srv/k3s");
        assert_eq!(install.servers, ["https://last.test:6443", "https://192.0.2.1:6443"]);
    }

    #[test]
    fn a_broken_file_leaves_the_other_sources() {
        let install = only_install(&[
            ("etc/default/rke2-agent", "export RKE2_URL=\"https://variable.test:9345\"\n"),
            ("etc/rancher/rke2/config.yaml", "server: [unclosed\n"),
        ]);
        assert_eq!(install.data_dir, "/var/lib/rancher/rke2");
        assert_eq!(install.servers, ["https://variable.test:9345"]);
    }
}
