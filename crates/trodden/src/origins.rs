//! The addresses of an app. Its memory keeps its name, wherever the app goes.

use trodden_page::address;
use trodden_page::text::quote;
use trodden_store::Reader;

use crate::{Error, ErrorKind, Memory, Result};

impl Memory {
    /// The origins that lead to an app, and that a browser may go to for it. An app that is named by an origin has
    /// that one until it is given others.
    pub fn origins(&self, app: &str) -> Result<Vec<String>> {
        let reader = self.reader()?;
        let app = known_app(&reader, app)?;
        let given = reader.origins(&app)?;
        Ok(if given.is_empty() { origin(&app).into_iter().collect() } else { given })
    }

    /// Only those that someone has given it, since any run can name an app by an origin.
    #[doc(hidden)]
    pub fn given_origins(&self, app: &str) -> Result<Vec<String>> {
        Ok(self.reader()?.origins(app)?)
    }

    /// Gives an app these origins in place of those that it has. Each is an address, of which the path is ignored.
    pub fn set_origins(&self, app: &str, addresses: &[String]) -> Result<()> {
        let mut origins = addresses.iter().map(|address| origin(address)).collect::<Result<Vec<_>>>()?;
        origins.sort();
        origins.dedup();
        let mut writer = self.writer()?;
        let app = known_app(&writer, app)?;
        for origin in &origins {
            let is_named_so = writer.revision(origin)?.is_some() && writer.origins(origin)?.is_empty();
            let owner = writer.app_at(origin)?.or_else(|| is_named_so.then(|| origin.clone()));
            if let Some(owner) = owner.filter(|owner| *owner != app) {
                return Err(Error::new(
                    ErrorKind::Conflict,
                    format!("{origin} already leads to the app {}", quote(&owner)),
                    "move or forget that app first",
                ));
            }
        }
        writer.set_origins(&app, &origins)?;
        Ok(writer.commit()?)
    }

    /// Gives an app that has no origin the one of this address, unless that leads to another app.
    #[doc(hidden)]
    pub fn settle_app(&self, app: &str, address: &str) -> Result<()> {
        if app.contains("://") || !self.given_origins(app)?.is_empty() {
            return Ok(());
        }
        self.set_origins(app, &[address.to_owned()]).or_else(|error| {
            if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::NotFound) { Ok(()) } else { Err(error) }
        })
    }

    /// The app that a name or an origin stands for.
    #[doc(hidden)]
    pub fn app_named(&self, name: &str) -> Result<String> {
        if name.contains("://") { app_named(&self.reader()?, name) } else { Ok(name.to_owned()) }
    }
}

fn app_named(reader: &Reader, name: &str) -> Result<String> {
    Ok(reader.app_at(name.trim_end_matches('/'))?.unwrap_or_else(|| name.to_owned()))
}

fn known_app(reader: &Reader, name: &str) -> Result<String> {
    let app = app_named(reader, name)?;
    reader.revision(&app)?.map(|_| app).ok_or_else(|| no_such_app(name))
}

pub(crate) fn no_such_app(app: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no app {}", quote(app)), "listing the workflows shows their apps")
}

/// The message leaves the address out, since it may hold a password.
fn origin(url: &str) -> Result<String> {
    let is_plain = |origin: &String| {
        (origin.starts_with("http://") || origin.starts_with("https://"))
            && !origin.contains(|c: char| c.is_whitespace() || c == '*')
    };
    address::origin(url.trim()).filter(is_plain).ok_or_else(|| {
        Error::new(ErrorKind::Invalid, "an origin is no web address", "give it whole, as in https://desk.example.com")
    })
}
