//! Where a PostgreSQL database is, in either of libpq's spellings, with what its variables and its password file add.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{Result, StoreError};

/// Each keyword with the variable that gives its default.
const KEYWORDS: [(&str, &str); 14] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
];

/// The value of each keyword. It never prints its password, and no error about it quotes a value.
#[derive(Clone, Default)]
pub struct Address(pub(crate) BTreeMap<String, String>);

fn unusable<T>(cause: &str) -> Result<T> {
    Err(StoreError::Address(cause.to_owned()))
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A text up to the first `end` that has no backslash before it, without those backslashes, and the rest.
fn up_to(text: &str, is_end: impl Fn(char) -> bool) -> (String, Option<&str>) {
    let (mut value, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => value.extend(characters.next()),
            end if is_end(end) => return (value, Some(characters.as_str())),
            other => value.push(other),
        }
    }
    (value, None)
}

impl Address {
    /// Nothing for a file's path. Taken for a file's name, a string of keywords would put its password on the disk.
    pub fn of(place: &Path) -> Option<Result<Self>> {
        let text = place.to_str()?.trim();
        let first = text.split_once('=').map_or("", |(name, _)| name.trim());
        if KEYWORDS.iter().any(|(name, _)| *name == first) || first == "service" || text.contains(" password=") {
            return Some(Self::of_keywords(text));
        }
        Some(match text.split_once("://")? {
            ("postgres" | "postgresql", rest) => Self::of_url(rest),
            _ => unusable("its scheme is not postgres"),
        })
    }

    fn of_keywords(mut text: &str) -> Result<Self> {
        let mut address = Self::default();
        while !text.trim().is_empty() {
            let Some((name, rest)) = text.split_once('=').filter(|(name, _)| !name.trim().contains(' ')) else {
                return unusable("a value with a space must stand in single quotes");
            };
            let (value, rest) = match rest.trim_start().strip_prefix('\'') {
                Some(quoted) => up_to(quoted, |own| own == '\''),
                None => up_to(rest.trim_start(), char::is_whitespace),
            };
            address.set(name.trim(), value);
            text = rest.unwrap_or_default();
        }
        Ok(address)
    }

    fn of_url(text: &str) -> Result<Self> {
        let (start, query) = text.split_once('?').unwrap_or((text, ""));
        let (authority, database) = start.split_once('/').unwrap_or((start, ""));
        let (user, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = user.split_once(':').unwrap_or((user, ""));
        let split = |own: &'_ str| match own.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((host, port)) => (decoded(host.trim_matches(['[', ']'])), port.to_owned()),
            None => (decoded(own.trim_matches(['[', ']'])), String::new()),
        };
        let (hosts, ports): (Vec<String>, Vec<String>) = hosts.split(',').map(split).unzip();
        let is_cut = !authority.contains('@') && authority.contains(':') && text.contains('@');
        if is_cut && !query.split('&').all(|pair| pair.contains('='))
            || !ports.concat().bytes().all(|own| own.is_ascii_digit())
        {
            return unusable("its port is no number, or its password has a character that must be percent-encoded");
        }
        let mut address = Self::default();
        for (name, value) in [("user", user), ("password", password), ("dbname", database)] {
            address.set(name, decoded(value));
        }
        address.set("host", hosts.join(","));
        address.set("port", if ports.concat().is_empty() { String::new() } else { ports.join(",") });
        for (name, value) in query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, ""))) {
            address.set(&decoded(name), decoded(value));
        }
        Ok(address)
    }

    fn set(&mut self, name: &str, value: String) {
        if !value.is_empty() {
            self.0.insert(name.to_owned(), value);
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// With what it leaves out taken from the variables, and then its password from the file, as psql does.
    #[must_use]
    pub fn completed(mut self, variable: impl Fn(&str) -> Option<String>, usual_password_file: Option<&Path>) -> Self {
        for (name, from) in KEYWORDS {
            if self.get(name).is_none() {
                self.set(name, variable(from).unwrap_or_default());
            }
        }
        if self.get("user").is_none() {
            self.set("user", variable("USER").unwrap_or_default());
        }
        let named = self.0.remove("passfile");
        let file = named.as_deref().map(Path::new).or(usual_password_file).filter(|_| self.get("password").is_none());
        let lines = file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        let password = lines.lines().find_map(|line| self.password_in(line));
        self.set("password", password.unwrap_or_default());
        self
    }

    /// A line of the password file is `host:port:database:user:password`, where `*` fits anything.
    fn password_in(&self, mut line: &str) -> Option<String> {
        let first = |name: &str| self.get(name).and_then(|values| values.split(',').next());
        let host = first("host").or(first("hostaddr")).filter(|host| !host.starts_with('/')).unwrap_or("localhost");
        let user = self.get("user").unwrap_or_default();
        for wanted in [host, first("port").unwrap_or("5432"), self.get("dbname").unwrap_or(user), user] {
            let (field, rest) = up_to(line, |own| own == ':');
            line = rest.filter(|_| field == "*" || field == wanted)?;
        }
        Some(up_to(line, |own| own == ':').0)
    }

    /// As a string of keywords, with its password.
    pub fn keywords(&self) -> String {
        let pair = |(name, value): (&String, &String)| keyword(name, value);
        // The first keyword says that it is no file's name.
        ["host=''".to_owned()].into_iter().chain(self.0.iter().map(pair)).collect::<Vec<_>>().join(" ")
    }

    /// Its host, its port and its database.
    pub fn in_words(&self) -> String {
        let port = self.get("port").map(|port| format!(":{port}")).unwrap_or_default();
        format!("postgres://{}{port}/{}", self.get("host").unwrap_or_default(), self.get("dbname").unwrap_or_default())
    }
}

pub(crate) fn keyword(name: &str, value: &str) -> String {
    format!("{name}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        Address::of(Path::new(text)).unwrap().unwrap()
    }

    #[test]
    fn a_url_and_keywords_say_the_same() {
        let url = address("postgresql://ada:it%27s%20%5C@[::1]:5433/desk?sslmode=require");
        let keywords = address(r"host = ::1 port=5433 dbname=desk user=ada password='it\'s \\' sslmode=require");
        assert_eq!((&url.0, url.in_words().as_str()), (&keywords.0, "postgres://::1:5433/desk"));
        assert_eq!(address(&url.keywords()).0, url.0);
        assert!(Address::of(Path::new("data/a=b.db")).is_none());
        assert!(Address::of(Path::new("postgres://ada:se/cret@db/desk")).unwrap().is_err());
    }

    #[test]
    fn variables_and_the_password_file_fill_only_what_is_left_out() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "# staging\ndb:5432:other:ada:wrong\n*:5432:desk:ada:a\\:b\r\n").unwrap();
        let variable = |name: &str| ["PGHOST", "PGUSER"].contains(&name).then(|| "db".to_owned());
        let completed = address("postgres://ada@/desk").completed(variable, Some(file.path()));
        assert_eq!(["host", "user", "password"].map(|name| completed.get(name).unwrap()), ["db", "ada", "a:b"]);
    }
}
