//! A store in the schema `trodden` of a PostgreSQL database.

use std::collections::HashMap;
use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;
use trodden_page::text::identifier;

use crate::engine::{Cell, Connection, Engine, Given, Mode, Row};
use crate::pool::WAIT_LIMIT;
use crate::tls::{self, Check};
use crate::{Result, StoreError};

/// The advisory lock on the whole store, which a tenant's writer shares. It spells "Trodden".
const STORE_LOCK: i64 = 0x54_726f_6464_656e;
const CONNECT_LIMIT: Duration = Duration::from_secs(10);

pub struct Postgres {
    config: Config,
    tls: MakeRustlsConnect,
}

struct Session {
    client: Client,
    statements: HashMap<String, Statement>,
}

impl Postgres {
    /// Without an `sslmode`, it is `verify-full` for a server on another machine.
    pub fn new(url: &str) -> Result<Self> {
        let unusable = |cause: &str| StoreError::Address(cause.to_owned());
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(unusable("its scheme is not postgres"));
        }
        let (start, query) = url.split_once('?').unwrap_or((url, ""));
        let (own, theirs): (Vec<&str>, Vec<&str>) =
            query.split('&').partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
        let setting = |name: &str| own.iter().find_map(|pair| pair.strip_prefix(name));
        // The parser's own message may quote a part of the password.
        let mut config: Config = format!("{start}?{}", theirs.join("&"))
            .parse()
            .map_err(|_| unusable("it has an unknown parameter, or a character that must be percent-encoded"))?;
        let is_here = |host: &Host| !matches!(host, Host::Tcp(name) if name != "localhost" && !name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback()));
        let file = setting("sslrootcert=").filter(|file| *file != "system");
        let file = file.map(|file| percent_encoding::percent_decode_str(file).decode_utf8_lossy());
        // Anyone can get a certificate from the system's authorities, so with those the name is always checked.
        let with_roots = if file.is_some() { Check::Issuer } else { Check::IssuerAndName };
        let if_given = setting("sslrootcert=").map_or(Check::Nothing, |_| with_roots);
        let is_local = own.is_empty() && config.get_hosts().iter().all(is_here) && config.get_hostaddrs().is_empty();
        let (mode, check) = match setting("sslmode=").unwrap_or(if is_local { "disable" } else { "verify-full" }) {
            "disable" => (SslMode::Disable, Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, if_given),
            "require" => (SslMode::Require, if_given),
            "verify-ca" => (SslMode::Require, with_roots),
            "verify-full" => (SslMode::Require, Check::IssuerAndName),
            _ => {
                return Err(unusable(
                    "its sslmode is none of disable, allow, prefer, require, verify-ca and verify-full",
                ));
            }
        };
        let limit = config.get_connect_timeout().copied().unwrap_or(CONNECT_LIMIT);
        config
            .ssl_mode(mode)
            .connect_timeout(limit)
            .keepalives_idle(Duration::from_secs(30))
            .tcp_user_timeout(WAIT_LIMIT);
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::configuration(check, file.as_deref())?) })
    }
}

impl Engine for Postgres {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let mut client =
            self.config.connect(self.tls.clone()).map_err(|error| StoreError::Unreachable(cause(&error)))?;
        // What is acknowledged must be on disk, and a process that hangs must not keep its tenant's lock.
        let limit = WAIT_LIMIT.as_millis();
        client.batch_execute(&format!(
            "SET search_path = trodden; SET lock_timeout = {limit}; SET idle_in_transaction_session_timeout = {limit};
            SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
        ))?;
        Ok(Box::new(Session { client, statements: HashMap::new() }))
    }

    fn connections(&self) -> u32 {
        16
    }

    fn writers(&self) -> usize {
        8
    }

    /// A migration is one transaction here, and the database's backups are its operator's.
    fn back_up(&self, _: usize) -> Result<()> {
        Ok(())
    }

    /// The server's own vacuum reuses the space.
    fn erase_remains(&self) -> Result<()> {
        Ok(())
    }
}

/// PostgreSQL's text can't hold NUL, so that is escaped with U+0001.
fn escaped(text: &str) -> String {
    text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0")
}

fn unescaped(text: String) -> String {
    if text.contains('\u{1}') { text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}") } else { text }
}

impl Connection for Session {
    fn begin(&mut self, mode: Mode) -> Result<()> {
        // A writer reads what was committed once it has its lock.
        let lock = match mode {
            Mode::Read => return self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
            Mode::Write(tenant) => {
                let key = i64::from_str_radix(&identifier('t', &[tenant])[2..], 16).unwrap_or_default();
                format!("pg_advisory_xact_lock_shared({STORE_LOCK}), pg_advisory_xact_lock({key})")
            }
            Mode::WriteAll => format!("pg_advisory_xact_lock({STORE_LOCK})"),
        };
        self.script(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT {lock}"))
    }

    fn query(&mut self, sql: &str, values: &[Given]) -> Result<Vec<Row>> {
        let typed = |value: &Given| -> (Box<dyn ToSql + Sync>, Type) {
            match *value {
                Given::Text(text) => (Box::new(escaped(text)), Type::TEXT),
                Given::Number(number) => (Box::new(number), Type::INT8),
                Given::Bytes(bytes) => (Box::new(bytes.to_vec()), Type::BYTEA),
            }
        };
        let (values, types): (Vec<_>, Vec<_>) = values.iter().map(typed).unzip();
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql.to_owned(), self.client.prepare_typed(&sql.replace('?', "$"), &types)?);
        }
        let rows = self.client.query(&self.statements[sql], &values.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        let cell = |row: &postgres::Row, column: usize| match *row.columns()[column].type_() {
            Type::INT8 => row.try_get(column).map(Cell::Number),
            Type::BYTEA => row.try_get(column).map(Cell::Bytes),
            _ => row.try_get(column).map(unescaped).map(Cell::Text),
        };
        let read = |row: &postgres::Row| {
            Ok(Row((0..row.len())
                .map(|column| cell(row, column))
                .collect::<std::result::Result<Vec<_>, _>>()?
                .into_iter()))
        };
        rows.iter().map(read).collect()
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.client.batch_execute(sql)?)
    }

    fn format(&mut self) -> Result<usize> {
        let tables =
            self.client.query("SELECT tablename = 'format' FROM pg_tables WHERE schemaname = 'trodden'", &[])?;
        match tables.iter().any(|table| table.get(0)) {
            true => self.query("SELECT number FROM format", &[])?.pop().ok_or(StoreError::Foreign)?.count(),
            false if tables.is_empty() => Ok(0),
            false => Err(StoreError::Foreign),
        }
    }

    fn advance(&mut self, script: &str, format: usize) -> Result<()> {
        if format == 1 {
            // A user may own the schema without the right to make one.
            let has_schema = !self.client.query("SELECT FROM pg_namespace WHERE nspname = 'trodden'", &[])?.is_empty();
            self.script(&format!(
                "{} CREATE TABLE format AS SELECT 0::BIGINT AS number",
                if has_schema { "" } else { "CREATE SCHEMA trodden;" }
            ))?;
        }
        let spellings = [
            (" STRICT, WITHOUT ROWID", ""),
            (" STRICT", ""),
            ("INTEGER PRIMARY KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
            ("INTEGER", "BIGINT"),
            ("BLOB", "BYTEA"),
            ("TEXT", "TEXT COLLATE \"C\""),
        ];
        let script = spellings.iter().fold(script.to_owned(), |script, (theirs, ours)| script.replace(theirs, ours));
        self.script(&format!("{script}; UPDATE format SET number = {format}"))
    }
}

/// Without the server's details, which quote the rows.
fn cause(error: &postgres::Error) -> String {
    let source = std::error::Error::source(error).map(|source| format!("{error}: {source}"));
    error.as_db_error().map(|error| error.message().to_owned()).or(source).unwrap_or_else(|| error.to_string())
}

impl From<postgres::Error> for StoreError {
    fn from(error: postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::DISK_FULL) => Self::Full,
            Some(&SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            // These classes are lost connections, and a server that is shutting down.
            Some(code) if !code.code().starts_with("08") && !code.code().starts_with("57P") => {
                Self::Database(cause(&error))
            }
            _ => Self::Unreachable(cause(&error)),
        }
    }
}
