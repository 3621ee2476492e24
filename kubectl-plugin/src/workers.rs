//! Lends the core this machine's other cores.

use std::num::NonZero;
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread;

use diagnose_core::Job;

/// One thread reads the input, and more workers than this would only wait for it.
const MAX_WORKERS: usize = 6;

/// Runs jobs on a pool that starts with the first of them, so a small paste starts no thread. When the
/// workers are busy the reading thread does the job itself, while the text is still in its cache.
pub(crate) fn pool() -> impl FnMut(Job) + Send {
    let mut queue = None;
    move |job| match queue.get_or_insert_with(start).try_send(job) {
        Ok(()) => {}
        Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) => job(),
    }
}

fn start() -> SyncSender<Job> {
    let workers = (thread::available_parallelism().map_or(1, NonZero::get) - 1).min(MAX_WORKERS);
    // Enough to keep the workers busy while the reading thread does a job.
    let (sender, receiver) = mpsc::sync_channel::<Job>(workers + 2);
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..workers {
        let receiver = Arc::clone(&receiver);
        let next = move || receiver.lock().ok()?.recv().ok();
        // With no thread to hold it the receiver is dropped, and every job comes back.
        drop(thread::Builder::new().spawn(move || std::iter::from_fn(next).for_each(|job| job())));
    }
    sender
}
