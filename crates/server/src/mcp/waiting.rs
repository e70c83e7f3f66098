//! A client that waits for a tool: it is told that the work goes on, and it may give up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

/// Clients begin their time-out anew at each word of progress.
const BEAT: Duration = Duration::from_secs(1);

/// Sets its flag unless the work has ended, as when the connection is lost.
struct Abandonment(Option<Arc<AtomicBool>>);

impl Drop for Abandonment {
    fn drop(&mut self) {
        if let Some(flag) = &self.0 {
            flag.store(true, Ordering::Relaxed);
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
