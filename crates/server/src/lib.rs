//! Trodden's operations, and the ways in to them.
//!
//! Each operation is a type in `operations`, with its input, its result and its words for a model. A [`Server`] holds
//! what they need: the memory, what each app's browser may do, and the open sessions. [`http`], [`mcp`] and [`pipe`]
//! only carry calls to that table, `jobs` makes those that wait in the store, and `console` draws what memory holds.
//!
//! This crate is internal to Trodden, and its interface may change in any version.

mod access;
pub mod chart;
mod console;
pub mod demo;
mod fault;
pub mod http;
mod jobs;
pub mod mcp;
mod metrics;
mod operations;
pub mod pipe;
mod retries;
mod sessions;
mod traces;
mod webhooks;

use std::sync::Arc;
use std::time::Duration;

pub use access::{Access, AppAccess, Check};
use trodden::Memory;
use trodden_agent::{Connect, Pool};
pub use webhooks::Webhook;

use crate::access::Tenants;
use crate::sessions::Sessions;

/// What whoever runs the server has decided. No request can change any of it.
pub struct Settings {
    /// For every app of the server's own tenant.
    pub access: Access,
    pub apps: Vec<AppAccess>,
    pub webhooks: Vec<Webhook>,
    /// How the audit trail names a caller that has no token.
    pub local_user: String,
    pub connect: Connect,
    /// How long an app may take to answer a step.
    pub patience: Duration,
    /// Whether a typed call that succeeds is stored with its pages.
    pub keeps_pages: bool,
    /// How many requests a second each app gets.
    pub pace: u32,
    pub max_browsers: usize,
    /// How long a session waits for its next order, and a browser for its next task.
    pub idle_limit: Duration,
}

pub struct Server {
    tenants: Tenants,
    webhooks: Vec<Webhook>,
    local_user: String,
    max_browsers: usize,
    connect: Connect,
    patience: Duration,
    keeps_pages: bool,
    pace: u32,
    sessions: Sessions,
    retries: retries::Retries,
    drafts: console::drafts::Drafts,
    pool: Pool,
    metrics: metrics::Metrics,
}

impl Server {
    pub fn new(memory: Memory, settings: Settings) -> Arc<Self> {
        let Settings {
            access,
            apps,
            webhooks,
            local_user,
            connect,
            patience,
            keeps_pages,
            pace,
            max_browsers,
            idle_limit,
        } = settings;
        let (tenants, sessions) = (Tenants::new(memory, access, apps), Sessions::new(max_browsers, idle_limit));
        Arc::new(Self {
            tenants,
            webhooks,
            local_user,
            max_browsers,
            connect,
            patience,
            keeps_pages,
            pace,
            sessions,
            retries: Default::default(),
            drafts: Default::default(),
            pool: Pool::new(max_browsers, idle_limit),
            metrics: Default::default(),
        })
    }

    fn webhook(&self, tenant: &str, name: &str) -> Option<&Webhook> {
        let own = self.tenants.own_name();
        self.webhooks.iter().find(|hook| hook.name == name && hook.tenant.as_deref().unwrap_or(own) == tenant)
    }

    pub fn has_tokens(self: &Arc<Self>) -> trodden::Result<bool> {
        access::Caller::local(self).memory.has_tokens()
    }
}

/// Serves until `work` ends. Then each task in a browser is waited for, and each open session is stored and closed.
fn block_on(server: Option<&Arc<Server>>, work: impl Future<Output = std::io::Result<()>>) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let worker = server.map(|server| jobs::Worker::start(server, false));
    let ended = runtime.block_on(work);
    drop(worker);
    if let Some(server) = server {
        server.sessions.close();
        server.pool.close();
    }
    // A read of standard input can't be interrupted, so it is not waited for.
    runtime.shutdown_timeout(Duration::from_millis(200));
    ended
}

/// Does work that blocks, which all that touches the store does, on a thread that may.
async fn apart<T: Send + 'static>(work: impl FnOnce() -> fault::Result<T> + Send + 'static) -> fault::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(fault::Fault::crashed()))
}

/// Listens from the moment that it is called, and ends at Ctrl-C or SIGTERM.
fn stop_signal() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::terminate()).and_then(|terminate| Ok((terminate, signal(SignalKind::interrupt())?)))
    };
    async move {
        #[cfg(unix)]
        if let Ok((mut terminate, mut interrupt)) = signals {
            return tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () };
        }
        let _ = tokio::signal::ctrl_c().await;
    }
}
