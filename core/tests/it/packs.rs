//! Users' own rule packs.

use diagnose_core::{Catalog, Lang, Options, Session};

use crate::support::{diagnose_with, ranking};

/// Written for the first release. It must load and work in every later one: never edit it.
const FORMAT_1: &str = include_str!("../fixtures/pack-format-1.toml");

fn refusal(pack: &str) -> String {
    Catalog::builtin().with_pack("team.toml", pack).unwrap_err().to_string()
}

#[test]
fn a_format_1_pack_adds_a_cause_that_folds_built_in_ones() {
    let catalog = Catalog::builtin().with_pack("team.toml", FORMAT_1).unwrap();
    let trials = catalog.run_examples();
    assert!(trials.len() == 3 && trials.iter().all(|trial| trial.failure.is_none()), "{trials:?}");

    let mut session = Session::new(&catalog, Options::default());
    session.push(b"level=error msg=\"login to vault.test:8200 failed: Vault is sealed\"\n");
    session.push(b"level=error msg=\"error executing instruction 0: exit status 1\"\n");
    let report = session.finish();
    assert_eq!(ranking(&report), ["team.vault-sealed error likely"]);
    assert_eq!(report.findings[0].checks[0].run, "vault status -address=https://vault.test:8200");
    assert_eq!(report.findings[0].symptoms[0].id, "rancher.plan-failed");
}

#[test]
fn a_pack_replaces_a_built_in_cause_and_may_leave_out_chinese() {
    let pack = "format = 1\n[[cause]]\nid = 'node.swap'\ntitle.en = 'Ours'\nexplanation.en = 'See the wiki.'";
    let catalog = Catalog::builtin().with_pack("team.toml", pack).unwrap();
    assert_eq!(catalog.cause_count(), Catalog::builtin().cause_count());
    assert_eq!(catalog.explain("node.swap", Lang::Zh).unwrap().title, "Ours");
}

#[test]
fn a_bad_pack_gets_file_line_and_remedy() {
    let changed = |from: &str, to: &str| refusal(&FORMAT_1.replacen(from, to, 1));
    assert_eq!(
        refusal("[[cause]]"),
        "team.toml:1: the pack names no format; start it with `format = 1`"
    );
    assert_eq!(
        refusal("format = 2\nfuture = true"),
        "team.toml:1: this release reads format 1, not 2; use a newer release"
    );
    assert!(changed("explains", "explans").starts_with("team.toml:5: unknown field `explans`"));
    assert!(
        changed("login to {address} failed: * Vault is sealed", "sealed")
            .contains("has no 11 plain characters in a row; quote more")
    );
    assert!(
        changed("The Vault at {address}", "The Vault")
            .starts_with("team.toml:7: {address} is in one language only")
    );
    assert!(
        changed("status -address=https://{address}", "status {where}")
            .starts_with("team.toml:15: nothing fills {where}")
    );
    assert!(
        changed("explains = [", "explained_by = [\"rancher.plan-failed\"]\nexplains = [")
            .contains("in a circle: team.vault-sealed → rancher.plan-failed → team.vault-sealed")
    );
}

#[test]
fn an_ignored_cause_leaves_the_report() {
    let log = [("k3s.log", "level=fatal msg=\"failed to find memory cgroup (v2)\"")];
    assert_eq!(ranking(&diagnose_with(Options::default(), &log)), ["node.cgroups error confirmed"]);
    let mut options = Options::default();
    options.ignore = vec!["node.cgroups".to_owned()];
    assert!(diagnose_with(options, &log).findings.is_empty());
}
