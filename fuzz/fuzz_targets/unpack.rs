//! Any path and any archive can be read. The first line is the path.

#![no_main]

use std::io;

use diagnose_core::{Destination, Redactor};

struct Discard;

impl Destination for Discard {
    fn begin(&mut self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    fn write(&mut self, _bytes: &[u8]) -> io::Result<()> {
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let content = parts.next().unwrap_or_default();
    assert!(Redactor::new(false).read(&name, content, &mut Discard).is_ok());
});
