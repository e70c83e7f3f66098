//! The browser of one task: fresh or from the pool, kept to the task's origins, and given back at the end.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use trodden::Memory;
use trodden_browser::{Browser, BrowserError, Verdict};
use trodden_tool::traffic::{Exchange, Request as Sent};
use trodden_tool::{Stop, StopKind};

use crate::error::{OrStop, Outcome};
use crate::pace::{Pace, pause_in};
use crate::pool::{Lease, Owner, Session, Warm};
use crate::request::{Connect, Downloads, Request};

/// How often a request is made that the app puts off.
pub const TRIES: usize = 5;

pub struct TaskBrowser {
    browser: Browser,
    request: Request,
    origins: Vec<String>,
    lease: Option<Lease>,
    /// Whether it has done an earlier task.
    pub is_warm: bool,
    /// The page that the request's address leads to after signing in, without its origin.
    pub landing: Option<String>,
    /// Where it saves files.
    pub folder: Option<PathBuf>,
    pub(crate) session: Session,
    pace: Pace,
    /// Whether the app has asked for a pause during this task.
    pub has_paused: bool,
}

fn connect(request: &Request) -> Result<Browser, BrowserError> {
    match &request.connect {
        Connect::Launch(launch) => Browser::launch(launch),
        Connect::Attach(endpoint) => Browser::attach(endpoint),
    }
}

impl TaskBrowser {
    /// Takes the browser that waits for this owner, or starts one.
    pub fn open(
        memory: &Memory,
        request: &Request,
        app: &str,
        origins: Vec<String>,
        owner: Option<Owner>,
    ) -> Result<Self, BrowserError> {
        let (lease, warm) = request.pool.as_ref().map(|pool| pool.lend(owner)).unzip();
        let (is_warm, Warm { browser, landing, session }) = match warm.flatten() {
            Some(warm) => (true, warm),
            None => (false, Warm { browser: connect(request)?, landing: None, session: Session::default() }),
        };
        let folder = match &request.downloads {
            Downloads::Nowhere => None,
            Downloads::WithMemory => memory.downloads_folder(app),
            Downloads::In(folder) => Some(folder.clone()),
        };
        let pace = Pace::of(memory.tenant_name(), request);
        let mut own = Self {
            browser,
            request: request.clone(),
            origins,
            lease,
            is_warm,
            landing,
            folder,
            session,
            pace,
            has_paused: false,
        };
        own.equip().map(|()| own)
    }

    fn equip(&mut self) -> Result<(), BrowserError> {
        for origin in &self.origins {
            self.browser.allow(origin.clone());
        }
        self.browser.uploads = self.request.uploads.clone();
        self.browser.hurry_on(self.request.called_off.clone());
        self.folder.iter().try_for_each(|folder| self.browser.download_to(folder))
    }

    /// Begins again in a fresh browser, which has no gate yet.
    pub fn renew(&mut self) -> Outcome {
        (self.browser, self.is_warm, self.landing) = (connect(&self.request).or_stop()?, false, None);
        self.session = Session::default();
        self.equip().or_stop()
    }

    /// Leaves the browser to the pool, if there is one.
    pub fn keep(mut self) {
        let pages = self.browser.exchanges().iter().filter(|own| own.request.navigates).count();
        self.session.is_drawn = pages > 0;
        if let Some(lease) = self.lease {
            lease.keep(Warm { browser: self.browser, landing: self.landing, session: self.session });
        }
    }

    /// Waits until the app may be asked again.
    pub fn await_turn(&self) {
        self.pace.await_turn(&self.request);
    }

    /// Counts what its pages have asked against the app's pace.
    pub fn count_requests(&self) {
        let is_sent =
            |own: &&trodden_browser::Exchange| !own.whole.request.is_asset && own.verdict != Some(Verdict::Refuse);
        self.pace.count(self.browser.exchanges().iter().filter(is_sent).count());
    }

    /// Whether the app has just asked for a pause that is worth waiting for. All calls to it then keep that pause.
    pub fn is_put_off(&mut self) -> bool {
        let pause = self.browser.take_retry_after().and_then(|header| pause_in(&header, jiff::Timestamp::now()));
        self.has_paused |= pause.is_some();
        pause.inspect(|pause| self.pace.hold(*pause)).is_some() && !self.request.is_called_off()
    }

    /// Sends a request that only reads, at the app's pace.
    pub fn read(&mut self, request: &Sent) -> Outcome<Exchange> {
        let mut tries = 1..TRIES;
        loop {
            self.await_turn();
            let exchange = self.browser.fetch(request, self.request.patience).or_stop()?;
            if !(matches!(exchange.status(), 429 | 503) && tries.next().is_some() && self.is_put_off()) {
                return Ok(exchange);
            }
        }
    }

    /// Waits for what the last action set off.
    pub fn await_answers(&mut self) -> Outcome {
        let patience = self.request.patience;
        let has_settled = self.browser.settle(patience).or_stop()?;
        if let Some(origin) = self.browser.refused_origin() {
            let reason = format!("the page leads to {origin}, which is not allowed; allow it with --allow-origin");
            return Err(Stop::new(StopKind::Origin, reason));
        } else if has_settled {
            return Ok(());
        }
        let open = self
            .browser
            .caused()
            .iter()
            .find(|own| own.whole.reply.is_none() && !own.has_failed && own.verdict != Some(Verdict::Refuse));
        let request = open.map(|open| format!(" to {}", open.whole.request.in_words())).unwrap_or_default();
        Err(Stop::new(StopKind::Outage, format!("the app gave no answer{request} in {} seconds", patience.as_secs())))
    }

    /// The complete files that the app has sent.
    pub fn saved_files(&self) -> Vec<PathBuf> {
        let saved = self.browser.downloads().iter().filter(|download| download.is_complete);
        saved.filter_map(|download| Some(self.folder.as_ref()?.join(&download.name))).collect()
    }
}

impl Deref for TaskBrowser {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}

impl DerefMut for TaskBrowser {
    fn deref_mut(&mut self) -> &mut Browser {
        &mut self.browser
    }
}
