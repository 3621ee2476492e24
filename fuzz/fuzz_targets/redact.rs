//! Redaction takes any bytes, and does not depend on how they are cut.

#![no_main]

use diagnose_core::Redactor;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let anonymize = bytes.len() % 2 == 0;
    let redact = |size: usize| {
        let mut redactor = Redactor::new(anonymize);
        let mut copy: Vec<u8> = bytes.chunks(size).flat_map(|chunk| redactor.push(chunk)).collect();
        copy.extend(redactor.finish().bytes);
        copy
    };
    assert_eq!(redact(usize::MAX), redact(97));
});
