use std::path::{Path, PathBuf};

use trodden::Memory;
use trodden_agent::{Goal, Request, StorageState};

use super::rehearse::TrialOptions;
use crate::failure::{Failure, Result};
use crate::keyboard::Keyboard;
use crate::output;
use crate::settings::Settings;
use crate::terminal::say;

/// Sign in to an app in a window, by any means, and keep that session for later calls
///
/// The session is encrypted with TRODDEN_KEY, or else with the key in trodden/key in your configuration folder, which is
/// made if it is missing. With no option, it lists the kept sessions.
#[derive(clap::Args)]
#[command(mut_arg("headed", |headed| headed.hide(true)))]
pub struct Login {
    /// A page of the app that a stranger doesn't get to see as it is
    #[arg(long)]
    url: Option<String>,
    /// The app [default: the origin of --url]
    #[arg(long, value_name = "NAME")]
    app: Option<String>,
    /// Whose session it is; calls with this --username use it [default: calls that name nobody]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// Take the session from Playwright's storage state, and open no window
    #[arg(long, value_name = "FILE", requires = "url")]
    storage_state: Option<PathBuf>,
    /// Write the kept session as Playwright's storage state; whoever has that file is signed in
    #[arg(long, value_name = "FILE", conflicts_with_all = ["storage_state", "forget"])]
    export: Option<PathBuf>,
    /// Erase the kept session
    #[arg(long, conflicts_with = "storage_state")]
    forget: bool,
    #[command(flatten)]
    trial: TrialOptions,
}

/// The parser's own message may quote a cookie.
fn read_state(file: &Path) -> Result<StorageState> {
    let unusable = |cause: String| {
        Failure::new(
            format!("{}: {cause}", file.display()),
            "give the file of Playwright's `context.storage_state(path=…)`",
        )
    };
    let text = trodden_formats::read_text(std::fs::File::open(file).map_err(|error| unusable(error.to_string()))?)?;
    serde_json::from_str(&text).map_err(|error| unusable(format!("it is no storage state, at line {}", error.line())))
}

fn list(logins: &[trodden::Login], settings: &Settings) -> Result {
    if settings.json {
        return output::json(&logins);
    } else if logins.is_empty() {
        return output::lines(["No session is kept. `trodden login --url URL` keeps one."]);
    }
    let time = |at: i64| jiff::Timestamp::from_second(at).unwrap_or_default().to_string();
    let row = |own: &trodden::Login| {
        vec![
            own.app.clone(),
            own.username.clone(),
            time(own.since),
            if own.is_expired { "expired".to_owned() } else { time(own.renewed) },
        ]
    };
    let head = ["app", "user", "signed in", "renewed"].map(str::to_owned).to_vec();
    output::lines(output::table(&[head].into_iter().chain(logins.iter().map(row)).collect::<Vec<_>>(), ""))
}

impl Login {
    pub fn run(mut self, settings: &Settings) -> Result {
        let memory = settings.open()?;
        let app = self.app.clone().or_else(|| trodden_page::address::origin(self.url.as_deref()?));
        let app = app.map(|app| memory.app_named(&app)).transpose()?;
        if self.forget || self.export.is_some() {
            return self.use_kept(&memory, app.as_deref(), settings);
        }
        let Some(url) = self.url.take() else { return list(&memory.logins(app.as_deref())?, settings) };
        memory.check_sealing_key()?;
        let given = self.storage_state.as_deref().map(read_state).transpose()?;
        self.trial.browser.headed = true;
        let values = self.username.map(|user| ("username".to_owned(), user)).into_iter().collect();
        let request = Request { app, values, ..self.trial.request(url, Goal::Task(String::new()), settings)? };
        let keyboard = given.is_none().then(Keyboard::listen).transpose()?;
        if given.is_none() {
            say("Sign in. When the app shows its own pages, press Enter here or close the window.\n");
        }
        let login =
            trodden_agent::login(&memory, &request, given, &mut || keyboard.as_ref().is_none_or(Keyboard::has_ended))?;
        if settings.json {
            output::json(&login)
        } else {
            output::lines([format!("The session is kept. Calls to {} use it from now on.", login.app)])
        }
    }

    fn use_kept(&self, memory: &Memory, app: Option<&str>, settings: &Settings) -> Result {
        let mut logins = memory.logins(app)?;
        logins.retain(|own| self.username.as_ref().is_none_or(|user| own.username == *user));
        if logins.len() > 1 && app.is_some() {
            logins.retain(|own| own.username.is_empty());
        }
        let [login] = logins.as_slice() else {
            return Err(Failure::new(
                "no one kept session is meant",
                "name it with --app and --username; `trodden login` lists them",
            ));
        };
        let line = match &self.export {
            Some(path) => {
                // A temporary file is its owner's alone.
                let (state, path) = (trodden_agent::storage_state(memory, login)?, std::path::absolute(path)?);
                let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
                serde_json::to_writer_pretty(&file, &state).map_err(std::io::Error::from)?;
                file.persist(&path).map_err(|error| error.error)?;
                format!("Wrote {}. Guard it like a password.", path.display())
            }
            None => memory
                .forget_login(&login.app, &login.username)
                .map(|_| format!("Forgot the session of {}.", login.app))?,
        };
        if settings.json { output::json(login) } else { output::lines([line]) }
    }
}
