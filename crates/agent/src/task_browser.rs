//! The browser of one task: fresh or from the pool, kept to the task's origins, and given back at the end.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::time::Duration;

use trodden::Memory;
use trodden_browser::{Browser, BrowserError, Screen, Verdict, Witness};
use trodden_tool::traffic::{Exchange, Request as HttpRequest};
use trodden_tool::{Recording, Stop, StopKind};

use crate::error::{OrStop, Outcome};
use crate::kept_session::KeptSession;
use crate::pace::{Pace, pause_in};
use crate::pool::{Lease, Owner, Session, Warm};
use crate::request::{Connect, Downloads, Request};
use crate::secrets::http_user;

/// How often a request is made that the app puts off.
pub const TRIES: usize = 5;

pub struct TaskBrowser {
    browser: Browser,
    memory: Memory,
    app: String,
    request: Request,
    origins: Vec<String>,
    lease: Option<Lease>,
    /// Whether it has done an earlier task.
    pub is_warm: bool,
    /// Where it saves files.
    pub folder: Option<PathBuf>,
    pub(crate) session: Session,
    pace: Pace,
    /// Whether the app has asked for a pause during this task.
    pub has_paused: bool,
    /// Whether it has been seen to that it is signed in as a person has left it, if anyone has.
    has_entered: bool,
}

fn connect(request: &Request, origins: &[String]) -> Result<Browser, BrowserError> {
    match &request.connect {
        Connect::Launch(launch) => Browser::launch(&launch.for_origins(origins)),
        Connect::Attach(endpoint) => Browser::attach(endpoint),
    }
}

/// An app that is down is told from one that has changed by its statuses, and never by its words.
fn is_outage(status: u16) -> bool {
    // 501 and 505 say that a server never does this.
    status == 429 || status >= 500 && ![501, 505].contains(&status)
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
        let (is_warm, Warm { browser, session }) = match warm.flatten() {
            Some(warm) => (true, warm),
            None => (false, Warm { browser: connect(request, &origins)?, session: Session::default() }),
        };
        let folder = match &request.downloads {
            Downloads::Nowhere => None,
            Downloads::WithMemory => memory.downloads_folder(app),
            Downloads::In(folder) => Some(folder.clone()),
        };
        let pace = Pace::of(memory.tenant_name(), request);
        let mut own = Self {
            browser,
            memory: memory.clone(),
            app: app.to_owned(),
            has_entered: false,
            request: request.clone(),
            origins,
            lease,
            is_warm,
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
        self.browser.authenticate_as(http_user(&self.memory));
        self.browser.uploads = self.request.uploads.clone();
        self.browser.hurry_on(self.request.called_off.clone());
        self.folder.iter().try_for_each(|folder| self.browser.download_to(folder))
    }

    /// Begins again in a fresh browser, which has no gate yet.
    pub fn renew(&mut self) -> Outcome {
        (self.browser, self.is_warm) = (connect(&self.request, &self.origins).or_stop()?, false);
        (self.session, self.has_entered) = Default::default();
        self.equip().or_stop()
    }

    /// Begins with the session that a person has kept, if there is one. Whoever calls this sets the gate afterwards.
    pub fn enter(&mut self) -> Outcome {
        if std::mem::replace(&mut self.has_entered, true) || !self.request.has_fresh_browser() {
            return Ok(());
        }
        let (at, user) =
            (trodden_page::address::origin(&self.request.url).unwrap_or_default(), self.request.username());
        let stored = KeptSession::of(&self.memory, &self.app, &at, user.map(String::as_str)).or_stop()?;
        let since = stored.iter().flatten().map(|own| own.login.since).next();
        if self.session.kept.as_ref().is_some_and(|own| Some(own.login.since) != since) {
            // The session that it has was forgotten or replaced.
            return self.renew().and_then(|()| self.enter());
        } else if self.is_warm && (self.session.kept.is_none() || self.session.is_trusted()) {
            return Ok(());
        }
        let stop = match stored {
            None => return Ok(()),
            Some(Err(stop)) => stop,
            Some(Ok(mut stored)) => {
                if !self.is_warm {
                    self.browser.begin_with(stored.state()).or_stop()?;
                }
                if stored.enter(&self.memory, &mut self.browser, self.request.patience)? {
                    self.session.kept = Some(stored);
                    return Ok(());
                }
                stored.expiry()
            }
        };
        self.session.kept = None;
        let has_password = self.memory.secrets().get(trodden_page::redact::PASSWORD).is_some();
        if has_password && self.memory.sign_in(&self.app).or_stop()?.is_some() { Ok(()) } else { Err(stop) }
    }

    /// Keeps what the app has changed in a kept session. If that fails, the next call has the older cookies.
    pub fn note_session(&mut self) {
        if let Some(kept) = &mut self.session.kept {
            let _ = kept.note_cookies(&self.memory, &mut self.browser);
        }
    }

    /// Leaves the browser to the pool, if there is one. With `may_stay`, it needn't leave its page.
    pub fn keep(mut self, may_stay: bool) {
        self.session.is_drawn |= self.browser.exchanges().iter().any(|own| own.request.navigates);
        if let Some(lease) = self.lease {
            lease.keep(Warm { browser: self.browser, session: self.session }, may_stay);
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
    pub fn take_pause(&mut self) -> bool {
        let pause = self.browser.take_retry_after().and_then(|header| pause_in(&header, jiff::Timestamp::now()));
        self.has_paused |= pause.is_some();
        pause.inspect(|pause| self.pace.hold(*pause)).is_some() && !self.request.is_called_off()
    }

    /// Sends a request that only reads, at the app's pace.
    pub fn read(&mut self, request: &HttpRequest) -> Outcome<Exchange> {
        let patience = self.request.patience;
        self.paced(|browser| browser.fetch(request, patience)).or_stop()
    }

    fn paced(
        &mut self,
        fetch: impl Fn(&mut Browser) -> Result<Exchange, BrowserError>,
    ) -> Result<Exchange, BrowserError> {
        let mut tries = 1..TRIES;
        loop {
            self.await_turn();
            let exchange = fetch(&mut self.browser)?;
            if !(matches!(exchange.status(), 429 | 503) && tries.next().is_some() && self.take_pause()) {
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

    /// How the page itself has failed to come.
    pub fn failed_page(&self) -> Option<String> {
        let status = self.browser.page_status();
        is_outage(status).then(|| format!("the app answered with status {status}"))
    }

    /// The requests of the present page, from the one that fetched it.
    pub fn exchanges_of_page(&self) -> &[trodden_browser::Exchange] {
        let exchanges = self.browser.exchanges();
        &exchanges[exchanges.iter().rposition(|exchange| exchange.request.navigates).unwrap_or(0)..]
    }

    /// A request of the present page that the app has failed to answer, and that the page hasn't made again.
    pub fn failed_request(&self) -> Option<String> {
        let exchanges = self.exchanges_of_page();
        for (at, exchange) in exchanges.iter().enumerate() {
            let (request, status) = (&exchange.whole.request, exchange.whole.status());
            let is_repeated = exchanges[at + 1..].iter().any(|later| later.whole.request.url == request.url);
            let is_of_app = self.browser.allows(&request.url) && exchange.verdict != Some(Verdict::Refuse);
            if is_outage(status) && is_of_app && !is_repeated {
                return Some(format!("the app answered {} with status {status}", request.in_words()));
            }
        }
        None
    }

    /// The complete files that the app has sent.
    pub fn saved_files(&self) -> Vec<PathBuf> {
        let saved = self.browser.downloads().iter().filter(|download| download.is_complete);
        saved.filter_map(|download| Some(self.folder.as_ref()?.join(&download.name))).collect()
    }
}

/// The reads that complete an example keep to the app's pace too.
impl Witness for TaskBrowser {
    fn recording(&self) -> Result<Recording, BrowserError> {
        self.browser.recording()
    }

    fn scripts(&self) -> Vec<String> {
        self.browser.scripts()
    }

    fn last_screen(&mut self) -> Result<Screen, BrowserError> {
        self.browser.last_screen()
    }

    fn tokens(&mut self) -> Result<Vec<String>, BrowserError> {
        self.browser.tokens()
    }

    fn read_again(&mut self, request: &HttpRequest) -> Result<Exchange, BrowserError> {
        self.paced(|browser| browser.read_again(request))
    }

    fn pause(&mut self, time: Duration) -> Result<bool, BrowserError> {
        self.browser.pause(time)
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
