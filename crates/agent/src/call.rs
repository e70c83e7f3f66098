//! Calling a tool from a Rust program.

use std::path::PathBuf;

use serde_json::{Map, Value};
use trodden::Memory;

use crate::error::Error;
use crate::report::{Report, Taken};
use crate::request::{Asker, Downloads, Goal, Request, Supervisor};

/// One call of a tool that [`Memory::tools`] lists, in a browser of its own.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let memory = trodden::Memory::open("memory.db")?.with_secret("PASSWORD", "…");
/// let report = trodden_agent::Call::new("assign_ticket", "https://desk.example.com/admin/")
///     .set("title", "Search is slow")
///     .set("assignee", "carol")
///     .key("job-17")
///     .run(&memory)?;
/// assert_eq!(report.status, trodden_agent::Status::Done, "{}", report.reason);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Call {
    tool: String,
    url: String,
    arguments: Map<String, Value>,
    app: Option<String>,
    key: Option<String>,
    username: Option<String>,
    downloads: Option<PathBuf>,
    takes_new_options: bool,
}

struct Nobody;

impl Supervisor for Nobody {
    fn took(&mut self, _: &Taken) {}

    fn note(&mut self, _: &str) {}

    fn asks(&self) -> bool {
        false
    }

    fn allows(&mut self, _: &str) -> bool {
        true
    }

    fn check(&mut self, _: &Report) -> Option<bool> {
        None
    }
}

impl Call {
    /// The browser begins at `url`, and stays on its origin and the app's.
    pub fn new(tool: &str, url: &str) -> Self {
        Self { tool: tool.to_owned(), url: url.to_owned(), ..Self::default() }
    }

    /// Gives a parameter its value.
    #[must_use]
    pub fn set(mut self, parameter: &str, value: impl Into<Value>) -> Self {
        self.arguments.insert(parameter.to_owned(), value.into());
        self
    }

    /// The app whose tool it is, if that is not the one at the address.
    #[must_use]
    pub fn app(self, app: &str) -> Self {
        Self { app: Some(app.to_owned()), ..self }
    }

    /// Names the call. Made again with the same key, it gives the first result and writes nothing twice.
    #[must_use]
    pub fn key(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }

    /// The user to sign in as, if that is not the one of the runs.
    #[must_use]
    pub fn username(self, username: &str) -> Self {
        Self { username: Some(username.to_owned()), ..self }
    }

    /// Where files that the app sends are saved.
    #[must_use]
    pub fn downloads(self, folder: impl Into<PathBuf>) -> Self {
        Self { downloads: Some(folder.into()), ..self }
    }

    /// Accepts an option that no run has shown. The call stops if the page doesn't have it either.
    #[must_use]
    pub fn new_options(self) -> Self {
        Self { takes_new_options: true, ..self }
    }

    /// An error means that nothing was done. A wrong argument is one, and no browser is started for it.
    pub fn run(&self, memory: &Memory) -> Result<Report, Error> {
        let app = self.app.clone().map_or_else(|| crate::place::origin(&self.url), Ok)?;
        let (app, tool) = memory.callable(Some(&app), &self.tool)?;
        let goal = Goal::of(memory.typed_call(&tool, &self.arguments, self.takes_new_options)?, None);
        let request = Request {
            asker: Asker { name: "a Rust program".to_owned(), ..Asker::default() },
            values: self.username.iter().map(|user| ("username".to_owned(), user.clone())).collect(),
            app: Some(app),
            key: self.key.clone(),
            downloads: self.downloads.as_ref().map_or(Downloads::Nowhere, |folder| {
                Downloads::In(std::path::absolute(folder).unwrap_or_else(|_| folder.clone()))
            }),
            ..Request::new(goal, &self.url)
        };
        crate::entry::run(memory, &request, &mut Nobody)
    }
}
