//! Making the calls that wait in the store. A job is held by a turn, so another server takes it over once its own has died,
//! and its key keeps that from writing twice.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::json;
use trodden::{Job, Memory, Turns};
use trodden_agent::Report;
use trodden_page::journal::mask_json;

use crate::Server;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::operations;
use crate::operations::jobs::{JobState, Order};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How many of each tenant's oldest jobs are looked at.
const LOOKED_AT: usize = 500;
/// How often a call or a webhook is tried, with pauses that double from two seconds.
const TRIES: u32 = 8;

type TenantAndKey = (String, String);

/// Dropping it waits for the jobs under way.
pub struct Worker(Option<(Sender<()>, JoinHandle<()>)>);

struct Dispatcher {
    server: Arc<Server>,
    /// Whether the server is a client package's own.
    is_owner: bool,
    /// The jobs that others hold, each with what has been seen of that hold.
    watched: HashMap<TenantAndKey, Turns>,
    running: HashMap<TenantAndKey, JoinHandle<()>>,
}

impl Worker {
    pub fn start(server: &Arc<Server>, is_owner: bool) -> Self {
        let dispatcher =
            Dispatcher { server: Arc::clone(server), is_owner, watched: HashMap::new(), running: HashMap::new() };
        let (life, ended) = mpsc::channel();
        Self(Some((life, std::thread::spawn(move || dispatcher.run(&ended)))))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((life, thread)) = self.0.take() {
            drop(life);
            let _ = thread.join();
        }
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

impl Dispatcher {
    /// A store that is away is asked again at the next look.
    fn run(mut self, ended: &Receiver<()>) {
        while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            self.running.retain(|_, thread| !thread.is_finished());
            let _ = self.look();
        }
        self.running.into_values().for_each(|thread| drop(thread.join()));
    }

    /// The tenants take turns, so that one's long line holds up no other.
    fn look(&mut self) -> trodden::Result<()> {
        let mut jobs = Vec::new();
        for tenant in Caller::local(&self.server).memory.tenants_with_jobs()? {
            let own = self.server.tenants.memory(&tenant).open_jobs(LOOKED_AT)?;
            jobs.extend(own.into_iter().enumerate().map(|(place, job)| (place, tenant.clone(), job)));
        }
        jobs.sort_by_key(|(place, _, job)| (*place, job.at));
        let mut watched = std::mem::take(&mut self.watched);
        for (_, tenant, job) in jobs {
            let (memory, name) = (self.server.tenants.memory(&tenant), (tenant, job.key.clone()));
            if self.running.len() >= self.server.max_browsers {
                self.watched.extend(watched);
                break;
            } else if self.running.contains_key(&name) || !is_due(&memory, &job)? || !self.can_do(&memory, &job) {
                continue;
            }
            let mut turn = watched.remove(&name).unwrap_or_else(|| Turns::new(&memory, ""));
            if turn.take(&[&format!("job {}", trodden_page::text::digest(&[&job.key]))], || false)? {
                let (server, has_owner) = (Arc::clone(&self.server), self.is_owner);
                self.running.insert(
                    name,
                    std::thread::spawn(move || drop((work(&server, &memory, &job.key, has_owner), turn))),
                );
            } else {
                self.watched.insert(name, turn);
            }
        }
        Ok(())
    }

    /// A server that lacks a job's key, origin or webhook leaves it to one that has them.
    fn can_do(&self, memory: &Memory, job: &Job) -> bool {
        if job.has_ended() {
            return job.webhook.as_ref().is_some_and(|name| self.server.webhook(memory.tenant_name(), name).is_some());
        }
        let Some(order) = Order::of(memory, job) else { return false };
        let caller = Caller { memory: memory.clone(), ..Caller::local(&self.server) };
        let is_own_tenant = memory.tenant_name() == self.server.tenants.own_name();
        order.is_owner && self.is_owner && is_own_tenant || order.is_allowed_for(&caller, &job.app).is_ok()
    }
}

fn is_due(memory: &Memory, job: &Job) -> trodden::Result<bool> {
    let approval = job.approval.as_ref().map(|id| memory.approval(id)).transpose()?.flatten();
    Ok(job.not_before <= now() && approval.is_none_or(|own| own.decision.is_some()))
}

/// Whoever held the job before may have moved it on, so it is read again.
fn work(server: &Arc<Server>, memory: &Memory, key: &str, has_owner: bool) -> trodden::Result<()> {
    let Some(mut job) = memory.job(key)?.filter(|job| is_due(memory, job).unwrap_or(false)) else { return Ok(()) };
    if !job.has_ended() {
        let is_gone = job.approval.as_ref().map(|id| memory.approval(id)).transpose()?.is_some_and(|own| own.is_none());
        // A yes is gone too once its write has left, and then the journal knows how that ended.
        let has_lapsed = is_gone && memory.attempt(key)?.is_none_or(|own| own.writes.is_empty());
        if !has_lapsed && job.approval.take().is_some() {
            memory.update_job(&job)?;
        }
        let called = if has_lapsed { Err(lapsed()) } else { call(server, memory, &job, has_owner) };
        settle(&mut job, called, memory);
        memory.update_job(&job)?;
    }
    let webhook = job.webhook.as_ref().and_then(|name| server.webhook(memory.tenant_name(), name));
    if let Some(webhook) = webhook.filter(|_| job.has_ended()) {
        let body = json!({"type": "job.ended", "timestamp": jiff::Timestamp::now(), "data": JobState::of(&job)});
        let has_arrived = webhook.send(&job.id, body.to_string());
        if !has_arrived {
            tracing::warn!(operation = "webhook", webhook = webhook.name, cause = "its address didn't take it");
        }
        if has_arrived || !try_later(&mut job) {
            job.webhook = None;
        }
        memory.update_job(&job)?;
    }
    Ok(())
}

fn lapsed() -> Fault {
    Fault::new(Kind::Conflict, "nobody has answered the approval that it waited for", "start it again")
}

/// As whoever started it, with the rights that their token has now. Only a client package's own server has an owner.
fn call(server: &Arc<Server>, memory: &Memory, job: &Job, has_owner: bool) -> Result<Report> {
    let Order { call, token, is_owner, trace } = Order::of(memory, job).ok_or_else(Fault::crashed)?;
    let caller = match token {
        Some(id) => {
            let token = memory.tokens()?.into_iter().find(|token| token.id == id);
            Caller::of(
                server,
                token.ok_or_else(|| Fault::new(Kind::Unauthorized, "its token is gone", "start it again"))?,
            )
        }
        None => Caller { memory: memory.clone(), is_owner: is_owner && has_owner, ..Caller::local(server) },
    };
    operations::named("call")?.report(&Caller { trace, ..caller }, json!(call))
}

/// False if it has been tried often enough.
fn try_later(job: &mut Job) -> bool {
    job.tries += 1;
    job.not_before = now() + (1 << job.tries);
    job.tries < TRIES
}

fn settle(job: &mut Job, called: Result<Report>, memory: &Memory) {
    job.approval = called.as_ref().ok().and_then(|report| Some(report.approval.as_ref()?.id.clone()));
    let passes = called.as_ref().map_or_else(|fault| fault.kind == Kind::Unavailable, |report| report.retryable);
    let is_busy = called.as_ref().is_err_and(|fault| fault.kind == Kind::Busy);
    if job.approval.is_some() || is_busy || passes && try_later(job) {
        return;
    }
    match called {
        // Pages are kept with runs alone.
        Ok(report) => job.result = Some(json!(Report { page: None, ..report })),
        Err(fault) => job.error = Some(json!(fault)),
    }
    job.result.iter_mut().for_each(|result| mask_json(result, &|text| memory.secrets().mask(text)));
    (job.order, job.is_sealed, job.tries, job.not_before) = Default::default();
}
