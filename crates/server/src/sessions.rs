//! The browsers that a server has open. A session is a thread, which takes one order at a time.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use trodden_agent::{Guide, Order, Report, View};

use crate::fault::{Fault, Kind, Result};

/// How many sessions are remembered after their end, so that a call that is sent again gets its answer.
const MAX_ENDED: usize = 256;

pub struct Sessions {
    /// Oldest first.
    table: Mutex<VecDeque<Arc<Session>>>,
    browsers: Arc<Browsers>,
    max_browsers: usize,
    idle_limit: Duration,
}

#[derive(Default)]
struct Browsers {
    count: Mutex<usize>,
    freed: Condvar,
    /// The tasks that wait for a seat, first come first, and how many have ever come.
    queue: Mutex<(VecDeque<u64>, u64)>,
}

/// The right to have one browser open.
pub struct Seat(Arc<Browsers>);

/// The key that a session was opened with, and what it stands for: the task, the app and the user.
#[derive(PartialEq)]
pub struct Name {
    pub key: String,
    pub request: [Option<String>; 3],
}

pub struct Session {
    pub id: String,
    tenant: String,
    name: Option<Name>,
    line: Mutex<Line>,
    /// The session's thread holds the other count of it.
    life: Arc<()>,
}

struct Line {
    orders: Option<Sender<Order>>,
    views: Receiver<Result<View>>,
    /// The keys of the orders so far.
    keys: Vec<String>,
    last: Result<View>,
}

/// The session's own end of the line.
pub struct Ear {
    orders: Receiver<Order>,
    views: Sender<Result<View>>,
    idle_limit: Duration,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn random_name() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

impl Drop for Seat {
    fn drop(&mut self) {
        *lock(&self.0.count) -= 1;
        self.0.freed.notify_all();
    }
}

impl Ear {
    pub fn show(&self, view: View) {
        let _ = self.views.send(Ok(view));
    }

    /// Nothing if the caller has gone or stays silent.
    pub fn wait(&self) -> Option<Order> {
        self.orders.recv_timeout(self.idle_limit).ok()
    }

    pub fn poll(&self) -> std::result::Result<Order, TryRecvError> {
        self.orders.try_recv()
    }
}

impl Guide for Ear {
    fn order(&mut self, view: View) -> Option<Order> {
        self.show(view);
        self.wait()
    }
}

impl Sessions {
    pub fn new(max_browsers: usize, idle_limit: Duration) -> Self {
        Self { table: Mutex::default(), browsers: Arc::default(), max_browsers, idle_limit }
    }

    pub fn browsers(&self) -> usize {
        *lock(&self.browsers.count)
    }

    /// Waits behind the tasks that came earlier. A session may keep its seat for long, so it waits for tasks only.
    pub fn await_seat(&self, limit: Duration) -> Result<Seat> {
        let sessions = lock(&self.table).iter().filter(|session| session.is_open()).count();
        self.seat(if sessions < self.max_browsers { limit } else { Duration::ZERO })
    }

    fn seat(&self, limit: Duration) -> Result<Seat> {
        let Browsers { count, freed, queue } = &*self.browsers;
        let ticket = {
            let (waiting, tickets) = &mut *lock(queue);
            *tickets += 1;
            *waiting.push_back_mut(*tickets)
        };
        let must_wait = |count: &mut usize| *count >= self.max_browsers || lock(queue).0.front() != Some(&ticket);
        let (mut count, _) =
            freed.wait_timeout_while(lock(count), limit, must_wait).unwrap_or_else(PoisonError::into_inner);
        lock(queue).0.retain(|&own| own != ticket);
        freed.notify_all();
        if *count >= self.max_browsers {
            return Err(Fault::new(
                Kind::Busy,
                "every browser of the server is in use",
                "finish a session, or try again soon",
            ));
        }
        *count += 1;
        Ok(Seat(Arc::clone(&self.browsers)))
    }

    /// Begins a session and gives its first view. An open one with the same name is only looked at again.
    pub fn open(
        &self,
        tenant: &str,
        name: Option<Name>,
        work: impl FnOnce(&mut Ear) -> Result<Report> + Send + 'static,
    ) -> Result<(String, View)> {
        let mut table = lock(&self.table);
        let key = name.as_ref().map(|name| &name.key);
        let has_key = |known: &&Arc<Session>| {
            known.tenant == tenant && known.is_open() && known.name.as_ref().is_some_and(|own| Some(&own.key) == key)
        };
        if let Some(known) = table.iter().find(has_key).cloned() {
            drop(table);
            if known.name != name {
                return Err(Fault::new(
                    Kind::Invalid,
                    "a session with this key is open for another task, app or user",
                    "give each request a key of its own",
                ));
            }
            return Ok((known.id.clone(), known.ask(Order::Look(None), None)?));
        }
        let (seat, life) = (self.seat(Duration::ZERO)?, Arc::new(()));
        let ((orders, heard), (shown, views)) = (mpsc::channel(), mpsc::channel());
        let line = Mutex::new(Line { orders: Some(orders), views, keys: Vec::new(), last: Ok(View::default()) });
        let session = Arc::new(Session {
            id: format!("s-{}", &random_name()[..16]),
            tenant: tenant.to_owned(),
            name,
            line,
            life: Arc::clone(&life),
        });
        let mut line = lock(&session.line);
        table.push_back(Arc::clone(&session));
        let oldest =
            table.iter().position(|known| !known.is_open()).filter(|_| table.len() > MAX_ENDED + self.max_browsers);
        oldest.and_then(|oldest| table.remove(oldest));
        drop(table);
        let mut ear = Ear { orders: heard, views: shown, idle_limit: self.idle_limit };
        std::thread::spawn(move || {
            let ended = work(&mut ear).map(|report| View { result: Some(report), ..View::default() });
            // Whoever hears of the end may open the next session at once.
            drop((seat, life));
            let _ = ear.views.send(ended);
        });
        Ok((session.id.clone(), line.wait()?))
    }

    /// Another tenant's session is as unknown as one that never was.
    pub fn find(&self, tenant: &str, id: &str) -> Result<Arc<Session>> {
        let found = lock(&self.table).iter().find(|session| session.id == id && session.tenant == tenant).cloned();
        found.ok_or_else(|| {
            Fault::new(
                Kind::NotFound,
                "this server has no such session",
                "a session belongs to the server that opened it; open a new one",
            )
        })
    }

    /// Ends every session, and waits for every browser.
    pub fn close(&self) {
        let open = std::mem::take(&mut *lock(&self.table));
        open.iter().for_each(|session| lock(&session.line).orders = None);
        drop(self.browsers.freed.wait_while(lock(&self.browsers.count), |count| *count > 0));
    }
}

impl Session {
    fn is_open(&self) -> bool {
        Arc::strong_count(&self.life) > 1
    }

    /// An order with a key that has been heard is not carried out again. Nor is any after the end.
    pub fn ask(&self, order: Order, key: Option<String>) -> Result<View> {
        let mut line = lock(&self.line);
        if line.orders.is_none() || key.as_ref().is_some_and(|key| line.keys.contains(key)) {
            return line.last.clone();
        }
        line.keys.extend(key);
        let _ = line.orders.as_ref().map(|orders| orders.send(order));
        line.wait()
    }
}

impl Line {
    fn wait(&mut self) -> Result<View> {
        self.last = self.views.recv().unwrap_or_else(|_| Err(Fault::crashed()));
        self.orders.take_if(|_| !self.last.as_ref().is_ok_and(|view| view.result.is_none()));
        self.last.clone()
    }
}
