//! Browsers that stay open and signed in between tasks. Each has one owner, and nobody else ever gets it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use trodden::Memory;
use trodden_browser::Browser;
use trodden_page::redact::PASSWORD;
use trodden_tool::traffic;

use crate::kept_session::KeptSession;

const SESSION_TRUST: Duration = Duration::from_secs(60);
/// How often idle browsers are looked over.
const SWEEP: Duration = Duration::from_millis(500);
/// How soon a browser whose page stays loaded notices that it is wanted.
const WAKE: Duration = Duration::from_millis(10);

/// Dropping its last clone ends its browsers.
#[derive(Clone)]
pub struct Pool(Arc<Mutex<Shelf>>);

struct Shelf {
    /// Longest idle first.
    idle: Vec<Idle>,
    lent: usize,
    limit: usize,
    salt: RandomState,
}

#[derive(PartialEq)]
pub(crate) struct User {
    /// What is typed to sign in, besides the password.
    pub typed: Vec<String>,
    /// Whether the task's examples signed in at all.
    pub signs_in: bool,
}

/// Whose session a browser holds.
#[derive(PartialEq)]
pub(crate) struct Owner {
    tenant: String,
    app: String,
    url: String,
    user: User,
    /// A hash, so that a request without the password doesn't get the session.
    password: u64,
    /// The tool and the parameters that are given. An app may keep a filter or a choice of company in its session, and
    /// only the same work is sure to set the same things again.
    work: Vec<String>,
}

struct Idle {
    owner: Owner,
    since: Instant,
    /// It leaves its last page while the task's result is on its way.
    resting: Option<JoinHandle<Option<Warm>>>,
    is_wanted: Arc<AtomicBool>,
}

pub(crate) struct Warm {
    pub browser: Browser,
    pub session: Session,
}

/// What a browser's pages have shown of its session, by which a call can do without one.
#[derive(Default)]
pub(crate) struct Session {
    /// When a page last showed that it is signed in.
    pub checked: Option<Instant>,
    /// The values of the holes for tokens.
    pub tokens: HashMap<String, String>,
    /// Whether it shows a page of the app.
    pub is_drawn: bool,
    /// What the sign-in page posted by itself as it loaded. A script asks so whether there is a session to go on with.
    pub renewals: Vec<traffic::Request>,
    /// The session of a person's that it has been given.
    pub kept: Option<KeptSession>,
}

impl Session {
    /// Whether a page has shown it so lately that a call may do without one. An app may answer a stranger too, with less.
    pub fn is_trusted(&self) -> bool {
        self.checked.is_some_and(|at| at.elapsed() < SESSION_TRUST)
    }
}

/// The right to have one browser open.
pub(crate) struct Lease {
    pool: Pool,
    owner: Option<Owner>,
}

impl Pool {
    /// With `limit` browsers open, the longest idle one makes room for a new one.
    pub fn new(limit: usize, idle_limit: Duration) -> Self {
        let shelf = Arc::new(Mutex::new(Shelf { idle: Vec::new(), lent: 0, limit, salt: RandomState::new() }));
        let watched = Arc::downgrade(&shelf);
        thread::spawn(move || sweep(&watched, idle_limit));
        Self(shelf)
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn idle(&self) -> usize {
        self.shelf().idle.len()
    }

    /// Ends the idle browsers, and keeps no more.
    pub fn close(&self) {
        let mut shelf = self.shelf();
        (shelf.idle, shelf.limit) = Default::default();
    }

    pub(crate) fn owner(&self, memory: &Memory, app: &str, url: &str, user: User, work: Vec<String>) -> Owner {
        let password = self.shelf().salt.hash_one([PASSWORD, "HTTP_AUTH"].map(|name| memory.secrets().get(name)));
        Owner {
            tenant: memory.tenant_name().to_owned(),
            app: app.to_owned(),
            url: url.to_owned(),
            user,
            password,
            work,
        }
    }

    /// With the owner's idle browser, if it has one that still answers.
    pub(crate) fn lend(&self, owner: Option<Owner>) -> (Lease, Option<Warm>) {
        let mut shelf = self.shelf();
        let own =
            shelf.idle.iter().rposition(|idle| Some(&idle.owner) == owner.as_ref()).map(|at| shelf.idle.remove(at));
        shelf.lent += 1;
        let excess = (shelf.lent + shelf.idle.len()).saturating_sub(shelf.limit).min(shelf.idle.len());
        let ended: Vec<Idle> = shelf.idle.drain(..excess).collect();
        drop(shelf);
        drop(ended);
        let warm = own.and_then(|mut idle| idle.take()).and_then(|mut warm| warm.browser.wake().ok().map(|()| warm));
        (Lease { pool: self.clone(), owner }, warm)
    }
}

fn sweep(shelf: &Weak<Mutex<Shelf>>, idle_limit: Duration) {
    while let Some(pool) = shelf.upgrade().map(Pool) {
        let ended: Vec<Idle> = pool.shelf().idle.extract_if(.., |idle| idle.since.elapsed() > idle_limit).collect();
        drop((pool, ended));
        thread::sleep(SWEEP);
    }
}

impl Warm {
    /// A page stays only for as long as its session is trusted, and each write that it tries meanwhile is refused at once.
    /// Nothing if the browser must serve no other task.
    fn rest(mut self, may_stay: bool, is_wanted: &AtomicBool) -> Option<Self> {
        while may_stay && self.session.is_drawn && self.session.is_trusted() && self.browser.dialog().is_none() {
            if is_wanted.load(Ordering::Relaxed) {
                return Some(self);
            }
            self.browser.idle(WAKE).ok()?;
        }
        let is_drawn = std::mem::take(&mut self.session.is_drawn) || self.session.checked.is_none();
        (!is_drawn || self.browser.rest().unwrap_or(false)).then_some(self)
    }
}

impl Idle {
    fn take(&mut self) -> Option<Warm> {
        self.is_wanted.store(true, Ordering::Relaxed);
        self.resting.take()?.join().ok()?
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        self.take();
    }
}

impl Lease {
    /// Keeps the browser for its owner's next task.
    pub fn keep(mut self, mut warm: Warm, may_stay: bool) {
        // Its gate holds the task's turns on records.
        warm.browser.refuse_writes();
        let mut shelf = self.pool.shelf();
        if let Some(owner) = self.owner.take().filter(|_| shelf.limit > 0) {
            let is_wanted = Arc::<AtomicBool>::default();
            let wanted = Arc::clone(&is_wanted);
            let resting = thread::spawn(move || warm.rest(may_stay, &wanted));
            shelf.idle.push(Idle { owner, since: Instant::now(), resting: Some(resting), is_wanted });
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.shelf().lent -= 1;
    }
}
