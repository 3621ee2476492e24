//! Lends the core this machine's other cores.

use std::num::NonZero;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use diagnose_core::Job;

/// One thread reads the input, and more workers than this would only wait for it.
const MAX_WORKERS: usize = 6;

/// Runs jobs on a pool that starts with the first of them, so a small paste starts no thread.
pub(crate) fn pool() -> impl FnMut(Job) + Send {
    let mut queue = None;
    // A job that cannot be queued is dropped, and the core then does it itself.
    move |job| drop(queue.get_or_insert_with(start).send(job))
}

fn start() -> mpsc::Sender<Job> {
    let (sender, receiver) = mpsc::channel::<Job>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS) {
        let receiver = Arc::clone(&receiver);
        let next = move || receiver.lock().ok()?.recv().ok();
        // Without threads the receiver is dropped, and so is each job.
        drop(thread::Builder::new().spawn(move || std::iter::from_fn(next).for_each(|job| job())));
    }
    sender
}
