//! The host in real wasmtime. `scripts/wasm` must have built the module.

#![cfg(test)]

mod engine;
mod limits;

use std::path::Path;
use std::sync::LazyLock;

use diagnose_host::{Cache, Settings};

static MODULE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../dist/wasm/diagnose.wasm");
    std::fs::read(path).expect("run scripts/wasm first")
});

const NAME_NOT_FOUND: &str = "ERROR: https://rancher.example.com/ping is not accessible \
    (Could not resolve host: rancher.example.com)\n";

/// The default limits, with a cache that stays inside the target folder.
fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.cache = Cache::Folder(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wasmtime"));
    settings
}
