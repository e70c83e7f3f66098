//! A bounded set of connections, each lent for one transaction.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::Duration;

use crate::engine::{Connection, Engine, Given, Mode, Row};
use crate::{Result, StoreError};

/// How long anyone waits for a connection or a lock.
pub const WAIT_LIMIT: Duration = Duration::from_secs(60);

pub struct Pool {
    pub engine: Box<dyn Engine>,
    places: r2d2::Pool<Places>,
}

/// The pool lends places, and a borrower connects if its place is empty. So a failure to connect is told at once, and
/// with its cause.
struct Places;

impl r2d2::ManageConnection for Places {
    type Connection = Option<Box<dyn Connection>>;
    type Error = Infallible;

    fn connect(&self) -> std::result::Result<Self::Connection, Infallible> {
        Ok(None)
    }

    fn is_valid(&self, _: &mut Self::Connection) -> std::result::Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, _: &mut Self::Connection) -> bool {
        false
    }
}

/// Dropping it rolls it back.
pub struct Transaction {
    place: RefCell<r2d2::PooledConnection<Places>>,
    is_committed: bool,
}

impl Pool {
    pub fn new(engine: Box<dyn Engine>) -> Self {
        let places =
            r2d2::Pool::builder().max_size(engine.connections()).min_idle(Some(0)).connection_timeout(WAIT_LIMIT);
        Self { places: places.idle_timeout(None).max_lifetime(None).build_unchecked(Places), engine }
    }

    pub fn begin(&self, mode: Mode) -> Result<Transaction> {
        let mut place = self.places.get().map_err(|_| StoreError::Busy)?;
        loop {
            let was_idle = place.is_some();
            let mut connection = place.take().map_or_else(|| self.engine.connect(), Ok)?;
            match connection.begin(mode) {
                // The server may have restarted since this connection was last used.
                Err(StoreError::Unreachable(_)) if was_idle => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    *place = Some(connection);
                    return Ok(Transaction { place: RefCell::new(place), is_committed: false });
                }
            }
        }
    }
}

impl Transaction {
    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        work(self.place.borrow_mut().as_deref_mut().expect("a transaction that has begun has a connection"))
    }

    pub fn rows<T>(&self, sql: &str, values: &[Given], mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        self.with(|connection| connection.query(sql, values))?.iter_mut().map(&mut read).collect()
    }

    pub fn tenants(&self) -> Result<Vec<String>> {
        let sql = "SELECT tenant FROM apps UNION SELECT tenant FROM attempts UNION SELECT tenant FROM private_tenants
            UNION SELECT tenant FROM entries UNION SELECT tenant FROM tokens WHERE tenant <> '' ORDER BY 1";
        self.rows(sql, &[], Row::text)
    }

    pub fn commit(mut self) -> Result<()> {
        self.with(|connection| connection.script("COMMIT"))?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.place.get_mut().take_if(|connection| !self.is_committed && connection.script("ROLLBACK").is_err());
    }
}
