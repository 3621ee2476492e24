//! Gathers `catalog/**/*.toml` into one JSON document, which loads ten times as fast as the TOML.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub(crate) fn json() -> Result<String, Box<dyn Error>> {
    println!("cargo::rerun-if-changed=catalog");
    let mut merged = Map::new();
    for path in toml_files(Path::new("catalog"))? {
        let pack: Map<String, Value> = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        for (table, value) in pack {
            match (merged.get_mut(&table), value) {
                (Some(Value::Array(all)), Value::Array(more)) => all.extend(more),
                (_, value) => drop(merged.insert(table, value)),
            }
        }
    }
    merged
        .get_mut("cause")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .for_each(drop_test_data);
    Ok(serde_json::to_string(&merged)?)
}

fn toml_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(toml_files(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Tests read examples and samples from the files, so the binary need not carry them.
fn drop_test_data(cause: &mut Value) {
    let Some(cause) = cause.as_object_mut() else { return };
    cause.remove("example");
    let checks = cause.get_mut("check").and_then(Value::as_array_mut).into_iter().flatten();
    for check in checks.filter_map(Value::as_object_mut) {
        check.remove("sample");
    }
}
