//! The README says what the plugin does.

use std::path::Path;
use std::process::{Command, Output};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(name: &str) -> String {
    std::fs::read_to_string(repository().join(name)).unwrap()
}

fn run(command: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_kubectl-diagnose"))
        .args(command.split(' ').skip(2))
        .current_dir(repository())
        .env_clear()
        .output()
        .unwrap()
}

#[test]
fn the_sample_output_is_real() {
    let readme = read("README.md");
    let block = readme.split("```console\n$ ").nth(1).unwrap().split("```").next().unwrap();
    let (command, shown) = block.split_once('\n').unwrap();
    let output = run(command);
    assert_eq!(String::from_utf8(output.stdout).unwrap(), shown);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn the_chinese_command_answers_in_chinese() {
    let readme = read("README.zh.md");
    let command = readme.lines().find(|line| line.starts_with("kubectl diagnose ")).unwrap();
    assert!(
        String::from_utf8(run(command).stdout).unwrap().contains("很可能 · net.hostport-shadow")
    );
}

#[test]
fn every_linked_file_exists() {
    for name in ["README.md", "README.zh.md"] {
        for link in read(name).split("](").skip(1) {
            let path = link.split([')', '#']).next().unwrap();
            assert!(repository().join(path).exists(), "{name} links to {path}");
        }
    }
}
