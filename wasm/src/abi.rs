//! The plain ABI of `docs/embedding.md`.
//!
//! The module owns both buffers, so the host frees nothing and passes no pointer that could be
//! wrong.
#![expect(unsafe_code, reason = "exporting a symbol by name needs `no_mangle`")]

use std::cell::RefCell;

use crate::engine::Engine;
use crate::error::Result;
use crate::request::parse;

/// Changes only when a host written for the version before would break.
const VERSION: u32 = 1;

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::new(Engine::new());
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static OUTPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_abi_version() -> u32 {
    VERSION
}

/// Makes the input `length` bytes long and gives its address, or null if memory is short.
#[unsafe(no_mangle)]
extern "C" fn diagnose_input(length: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        if input.try_reserve_exact(length.saturating_sub(input.len())).is_err() {
            input.clear();
            return std::ptr::null_mut();
        }
        input.resize(length, 0);
        input.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_output() -> *const u8 {
    OUTPUT.with_borrow(Vec::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_output_length() -> usize {
    OUTPUT.with_borrow(Vec::len)
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_add_rules() -> u32 {
    command(|engine, input| engine.add_rules(&parse(input)?))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_start() -> u32 {
    command(|engine, input| engine.start(parse(input)?))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_begin() -> u32 {
    command(|engine, input| engine.begin(&String::from_utf8_lossy(input)))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_push() -> u32 {
    command(Engine::push)
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_unreadable() -> u32 {
    command(|engine, input| engine.unreadable(parse(input)?))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_finish() -> u32 {
    query(|engine, input| engine.finish(&parse(input)?))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_explain() -> u32 {
    query(|engine, input| engine.explain(&parse(input)?))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_search() -> u32 {
    query(|engine, input| Ok(engine.search(&parse(input)?)))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_redact_start() -> u32 {
    command(|engine, input| parse(input).map(|request| engine.redact_start(&request)))
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_redact_push() -> u32 {
    query(Engine::redact_push)
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_redact_finish() -> u32 {
    query(|engine, _| engine.redact_finish())
}

#[unsafe(no_mangle)]
extern "C" fn diagnose_redact_notes() -> u32 {
    query(|engine, _| engine.redact_notes())
}

/// Runs an operation that has no output.
fn command(operation: impl FnOnce(&mut Engine, &[u8]) -> Result<()>) -> u32 {
    query(|engine, input| operation(engine, input).map(|()| Vec::new()))
}

/// Runs an operation on the input, leaves its result or error in the output, and gives the status.
fn query<T: Into<Vec<u8>>>(operation: impl FnOnce(&mut Engine, &[u8]) -> Result<T>) -> u32 {
    let result =
        INPUT.with_borrow(|input| ENGINE.with_borrow_mut(|engine| operation(engine, input)));
    let (status, output) = match result {
        Ok(output) => (0, output.into()),
        Err(error) => (error.code as u32, error.message.into_bytes()),
    };
    OUTPUT.set(output);
    status
}
