//! What a caller asks for, and how it stays in charge.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use trodden::{Approval, Asks, Meter, ProgramCall, Proposal, TypedCall};
use trodden_advice::task::CheckedCall;
use trodden_browser::{Endpoint, Launch, Uploads};

use crate::pool::Pool;
use crate::report::{Report, Taken};

/// Requests a second.
pub const USUAL_PACE: u32 = 20;

#[derive(Clone, Debug)]
pub enum Goal {
    Task(String),
    /// A workflow's id.
    Workflow(String),
    /// Calls of the app's tools. Once they are proven, a `wording` that was taken to mean them is remembered.
    Calls {
        calls: Vec<CheckedCall>,
        wording: Option<String>,
    },
    /// A call of a program that a person has declared or changed.
    Program(ProgramCall),
}

impl Goal {
    pub fn of(call: TypedCall, wording: Option<String>) -> Self {
        match call {
            TypedCall::Program(call) => Self::Program(ProgramCall { wording, ..call }),
            TypedCall::Learned(call) => Self::Calls { calls: vec![call], wording },
        }
    }
}

/// When a model is given the steps that other apps' workflows suggest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Never,
    /// On an app that no run has shown.
    NewApps,
    Always,
}

#[derive(Clone)]
pub enum Connect {
    Launch(Launch),
    /// To a running browser.
    Attach(Endpoint),
}

/// Where the files that an app sends are saved.
#[derive(Clone)]
pub enum Downloads {
    Nowhere,
    /// In the app's folder beside the store, which goes when the app is forgotten.
    WithMemory,
    In(PathBuf),
}

/// Who makes a request.
#[derive(Clone, Debug, Default)]
pub struct Asker {
    /// As the audit trail names them.
    pub name: String,
    pub is_model: bool,
    /// Whether each write waits for a person's yes, as in a process that asks for that.
    pub always_needs_approval: bool,
}

impl Asker {
    pub fn needs_approval(&self, asks: Asks) -> bool {
        self.always_needs_approval || asks == Asks::Always || asks == Asks::Models && self.is_model
    }
}

impl Request {
    /// The same, as a model makes it.
    pub(crate) fn by_model(&self) -> Self {
        Self { asker: Asker { is_model: true, ..self.asker.clone() }, ..self.clone() }
    }
}

/// How a process reaches an app that is not its own.
#[derive(Clone, Default)]
pub struct OtherApp {
    pub name: String,
    pub origins: Vec<String>,
    pub username: Option<String>,
    pub secrets: Vec<(String, String)>,
    /// Without it, as the request has it.
    pub connect: Option<Connect>,
}

#[derive(Clone)]
pub struct Request {
    pub goal: Goal,
    pub asker: Asker,
    pub other_apps: Arc<[OtherApp]>,
    /// Values for a workflow's slots, and the `username` to sign in with.
    pub values: Vec<(String, String)>,
    /// Without it, the origin of `url`.
    pub app: Option<String>,
    pub url: String,
    /// The addresses whose origins the browser may go to. That of `url` is not implied.
    pub allowed: Vec<String>,
    /// Whether it came over the network. Then an app that is named by an origin doesn't have that origin.
    pub is_remote: bool,
    pub uploads: Uploads,
    pub key: Option<String>,
    /// Whether the key stays free after a stop that wrote nothing.
    pub retries_stop: bool,
    pub transfer: Transfer,
    pub allowance: Allowance,
    pub connect: Connect,
    /// Where browsers wait between tasks. Without one, each task has a fresh browser.
    pub pool: Option<Pool>,
    /// How long the app may take to answer a step.
    pub patience: Duration,
    /// Whether the screenshot of a stop is saved as a file too.
    pub saves_screenshot: bool,
    /// Whether a typed call that succeeds is stored with its pages.
    pub keeps_pages: bool,
    /// Without it, a call goes by request where its tool has earned that.
    pub route: Option<trodden_tool::route::Route>,
    /// How many requests a second the app gets, over all calls of this process.
    pub pace: u32,
    pub downloads: Downloads,
    /// Once it is set, no step is begun, and the run ends as soon as it has seen to a write that is on its way.
    pub called_off: Arc<AtomicBool>,
}

impl Request {
    /// In a fresh browser that stays on the address's origin, with no model and no key.
    pub fn new(goal: Goal, url: &str) -> Self {
        Self {
            goal,
            asker: Asker::default(),
            other_apps: Arc::default(),
            values: Vec::new(),
            app: None,
            url: url.to_owned(),
            allowed: [url.to_owned()].into_iter().filter(|url| !url.is_empty()).collect(),
            is_remote: false,
            uploads: Uploads::Any,
            key: None,
            retries_stop: false,
            transfer: Transfer::Never,
            allowance: Allowance::default(),
            connect: Connect::Launch(Launch::default()),
            pool: None,
            patience: Duration::from_secs(30),
            saves_screenshot: false,
            keeps_pages: false,
            route: None,
            pace: USUAL_PACE,
            downloads: Downloads::Nowhere,
            called_off: Arc::default(),
        }
    }

    /// Whether its browser is launched with no cookies of its own.
    pub(crate) fn has_fresh_browser(&self) -> bool {
        matches!(&self.connect, Connect::Launch(launch) if launch.profile.is_none())
    }

    pub fn username(&self) -> Option<&String> {
        self.values.iter().rfind(|(name, _)| name == "username").map(|(_, user)| user)
    }

    /// Where its browser may wait for the next task. A profile or a running browser is the user's own, and never does.
    pub(crate) fn keeping_pool(&self) -> Option<&Pool> {
        self.pool.as_ref().filter(|_| self.has_fresh_browser())
    }

    pub fn is_called_off(&self) -> bool {
        self.called_off.load(Ordering::Relaxed)
    }
}

/// What a run may spend on a model, and how memory helps it.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The replies of the acting model.
    pub steps: usize,
    pub tokens: usize,
    pub time: Duration,
    pub coaches_always: bool,
    /// If not, nothing is recalled and nothing is learned.
    pub uses_memory: bool,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { steps: 30, tokens: 300_000, time: Duration::from_secs(600), coaches_always: false, uses_memory: true }
    }
}

impl Allowance {
    /// It counts from now.
    pub(crate) fn meter(&self) -> Meter {
        Meter { max_tokens: Some(self.tokens), deadline: Instant::now().checked_add(self.time), ..Meter::default() }
    }
}

pub trait Supervisor {
    /// A step has been taken.
    fn took(&mut self, step: &Taken);
    /// Something has happened besides the steps.
    fn note(&mut self, text: &str);
    /// Whether [`Supervisor::allows`] may say no or take its time. No request is kept waiting for that, so a write
    /// that nobody expected is then refused, asked about, and set off again.
    fn asks(&self) -> bool {
        true
    }
    /// Which of these a task in unknown words means, if someone is there to say.
    fn chooses(&mut self, _: &[Proposal]) -> Option<usize> {
        None
    }
    /// Whether the person who is there says yes to writes that wait for one. Nothing if nobody is there.
    fn approves(&mut self, _: &Approval) -> Option<bool> {
        None
    }
    /// Whether a write may be sent.
    fn allows(&mut self, write: &str) -> bool;
    /// The verdict of an outside check on a run that is done or unknown, if there is such a check.
    fn check(&mut self, report: &Report) -> Option<bool>;
}
