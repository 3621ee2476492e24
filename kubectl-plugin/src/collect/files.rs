//! Files, folders and standard input.

use std::path::PathBuf;

use anyhow::Result;
use diagnose_core::Session;

pub(crate) fn read(paths: &[PathBuf], session: &mut Session) -> Result<()> {
    for path in paths {
        if path.as_os_str() == "-" {
            session.read_stream("stdin", std::io::stdin().lock());
            continue;
        }
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                session
                    .read(&entry.path().display().to_string(), std::fs::File::open(entry.path())?);
            }
        }
    }
    Ok(())
}
