//! A client that waits for a tool: it is told that the work goes on, and it may give up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use serde_json::Value;

use crate::access::Caller;

/// Clients begin their time-out anew at each word of progress.
const BEAT: Duration = Duration::from_secs(1);

/// Sets its flag unless the work has ended, as when the connection is lost.
pub struct Abandonment(pub Option<Arc<AtomicBool>>);

impl Drop for Abandonment {
    fn drop(&mut self) {
        if let Some(flag) = &self.0 {
            flag.store(true, Ordering::Relaxed);
        }
    }
}

/// The calls under way over HTTP. A client of the earlier era cancels one by a request of its own, which names only the
/// call's number. Clients that share a token may share that too, and then both calls stop, as retryable.
#[derive(Default)]
pub struct Calls(Mutex<Vec<(Value, Weak<AtomicBool>)>>);

impl Calls {
    pub fn hear(&self, caller: &Caller, body: &[u8]) {
        let message: Value = serde_json::from_slice(body).unwrap_or_default();
        let name = |id: &Value| serde_json::json!([caller.memory.tenant_name(), caller.token_id(), id]);
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|(_, given_up)| given_up.strong_count() > 0);
        if message["method"] == "tools/call" {
            calls.push((name(&message["id"]), Arc::downgrade(&caller.given_up)));
        } else if message["method"] == "notifications/cancelled" {
            let named = calls.iter().filter(|(own, _)| *own == name(&message["params"]["requestId"]));
            for given_up in named.filter_map(|(_, own)| own.upgrade()) {
                given_up.store(true, Ordering::Relaxed);
            }
        }
    }
}

/// Waits for some work, and sets `given_up` if the client cancels it.
pub async fn attend<T>(
    context: &RequestContext<RoleServer>,
    given_up: Arc<AtomicBool>,
    work: impl Future<Output = T>,
) -> T {
    let (mut work, mut abandonment) = (std::pin::pin!(work), Abandonment(Some(given_up)));
    let mut seconds = 0.0;
    loop {
        tokio::select! {
            result = &mut work => {
                abandonment.0 = None;
                return result;
            }
            () = context.ct.cancelled() => {
                drop(abandonment);
                return work.await;
            }
            () = tokio::time::sleep(BEAT) => seconds += BEAT.as_secs_f64(),
        }
        if let Some(token) = context.meta.get_progress_token() {
            // A client that has gone is found out by its cancellation.
            let _ = context.peer.notify_progress(ProgressNotificationParam::new(token, seconds)).await;
        }
    }
}
