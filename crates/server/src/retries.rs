//! A request that comes again because its caller gave up waiting. It waits for the first, and then gets that one's result.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::access::Caller;
use crate::sessions::random_name;

/// How long a result that nobody has heard is kept for the same request.
const KEPT: Duration = Duration::from_secs(600);

type TenantAndRequest = (String, String);

#[derive(Default)]
pub struct Retries(Mutex<HashMap<TenantAndRequest, Arc<Entry>>>);

#[derive(Default)]
struct Entry {
    /// How many such requests wait for their turn.
    waiting: AtomicUsize,
    /// The key of the last one, and when it ended, unless its caller is known to have had the result.
    unheard: Mutex<Option<(String, Instant)>>,
}

impl Retries {
    /// Does some work when no equal request of the tenant is under way. It is given the key of an equal one that was
    /// under way when it came, or whose caller has given up, and else a new key.
    pub fn in_turn<T>(&self, caller: &Caller, request: &str, work: impl FnOnce(&str) -> T) -> T {
        let name = (caller.memory.tenant_name().to_owned(), request.to_owned());
        let entry = {
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let is_recent = |own: &Entry| {
                own.unheard.try_lock().is_ok_and(|own| own.as_ref().is_some_and(|(_, at)| at.elapsed() < KEPT))
            };
            all.retain(|_, own| Arc::strong_count(own) > 1 || is_recent(own));
            Arc::clone(all.entry(name).or_default())
        };
        entry.waiting.fetch_add(1, Ordering::SeqCst);
        let mut unheard = entry.unheard.lock().unwrap_or_else(PoisonError::into_inner);
        entry.waiting.fetch_sub(1, Ordering::SeqCst);
        let key =
            unheard.take().map_or_else(|| format!("{}{}", trodden_agent::GENERATED, random_name()), |(key, _)| key);
        let result = work(&key);
        if entry.waiting.load(Ordering::SeqCst) > 0 || caller.has_given_up() {
            *unheard = Some((key, Instant::now()));
        }
        result
    }
}
