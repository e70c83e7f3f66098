//! One call's time in the browser, from opening the app to the answer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use trodden::{Memory, ProgramCall};
use trodden_browser::BrowserError;
use trodden_page::Action;
use trodden_tool::program::{Escape, Kind, Template};
use trodden_tool::proof::{Change, Ground, is_already_so};
use trodden_tool::reply::Reaction;
use trodden_tool::result::Answer;
use trodden_tool::route::{Earned, Route, may_stay_loaded};
use trodden_tool::traffic::{Exchange, Request as HttpRequest};
use trodden_tool::{NOW, Program, Scope, SignIn, Stop, StopKind, USERNAME, gate};

use super::observed::Observed;
use super::rules::ProgramRules;
use crate::error::{OrStop, Outcome, stop_for};
use crate::gatekeeper::Gatekeeper;
use crate::report::Taken;
use crate::request::{Request, Supervisor};
use crate::task_browser::{TRIES, TaskBrowser};

/// A page that does nothing for this share of the time that it may take has nothing more to show.
const QUIET_SHARE: u32 = 6;
/// How often the page is asked again.
pub const TICK: Duration = Duration::from_millis(40);

pub struct Visit<'a> {
    pub memory: &'a Memory,
    pub request: &'a Request,
    pub supervisor: &'a mut dyn Supervisor,
    pub browser: &'a mut TaskBrowser,
    pub gatekeeper: Gatekeeper<ProgramRules>,
    pub scope: Scope,
    pub sign_in: Option<SignIn>,
    /// The path of each file that is an argument. A request carries only its name.
    pub paths: HashMap<String, String>,
    pub taken: Vec<Taken>,
    /// The number of the step under way, from 1.
    pub step: Option<usize>,
    pub noted: Noted,
    pub known: Known,
    /// Whether the browser may have signed in before.
    pub is_used: bool,
    /// The first exchange of the last step that signed in. An app renews its tokens there.
    pub session_from: usize,
    /// The first exchange of the steps.
    pub steps_from: usize,
    /// The first reply to each of the program's own reads, as it was last made.
    pub replies: Vec<(String, Exchange)>,
    pub observed: Observed,
    /// The place of the step before which it stops, for a person to take over.
    pub pause: Option<usize>,
    /// The route that the caller has chosen, and the one that it has taken.
    pub choice: Option<Route>,
    pub route: Route,
    pub earned: Earned,
    /// Whether a page of the app has been loaded for this call.
    pub is_open: bool,
    /// What the reply to a write by request would show, with its new lines.
    pub replied: Option<(Reaction, Vec<String>)>,
}

/// What the steps have noted of the page on their way.
#[derive(Default)]
pub struct Noted {
    /// What the page showed just before the last step that writes, and what it has said in alerts since.
    pub lines_before: Vec<String>,
    pub alerts: Vec<String>,
    /// What the last step's element showed before that step.
    pub last_shown: String,
    /// How many exchanges there were as the last step found its element. It can't have set those off.
    pub acted_from: Option<usize>,
    /// The address of the page from which the last write was sent.
    pub form_address: String,
    /// What each named control held when it was first seen.
    pub first_controls: HashMap<String, Vec<String>>,
    /// The fields that have taken their text out, as those for tags do.
    pub was_taken_out: Vec<String>,
}

/// What has been found out about the writes that were sent.
#[derive(Default)]
pub struct Known {
    /// The exchanges of those that the app has not taken.
    pub refused: Vec<usize>,
    /// Whether the record shows that they have arrived, as asked or not, and what has changed in it.
    pub have_arrived: bool,
    pub changes: Vec<Change>,
    /// That of a record which a list has gained.
    pub new_address: Option<String>,
}

/// How a visit has ended well.
pub enum End {
    Rehearsed(HttpRequest),
    AlreadySo,
    Paused,
    Done { proof: Option<Ground>, answer: Answer },
}

/// Who signs in.
pub fn username(request: &Request, sign_in: Option<&SignIn>) -> String {
    request.username().or(sign_in.map(|own| &own.username)).cloned().unwrap_or_default()
}

/// A visit's route until it has gone by request.
fn first_route(program: &Program) -> Route {
    if program.steps.is_empty() { Route::Request } else { Route::Page }
}

impl<'a> Visit<'a> {
    pub fn new(
        (memory, request): (&'a Memory, &'a Request),
        call: &ProgramCall,
        sign_in: Option<SignIn>,
        browser: &'a mut TaskBrowser,
        gatekeeper: Gatekeeper<ProgramRules>,
        supervisor: &'a mut dyn Supervisor,
    ) -> Self {
        let (program, origin) = (&call.program, trodden_page::address::origin(&request.url).unwrap_or_default());
        let mut scope = Scope::new(program.clone(), &origin, call.arguments.clone());
        scope.given.extend([
            (USERNAME.to_owned(), username(request, sign_in.as_ref())),
            (NOW.to_owned(), jiff::Timestamp::now().as_millisecond().to_string()),
        ]);
        gatekeeper.rules().task = call.in_words(memory);
        gatekeeper.rules().needs_approval = request.asker.needs_approval(Memory::asks_of(program));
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
        Self {
            is_used: browser.is_warm || !browser.exchanges().is_empty(),
            memory,
            request,
            supervisor,
            browser,
            gatekeeper,
            scope,
            sign_in,
            paths,
            taken: Vec::new(),
            step: None,
            noted: Noted::default(),
            known: Known::default(),
            session_from: 0,
            steps_from: 0,
            replies: Vec::new(),
            observed: Observed::default(),
            pause: None,
            choice: Some(Route::Page),
            route: first_route(program),
            earned: Earned::default(),
            is_open: false,
            replied: None,
        }
    }

    pub fn run(&mut self) -> Outcome<End> {
        // By the record's name here, and by its key once the reads have found it.
        self.lock_records()?;
        self.put_gate_up()?;
        if let Some(end) = self.by_request()? {
            return Ok(end);
        }
        if !self.goes_straight_on()? {
            self.open_app()?;
        }
        let opened = self.read_first()?;
        if let Some(place) = self.scope.program.result.shown.clone().filter(|_| self.pause.is_none()) {
            return self.answer_beside_page(&place, opened);
        }
        self.lock_records()?;
        gate::check_options(&self.scope)?;
        self.observed.is_already_so = is_already_so(&self.scope);
        if !self.is_rehearsal() && self.observed.is_already_so {
            return Ok(End::AlreadySo);
        }
        let walked = self.take_steps(opened);
        if self.pause.is_some() {
            return walked.map(|()| End::Paused);
        } else if let Some(request) = self.gatekeeper.rules().rehearsed.take() {
            self.observed.rehearsed = Some(request.clone());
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
        self.gatekeeper.rules().is_rehearsal
    }

    pub fn quiet(&self) -> Duration {
        self.request.patience / QUIET_SHARE
    }

    /// Makes the browser as the example's was, signed in by a kept session if there is one.
    pub fn put_gate_up(&mut self) -> Outcome {
        let program = self.scope.program.clone();
        self.browser.set_locale(&program.language, &program.time_zone).map_err(|error| match error {
            BrowserError::Refused { message, .. } => Stop::new(
                StopKind::NotReady,
                format!("the browser refuses the tool's language or time zone: {message}"),
            ),
            other => stop_for(other),
        })?;
        self.browser.enter()?;
        self.is_used |= self.browser.session.kept.is_some();
        self.gatekeeper.rules().called_off = self.request.called_off.clone();
        self.gatekeeper.rules().scope = self.scope.clone();
        self.browser.set_gate(self.gatekeeper.gate());
        Ok(())
    }

    /// By the record's name, and once that has been found, by its key too.
    pub fn lock_records(&mut self) -> Outcome {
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
        self.gatekeeper.ledger().lock_records(&records, self.request, self.supervisor)
    }

    /// Whether a browser that is known to be signed in can begin with the step that opens the record.
    fn goes_straight_on(&mut self) -> Outcome<bool> {
        let (program, session) = (self.scope.program.clone(), &self.browser.session);
        let is_loaded = session.is_drawn && may_stay_loaded(&program);
        if self.is_open || !session.is_trusted() || !is_loaded && !program.begins_elsewhere() {
            return Ok(false);
        }
        self.scope.given.extend(session.tokens.clone());
        if !self.has_tokens() {
            self.forget_tokens();
            return Ok(false);
        }
        // The last call may have ended on this very record.
        let start = self.scope.address(&program.start)?;
        if is_loaded && !program.start.0.is_empty() && self.browser.address().or_stop()? != start {
            self.browser.route(&start).or_stop()?;
            self.settle()?;
        }
        Ok(true)
    }

    pub fn open_app(&mut self) -> Outcome {
        if std::mem::replace(&mut self.is_open, true) {
            return Ok(());
        }
        let url = self.request.url.clone();
        self.go_to(&url)?;
        self.note_step(format!("goto {url}"), false);
        self.sign_in_if_asked()?;
        self.browser.note_fresh_storage();
        self.browser.session.checked = Some(Instant::now());
        let program = self.scope.program.clone();
        let needs_no_start = program.begins_elsewhere() || program.steps.is_empty();
        if program.start.0.is_empty() || needs_no_start && self.has_tokens() {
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
        for tries in 1..=TRIES {
            self.load(address)?;
            if !(matches!(self.browser.page_status(), 429 | 503) && tries < TRIES && self.browser.take_pause()) {
                break;
            }
        }
        match self.browser.page_status() {
            status @ (429 | 500..) if self.gatekeeper.rules().sent.is_empty() => {
                Err(Stop::new(StopKind::Outage, format!("the app answered with status {status}")))
            }
            _ => Ok(()),
        }
    }

    fn load(&mut self, address: &str) -> Outcome {
        self.browser.await_turn();
        let kept = self.browser.session.kept.iter().flat_map(|own| own.passes());
        self.gatekeeper.rules().while_loading =
            self.sign_in.iter().flat_map(|own| own.passes.clone()).chain(kept).collect();
        self.gatekeeper.rules().renewals = self.browser.session.renewals.clone();
        let loaded = self.browser.act(&Action::Goto, None, address).or_stop().and_then(|()| self.settle());
        self.gatekeeper.rules().while_loading.clear();
        self.gatekeeper.rules().renewals.clear();
        loaded?;
        if self.browser.dialog().is_some_and(|dialog| dialog.kind == "beforeunload") {
            self.browser.act(&Action::Dialog, None, "accept").or_stop()?;
            self.settle()?;
        }
        Ok(())
    }

    /// Waits for what the last action set off.
    pub fn settle(&mut self) -> Outcome {
        let settled = self.browser.await_answers();
        self.gatekeeper.failure().and(settled)
    }

    pub fn note_step(&mut self, words: String, writes: bool) {
        let taken = Taken { step: self.memory.secrets().mask(&words), writes, ..Taken::default() };
        self.supervisor.took(&taken);
        self.taken.push(taken);
    }

    /// An earlier call may have left a filter or a dead session behind.
    pub fn may_be_due_to_earlier_call(&self, stop: &Stop) -> bool {
        let is_final = matches!(
            stop.kind,
            StopKind::Namesakes
                | StopKind::Argument
                | StopKind::Declined
                | StopKind::NoOption
                | StopKind::NotReady
                | StopKind::Approval
        );
        self.browser.is_warm && !is_final && !self.gatekeeper.ledger().has_journalled && !self.request.is_called_off()
    }

    /// Begins again in a fresh browser.
    pub fn renew(&mut self) -> Outcome {
        self.supervisor.note("Trying again in a fresh browser");
        self.browser.renew()?;
        (self.is_used, self.taken, self.step, self.noted) = Default::default();
        (self.scope.readings, self.scope.left_alone, self.scope.changed_by_page, self.scope.chosen) =
            Default::default();
        self.route = first_route(&self.scope.program);
        self.forget_tokens();
        (self.session_from, self.replies, self.observed, self.is_open) = Default::default();
        self.gatekeeper.rules().due.clear();
        self.gatekeeper.rules().foreseen = None;
        Ok(())
    }
}
