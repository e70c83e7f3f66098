//! What signing in leaves in the store: the sessions that people have opened, and which one-time codes are used up.

use serde::{Deserialize, Serialize};
use trodden_page::text::identifier;
use trodden_store::{Entry, EntryHead};

use crate::memory::now;
use crate::{Memory, Result};

/// A signed-in session of one tenant, app and user.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub app: String,
    /// Empty if nobody was named.
    pub username: String,
    /// The page at which it was opened.
    pub url: String,
    /// When a person signed in, and when the app last changed it, in seconds since 1970.
    pub since: i64,
    pub renewed: i64,
    pub is_expired: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredLogin {
    id: String,
    login: Login,
    sealed: String,
}

impl Entry for StoredLogin {
    const KIND: &str = "login";

    fn head(&self) -> EntryHead<'_> {
        EntryHead { id: &self.id, app: &self.login.app, at: self.login.since, ..EntryHead::default() }
    }
}

#[derive(Serialize, Deserialize)]
struct LastCode {
    seed: String,
    step: u64,
}

impl Entry for LastCode {
    const KIND: &str = "code";

    fn head(&self) -> EntryHead<'_> {
        EntryHead { id: &self.seed, ..EntryHead::default() }
    }
}

fn id_of(app: &str, username: &str) -> String {
    format!("{username}\n{app}")
}

#[doc(hidden)]
impl Memory {
    /// Encrypts a session's state, and keeps it in place of that user's last one.
    pub fn keep_login(&self, (app, username): (&str, &str), url: &str, state: &str) -> Result<Login> {
        trodden_page::run::limits::check_name(app).and(trodden_page::run::limits::check_name(username))?;
        let (id, url) = (id_of(app, username), self.secrets.mask(url));
        let login = Login {
            app: app.to_owned(),
            username: username.to_owned(),
            url,
            since: now(),
            renewed: now(),
            is_expired: false,
        };
        let (kept, mut writer) = (StoredLogin { sealed: self.seal(&id, state)?, id, login }, self.writer()?);
        writer.set_entry(&kept)?;
        crate::programs::touch(&mut writer, app)?;
        writer.commit()?;
        Ok(kept.login)
    }

    /// Of one app or of all, newest first.
    pub fn logins(&self, app: Option<&str>) -> Result<Vec<Login>> {
        Ok(self.reader()?.entries::<StoredLogin>(app, usize::MAX)?.into_iter().map(|kept| kept.login).collect())
    }

    /// With its state, or why that can't be decrypted.
    pub fn login(&self, app: &str, username: &str) -> Result<Option<(Login, Result<String>)>> {
        let kept = self.reader()?.entry::<StoredLogin>(&id_of(app, username))?;
        Ok(kept.map(|kept| (kept.login, self.unseal(&kept.id, &kept.sealed))))
    }

    /// Gives a session the state that it has now, or with none marks it as expired. Neither is done if someone has
    /// signed in anew meanwhile, or has forgotten it.
    pub fn renew_login(&self, login: &Login, state: Option<&str>) -> Result<()> {
        let mut writer = self.writer()?;
        let stored = writer.entry::<StoredLogin>(&id_of(&login.app, &login.username))?;
        let Some(mut kept) = stored.filter(|kept| kept.login.since == login.since) else { return Ok(()) };
        kept.login.is_expired = state.is_none();
        if let Some(state) = state {
            (kept.sealed, kept.login.renewed) = (self.seal(&kept.id, state)?, now());
        }
        writer.set_entry(&kept)?;
        Ok(writer.commit()?)
    }

    /// False if there was none.
    pub fn forget_login(&self, app: &str, username: &str) -> Result<bool> {
        let (id, mut writer) = (id_of(app, username), self.writer()?);
        let was_there = writer.entry::<StoredLogin>(&id)?.is_some();
        writer.delete_entry::<StoredLogin>(&id)?;
        writer.commit()?;
        Ok(self.store.erase_remains().map(|()| was_there)?)
    }

    /// Takes the code of this time step for the caller alone. False if it or a later one has been taken.
    pub fn take_code(&self, seed: &str, step: u64) -> Result<bool> {
        let (seed, mut writer) = (identifier('o', &[seed]), self.writer()?);
        if writer.entry::<LastCode>(&seed)?.is_some_and(|last| last.step >= step) {
            return Ok(false);
        }
        writer.set_entry(&LastCode { seed, step })?;
        Ok(writer.commit().map(|()| true)?)
    }
}
