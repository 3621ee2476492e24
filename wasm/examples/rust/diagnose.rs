//! Diagnoses files in a sandbox: `diagnose MODULE FILE...`.

use std::error::Error;
use std::fs::{self, File};

use diagnose_host::{Options, Sandbox};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let module = arguments.next().ok_or("usage: diagnose MODULE FILE...")?;

    let sandbox = Sandbox::new(&fs::read(module)?)?;
    let mut diagnosis = sandbox.start(&Options::default())?;
    for path in arguments {
        diagnosis = diagnosis.source(&path, File::open(&path)?)?;
    }
    let report = diagnosis.finish()?;

    println!("{}", report.summary);
    for finding in &report.findings {
        println!("{}: {}", finding.id, finding.title);
    }
    Ok(())
}
