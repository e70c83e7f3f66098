//! A store in the schema `trodden` of a PostgreSQL database.

use std::collections::HashMap;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;
use trodden_page::text::identifier;

use crate::address::{Address, keyword};
use crate::engine::{Cell, Connection, Engine, Given, Mode, Row};
use crate::pool::WAIT_LIMIT;
use crate::tls::{self, Check};
use crate::{Result, StoreError};

/// The advisory lock on the whole store, which a tenant's writer shares. It spells "Trodden".
const STORE_LOCK: i64 = 0x54_726f_6464_656e;
const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// How long the server may take to begin a transaction, and any other statement. That may wait for a lock first.
const ANSWER_LIMITS: (Duration, Duration) = (Duration::from_secs(10), WAIT_LIMIT.saturating_add(CONNECT_LIMIT));

pub struct Postgres {
    config: Config,
    tls: MakeRustlsConnect,
}

struct Session {
    client: Client,
    statements: HashMap<String, Statement>,
    line: Line,
}

/// What carries a connection's statements, and gives up on a server that is silent with its socket open.
struct Line {
    runtime: Option<Runtime>,
    is_given_up: bool,
}

impl Line {
    fn wait<T>(&mut self, limit: Duration, work: impl Future<Output = Answer<T>>) -> Result<T> {
        let runtime = self.runtime.as_ref().filter(|_| !self.is_given_up).ok_or(StoreError::Silent)?;
        let answer = runtime.block_on(async { tokio::time::timeout(limit, work).await });
        self.is_given_up = answer.is_err();
        Ok(answer.map_err(|_| StoreError::Silent)??)
    }
}

impl Drop for Line {
    /// The last memory of a server may be dropped on a thread that must not block.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

type Answer<T> = std::result::Result<T, tokio_postgres::Error>;

/// Without the keywords of TLS. The parser's own message may quote a value.
fn configuration(address: &Address) -> Result<Config> {
    let mut keywords = Vec::new();
    for (name, value) in address.0.iter().filter(|(name, _)| !matches!(name.as_str(), "sslmode" | "sslrootcert")) {
        if keywords.push_mut(keyword(name, value)).parse::<Config>().is_err() {
            let is_name = name.bytes().all(|own| own.is_ascii_alphabetic() || own == b'_');
            let name = if is_name { format!("the parameter {name}") } else { "a parameter".to_owned() };
            return Err(StoreError::Address(format!("{name} is not supported, or has a value that it can't have")));
        }
    }
    if address.get("host").or(address.get("hostaddr")).is_none() {
        keywords.push(keyword("host", "/var/run/postgresql,/tmp,localhost"));
    }
    keywords.join(" ").parse().map_err(|_| StoreError::Address("its parameters don't go together".to_owned()))
}

impl Postgres {
    /// Without an `sslmode`, it is `verify-full` for a server on another machine.
    pub fn new(address: &Address) -> Result<Self> {
        let unusable = |cause: &str| StoreError::Address(cause.to_owned());
        let (mut config, setting) = (configuration(address)?, |name: &str| address.get(name));
        let is_here = |host: &Host| !matches!(host, Host::Tcp(name) if name != "localhost" && !name.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback()));
        let file = setting("sslrootcert").filter(|file| *file != "system");
        // Anyone can get a certificate from the system's authorities, so with those the name is always checked.
        let with_roots = if file.is_some() { Check::Issuer } else { Check::IssuerAndName };
        let if_given = setting("sslrootcert").map_or(Check::Nothing, |_| with_roots);
        let is_local = setting("sslrootcert").is_none()
            && config.get_hosts().iter().all(is_here)
            && config.get_hostaddrs().is_empty();
        let (mode, check) = match setting("sslmode").unwrap_or(if is_local { "disable" } else { "verify-full" }) {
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
        Ok(Self { config, tls: MakeRustlsConnect::new(tls::configuration(check, file)?) })
    }
}

impl Engine for Postgres {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| StoreError::Unreachable(error.to_string()))?;
        let mut line = Line { runtime: Some(runtime), is_given_up: false };
        let connecting = async {
            let (client, connection) = self.config.connect(self.tls.clone()).await?;
            tokio::spawn(connection);
            Ok(client)
        };
        // The configured limit is for each host, and doesn't cover a server that accepts and says nothing.
        let hosts = self.config.get_hosts().len().max(1) as u32;
        let limit = self.config.get_connect_timeout().map_or(CONNECT_LIMIT, |limit| *limit * hosts);
        let client = line.wait(limit, connecting).map_err(|error| match error {
            StoreError::Database(cause) => StoreError::Unreachable(cause),
            other => other,
        })?;
        let mut session = Session { client, statements: HashMap::new(), line };
        // What is acknowledged must be on disk, and a process that hangs must not keep its tenant's lock.
        let limit = WAIT_LIMIT.as_millis();
        session.script(&format!(
            "SET search_path = trodden; SET lock_timeout = {limit}; SET idle_in_transaction_session_timeout = {limit};
            SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
        ))?;
        Ok(Box::new(session))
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
        let level = if matches!(mode, Mode::Read) { "REPEATABLE READ READ ONLY" } else { "READ COMMITTED" };
        self.line.wait(ANSWER_LIMITS.0, self.client.batch_execute(&format!("BEGIN ISOLATION LEVEL {level}")))?;
        let lock = match mode {
            Mode::Read => return Ok(()),
            Mode::Write(tenant) => {
                let key = i64::from_str_radix(&identifier('t', &[tenant])[2..], 16).unwrap_or_default();
                format!("pg_advisory_xact_lock_shared({STORE_LOCK}), pg_advisory_xact_lock({key})")
            }
            Mode::WriteAll => format!("pg_advisory_xact_lock({STORE_LOCK})"),
        };
        self.script(&format!("SELECT {lock}"))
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
            let prepared =
                self.line.wait(ANSWER_LIMITS.1, self.client.prepare_typed(&sql.replace('?', "$"), &types))?;
            self.statements.insert(sql.to_owned(), prepared);
        }
        let values: Vec<_> = values.iter().map(AsRef::as_ref).collect();
        let rows = self.line.wait(ANSWER_LIMITS.1, self.client.query(&self.statements[sql], &values))?;
        let cell = |row: &tokio_postgres::Row, column: usize| match *row.columns()[column].type_() {
            Type::INT8 => row.try_get(column).map(Cell::Number),
            Type::BYTEA => row.try_get(column).map(Cell::Bytes),
            _ => row.try_get(column).map(unescaped).map(Cell::Text),
        };
        let read = |row: &tokio_postgres::Row| {
            Ok(Row((0..row.len())
                .map(|column| cell(row, column))
                .collect::<std::result::Result<Vec<_>, _>>()?
                .into_iter()))
        };
        rows.iter().map(read).collect()
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.line.wait(ANSWER_LIMITS.1, self.client.batch_execute(sql))
    }

    fn format(&mut self) -> Result<usize> {
        let tables = self.query("SELECT tablename::TEXT FROM pg_tables WHERE schemaname = 'trodden'", &[])?;
        let tables = tables.into_iter().map(|mut row| row.text()).collect::<Result<Vec<_>>>()?;
        match tables.iter().any(|table| table == "format") {
            true => self.query("SELECT number FROM format", &[])?.pop().ok_or(StoreError::Foreign)?.count(),
            false if tables.is_empty() => Ok(0),
            false => Err(StoreError::Foreign),
        }
    }

    fn advance(&mut self, script: &str, format: usize) -> Result<()> {
        if format == 1 {
            // A user may own the schema without the right to make one.
            let has_schema = !self.query("SELECT FROM pg_namespace WHERE nspname = 'trodden'", &[])?.is_empty();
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
fn cause(error: &tokio_postgres::Error) -> String {
    let source = std::error::Error::source(error).map(|source| format!("{error}: {source}"));
    error.as_db_error().map(|error| error.message().to_owned()).or(source).unwrap_or_else(|| error.to_string())
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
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
