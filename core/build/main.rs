//! Prepares the data that the crate carries.

mod catalog;
mod gb18030;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("catalog.json"), catalog::json()?)?;
    fs::write(folder.join("gb18030.rs"), gb18030::tables())?;
    Ok(())
}
