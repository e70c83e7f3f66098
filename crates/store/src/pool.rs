//! A bounded set of connections, each lent for one transaction.

use std::cell::RefCell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::engine::{Connection, Engine, Given, Mode, Row};
use crate::{Result, StoreError};

/// How long anyone waits for a connection or a lock.
pub const WAIT_LIMIT: Duration = Duration::from_secs(60);

pub struct Pool {
    pub engine: Box<dyn Engine>,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Box<dyn Connection>>,
    lent: usize,
}

/// Dropping it rolls it back.
pub struct Transaction<'a> {
    pool: &'a Pool,
    connection: RefCell<Option<Box<dyn Connection>>>,
    is_committed: bool,
}

impl Pool {
    pub fn new(engine: Box<dyn Engine>) -> Self {
        Self { engine, state: Mutex::default(), returned: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, mode: Mode) -> Result<Transaction<'_>> {
        let waited =
            self.returned.wait_timeout_while(self.state(), WAIT_LIMIT, |state| state.lent >= self.engine.connections());
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(StoreError::Busy);
        }
        state.lent += 1;
        drop(state);
        let transaction = Transaction { pool: self, connection: RefCell::default(), is_committed: false };
        loop {
            let idle = self.state().idle.pop();
            let was_idle = idle.is_some();
            let mut connection = idle.map_or_else(|| self.engine.connect(), Ok)?;
            match connection.begin(mode) {
                // The server may have restarted since this connection was last used.
                Err(StoreError::Unreachable(_)) if was_idle => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    transaction.connection.replace(Some(connection));
                    return Ok(transaction);
                }
            }
        }
    }
}

impl Transaction<'_> {
    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        work(self.connection.borrow_mut().as_deref_mut().expect("a transaction that has begun has a connection"))
    }

    pub fn rows<T>(&self, sql: &str, values: &[Given], mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        self.with(|connection| connection.query(sql, values))?.iter_mut().map(&mut read).collect()
    }

    pub fn tenants(&self) -> Result<Vec<String>> {
        let sql = "SELECT tenant FROM apps UNION SELECT tenant FROM attempts UNION SELECT tenant FROM tokens WHERE tenant <> '' ORDER BY 1";
        self.rows(sql, &[], Row::text)
    }

    pub fn commit(mut self) -> Result<()> {
        self.with(|connection| connection.script("COMMIT"))?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let clean = self.connection.take().and_then(|mut connection| {
            (self.is_committed || connection.script("ROLLBACK").is_ok()).then_some(connection)
        });
        let mut state = self.pool.state();
        state.idle.extend(clean);
        state.lent -= 1;
        self.pool.returned.notify_one();
    }
}
