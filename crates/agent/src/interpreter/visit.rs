//! One call's time in the browser, from opening the app to the answer.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use trodden::Memory;
use trodden_browser::{Browser, Verdict};
use trodden_page::Action;
use trodden_tool::program::{Escape, Kind, Template};
use trodden_tool::proof::{Change, Ground, is_already_so};
use trodden_tool::result::Answer;
use trodden_tool::traffic::Request as Sent;
use trodden_tool::{NOW, Scope, SignIn, Stop, StopKind, USERNAME, gate};

use super::ending::Ending;
use super::gatekeeper::{Gatekeeper, stop_of};
use super::{OrStop, Outcome};
use crate::ledger::Ledger;
use crate::pool::{Lease, Warm};
use crate::session::connect;
use crate::{Downloads, Error, Request, Supervisor, Taken};

/// A page that does nothing for this share of the time that it may take has nothing more to show.
const QUIET_SHARE: u32 = 6;
/// How often the page is asked again.
pub const TICK: Duration = Duration::from_millis(40);

pub struct Visit<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    pub supervisor: &'a mut dyn Supervisor,
    pub browser: Browser,
    pub gatekeeper: Gatekeeper,
    pub scope: Scope,
    pub sign_in: Option<SignIn>,
    /// The path of each file that is an argument. A request carries only its name.
    pub paths: HashMap<String, String>,
    pub downloads: Option<PathBuf>,
    pub taken: Vec<Taken>,
    /// The number of the step under way, from 1.
    pub step: Option<usize>,
    /// What the page showed just before the last step that writes, and what it has said in alerts since.
    pub lines_before: Vec<String>,
    pub alerts: Vec<String>,
    /// What the last step's element showed before that step.
    pub last_shown: String,
    /// The address of the page from which the last write was sent.
    pub form_address: String,
    /// What each named control held when it was first seen.
    pub first_controls: HashMap<String, Vec<String>>,
    /// The fields that have taken their text out, as those for tags do.
    pub was_taken_out: Vec<String>,
    pub known: Known,
    pub is_warm: bool,
    /// The first exchange of the last step that signed in. An app renews its tokens there.
    pub session_from: usize,
    origins: Vec<String>,
    lease: Option<Lease>,
}

/// What has been found out about the writes that were sent.
#[derive(Default)]
pub struct Known {
    /// The exchanges of those that the app has not taken.
    pub refused: Vec<usize>,
    /// Whether the record shows that they have arrived, as asked or not, and what has changed in it.
    pub have_arrived: bool,
    pub changes: Vec<Change>,
}

/// How a visit has ended well.
pub enum End {
    Rehearsed(Sent),
    AlreadySo,
    Done { proof: Option<Ground>, answer: Answer },
}

impl<'a> Visit<'a> {
    pub fn begin(
        ending: &Ending<'a>,
        mut scope: Scope,
        ledger: Ledger,
        origins: Vec<String>,
        supervisor: &'a mut dyn Supervisor,
    ) -> Result<Self, Error> {
        let (memory, request, program) = (ending.memory, ending.request, &ending.call().program);
        let sign_in = memory.sign_in(&program.app)?;
        let named = request.values.iter().find(|(name, _)| name == "username").map(|(_, user)| user);
        let username = named.or(sign_in.as_ref().map(|own| &own.username)).cloned().unwrap_or_default();
        let owner = request.pool.as_ref().and_then(|pool| {
            let work = [&program.tool].into_iter().chain(scope.arguments.keys()).cloned().collect();
            pool.owner_named(memory, request, &program.app, (vec![username.clone()], sign_in.is_some()), work)
        });
        scope.given.extend([
            (USERNAME.to_owned(), username),
            (NOW.to_owned(), jiff::Timestamp::now().as_millisecond().to_string()),
        ]);
        let mut paths = HashMap::new();
        for path in scope
            .arguments
            .iter_mut()
            .filter(|(name, _)| program.parameters[*name].kind == Kind::File)
            .flat_map(|(_, own)| own)
        {
            let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            paths.insert(name.clone(), std::mem::replace(path, name));
        }
        let (lease, warm) = request.pool.as_ref().map(|pool| pool.lend(owner)).unzip();
        let (is_warm, browser) = match warm.flatten() {
            Some(warm) => (true, warm.browser),
            None => (false, connect(request)?),
        };
        let downloads = match &request.downloads {
            Downloads::Nowhere => None,
            Downloads::WithMemory => memory.downloads_folder(&program.app),
            Downloads::In(folder) => Some(folder.clone()),
        };
        let (gatekeeper, (taken, step, lines_before, alerts)) =
            (Gatekeeper::new(ledger, ending.is_rehearsal), Default::default());
        Ok(Self {
            memory,
            request,
            supervisor,
            browser,
            gatekeeper,
            scope,
            sign_in,
            paths,
            downloads,
            taken,
            step,
            lines_before,
            alerts,
            last_shown: String::new(),
            form_address: String::new(),
            first_controls: HashMap::new(),
            was_taken_out: Vec::new(),
            known: Known::default(),
            is_warm,
            session_from: 0,
            origins,
            lease,
        })
    }

    pub fn run(&mut self) -> Outcome<End> {
        self.take_turns()?;
        self.equip_browser()?;
        self.open_app()?;
        self.read_ahead(false)?;
        self.take_turns()?;
        gate::check_options(&self.scope)?;
        if !self.is_rehearsal() && is_already_so(&self.scope) {
            return Ok(End::AlreadySo);
        }
        let walked = self.take_steps();
        if let Some(request) = self.gatekeeper.watch().rehearsed.take() {
            return Ok(End::Rehearsed(request));
        }
        let proof = match walked {
            Ok(()) => {
                self.step = None;
                self.read_back()?
            }
            Err(stop) => self.read_back_after(stop)?,
        };
        Ok(End::Done { proof, answer: self.answer()? })
    }

    pub fn is_rehearsal(&self) -> bool {
        self.gatekeeper.watch().is_rehearsal
    }

    pub fn quiet(&self) -> Duration {
        self.request.patience / QUIET_SHARE
    }

    fn equip_browser(&mut self) -> Outcome {
        self.origins.iter().for_each(|origin| self.browser.allow(origin.clone()));
        self.browser.uploads = self.request.uploads.clone();
        self.browser.hurry_on(self.request.called_off.clone());
        if let Some(folder) = &self.downloads {
            self.browser.download_to(folder).or_stop()?;
        }
        self.gatekeeper.watch().called_off = self.request.called_off.clone();
        self.gatekeeper.watch().scope = self.scope.clone();
        self.browser.set_gate(self.gatekeeper.gate());
        Ok(())
    }

    /// By the record's name, and once that has been found, by its key too.
    fn take_turns(&mut self) -> Outcome {
        let (scope, program) = (&self.scope, &self.scope.program);
        if program.writes.is_empty() || self.is_rehearsal() {
            return Ok(());
        }
        let names = scope
            .arguments
            .iter()
            .filter(|(name, _)| program.names_record(name))
            .flat_map(|(_, values)| values.clone());
        let keys = program
            .record
            .iter()
            .flat_map(|read| scope.used_of(read).into_iter().take(1).map(move |field| format!("{read}.{field}")));
        let keys = keys
            .flat_map(|hole| scope.texts(&Template::hole(&hole)).unwrap_or_default())
            .map(|key| format!("key {key}"));
        let records: Vec<String> = names.chain(keys).collect();
        let records: Vec<&str> = records.iter().map(String::as_str).collect();
        self.gatekeeper.ledger().take_turns(&records, self.request, self.supervisor).map_err(stop_of)
    }

    fn open_app(&mut self) -> Outcome {
        let url = self.request.url.clone();
        self.go_to(&url)?;
        self.note_step(format!("goto {url}"), false);
        self.sign_in_if_asked()?;
        self.browser.note_fresh_storage();
        let program = self.scope.program.clone();
        let goes_elsewhere =
            program.steps.first().is_some_and(|first| first.action == trodden_tool::program::Action::Goto);
        if program.start.0.is_empty()
            || goes_elsewhere && self.has_tokens()
            || program.steps.is_empty() && self.has_tokens()
        {
            return Ok(());
        }
        let start = self.scope.address(&program.start)?;
        if self.browser.address().or_stop()? != start {
            self.go_to(&start)?;
            self.note_step(format!("goto {}", self.scope.text(&program.start, Escape::Address)?), false);
        }
        Ok(())
    }

    pub fn go_to(&mut self, address: &str) -> Outcome {
        if !self.browser.allows(address) {
            let origin = trodden_page::address::origin(address).unwrap_or_default();
            return Err(Stop::new(
                StopKind::Origin,
                format!("{origin} is not an allowed origin; allow it with --allow-origin"),
            ));
        }
        self.gatekeeper.watch().while_loading = self.sign_in.iter().flat_map(|own| own.passes.clone()).collect();
        let loaded = self.browser.act(&Action::Goto, None, address).or_stop().and_then(|()| self.settle());
        self.gatekeeper.watch().while_loading.clear();
        loaded?;
        if self.browser.dialog().is_some_and(|dialog| dialog.kind == "beforeunload") {
            self.browser.act(&Action::Dialog, None, "accept").or_stop()?;
            self.settle()?;
        }
        match self.browser.page_status() {
            status @ (429 | 500..) if self.gatekeeper.watch().sent.is_empty() => {
                Err(Stop::new(StopKind::Outage, format!("the app answered with status {status}")))
            }
            _ => Ok(()),
        }
    }

    /// Waits for what the last action set off.
    pub fn settle(&mut self) -> Outcome {
        let has_settled = self.browser.settle(self.request.patience).or_stop()?;
        if let Some(stop) = self.gatekeeper.watch().failure.take() {
            return Err(stop);
        } else if let Some(origin) = self.browser.refused_origin() {
            return Err(Stop::new(
                StopKind::Origin,
                format!("the page leads to {origin}, which is not allowed; allow it with --allow-origin"),
            ));
        } else if !has_settled {
            let open = self
                .browser
                .caused()
                .iter()
                .find(|own| own.whole.reply.is_none() && !own.has_failed && own.verdict != Some(Verdict::Refuse));
            let request = open.map(|open| format!(" to {}", open.whole.request.in_words())).unwrap_or_default();
            return Err(Stop::new(
                StopKind::Outage,
                format!("the app gave no answer{request} in {} seconds", self.request.patience.as_secs()),
            ));
        }
        Ok(())
    }

    pub fn note_step(&mut self, words: String, writes: bool) {
        let taken = Taken { step: self.memory.secrets().mask(&words), writes, ..Taken::default() };
        self.supervisor.took(&taken);
        self.taken.push(taken);
    }

    /// An earlier call may have left a filter or a dead session behind.
    pub fn may_be_due_to_earlier_call(&self, stop: &Stop) -> bool {
        let is_final =
            matches!(stop.kind, StopKind::Namesakes | StopKind::Argument | StopKind::Declined | StopKind::NoOption);
        self.is_warm && !is_final && !self.gatekeeper.ledger().has_journalled && !self.request.is_called_off()
    }

    /// Begins again in a fresh browser.
    pub fn renew(&mut self) -> Outcome {
        self.supervisor.note("Trying again in a fresh browser");
        self.browser = connect(self.request).or_stop()?;
        (self.is_warm, self.taken, self.step, self.scope.readings, self.first_controls) = Default::default();
        self.scope.given.retain(|name, _| !name.starts_with("@token."));
        self.session_from = 0;
        self.gatekeeper.watch().due.clear();
        Ok(())
    }

    /// Leaves the browser to the pool, if there is one.
    pub fn keep_browser(self) {
        if let Some(lease) = self.lease {
            lease.keep(Warm { browser: self.browser, landing: None });
        }
    }
}
