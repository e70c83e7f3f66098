//! A call with no steps: a question that its reads answer, or a write that has earned the request route.

use trodden_tool::proof::is_already_so;
use trodden_tool::reply::Reaction;
use trodden_tool::route::{self, Route};
use trodden_tool::traffic::{Exchange, Request};
use trodden_tool::{Stop, StopKind, gate};

use super::visit::{End, Visit};
use crate::error::{OrStop, Outcome};
use crate::gatekeeper::traffic;

enum Prepared {
    Ended(End),
    Write(Request),
    /// With why the page is needed.
    Doubtful(String),
}

impl Visit<'_> {
    fn is_chosen(&self) -> bool {
        self.choice == Some(Route::Request) && (self.earned.is_seen || self.is_rehearsal())
    }

    /// Nothing if the call must go by the page. Then nothing has been sent.
    pub fn by_request(&mut self) -> Outcome<Option<End>> {
        let program = self.scope.program.clone();
        let doubt = match self.earned.route(&program) {
            _ if self.choice == Some(Route::Page) || self.pause.is_some() => return Ok(None),
            _ if self.choice.is_none() && (self.is_rehearsal() || self.request.keeps_pages) => return Ok(None),
            (Route::Page, reason) if !self.is_chosen() || route::obstacle(&program).is_some() => reason,
            _ => match self.prepare_in_session()? {
                Prepared::Ended(end) => return Ok(Some(self.ended_by_request(end))),
                Prepared::Write(request) => return self.send(request).map(Some),
                Prepared::Doubtful(doubt) => {
                    self.supervisor.note(&format!("Going by the page, since {doubt}"));
                    doubt
                }
            },
        };
        if self.choice == Some(Route::Request) {
            let cure = format!("; see its request with `trodden rehearse {} --route request` first", program.tool);
            let cure = if self.is_chosen() || route::obstacle(&program).is_some() { "" } else { &cure };
            return Err(Stop::new(StopKind::NotReady, format!("it can't go by request, since {doubt}{cure}")));
        }
        self.scope.readings.retain(|name, _| program.reads[name].find);
        Ok(None)
    }

    fn ended_by_request(&mut self, end: End) -> End {
        self.route = Route::Request;
        end
    }

    /// Where no page is drawn, only what is found counts. Whatever is missing may be missing since the session has ended.
    fn prepare_in_session(&mut self) -> Outcome<Prepared> {
        if self.browser.session.is_trusted() {
            self.scope.given.extend(self.browser.session.tokens.clone());
            match self.prepare() {
                Ok(Prepared::Ended(End::Done { answer, .. })) if answer.rows.as_ref().is_some_and(Vec::is_empty) => {}
                Ok(Prepared::Doubtful(doubt)) => {
                    self.forget_tokens();
                    return Ok(Prepared::Doubtful(doubt));
                }
                Ok(prepared) => return Ok(prepared),
                Err(stop) if stop.kind == StopKind::Outage => return Err(stop),
                Err(_) => {}
            }
            self.forget_tokens();
            self.scope.readings.clear();
        }
        self.open_app()?;
        self.note_tokens(self.browser.exchanges().len());
        self.scope.given.extend(self.browser.session.tokens.clone());
        let has_steps = !self.scope.program.steps.is_empty();
        match self.prepare() {
            // An app may answer only once the steps have opened the right part of it.
            Err(stop) if stop.kind == StopKind::Read && has_steps && self.choice.is_none() => {
                Ok(Prepared::Doubtful(stop.reason))
            }
            prepared => prepared,
        }
    }

    fn prepare(&mut self) -> Outcome<Prepared> {
        if !self.scope.program.steps.is_empty() && !self.has_tokens() {
            return Ok(Prepared::Doubtful("the page has yet to send a token that its reads need".to_owned()));
        }
        if self.scope.program.answers_by_reads() {
            self.read_ahead(false)?;
            return Ok(Prepared::Ended(End::Done { proof: None, answer: self.answer()? }));
        }
        self.find_records()?;
        self.lock_records()?;
        let mut looks = Vec::new();
        for (name, look) in self.earned.looks().filter(|_| self.choice.is_none() || !self.earned.is_seen) {
            let Ok(request) = self.scope.request(look) else { continue };
            looks.push((name, self.browser.read(&request)?));
        }
        self.read_ahead(true)?;
        gate::check_options(&self.scope)?;
        if !self.is_rehearsal() && is_already_so(&self.scope) {
            return Ok(Prepared::Ended(End::AlreadySo));
        }
        let replies: Vec<_> =
            looks.iter().map(|(name, reply)| (name.clone(), reply)).chain(self.about_record()).collect();
        let doubt = self.earned.doubt(&self.scope, &replies).filter(|_| !self.is_chosen());
        Ok(doubt.map_or_else(|| self.earned.request(&self.scope), Err).map_or_else(Prepared::Doubtful, Prepared::Write))
    }

    fn about_record(&self) -> impl Iterator<Item = (String, &Exchange)> {
        let replies = self.replies.iter().filter(|(name, _)| self.scope.program.is_about_record(name));
        replies.map(|(name, reply)| (name.clone(), reply))
    }

    fn send(&mut self, request: Request) -> Outcome<End> {
        self.route = Route::Request;
        self.note_step(format!("send {}", request.in_words()), true);
        if self.is_rehearsal() {
            self.memory.change_earned(&self.scope.program, |earned| earned.is_seen = true).or_stop()?;
            return Ok(End::Rehearsed(request));
        }
        self.ask_to_write()?;
        self.gatekeeper.rules().scope = self.scope.clone();
        self.gatekeeper.rules().due = self.scope.program.writes.keys().cloned().collect();
        let kept = self.scope.program.writes[0].kept.as_ref();
        let form = self.about_record().find(|(name, _)| kept == Some(name)).map(|(_, reply)| reply.clone());
        self.browser.await_turn();
        let sent =
            self.browser.send(&request, form.as_ref().map_or("", Exchange::address), self.request.patience).or_stop();
        self.gatekeeper.rules().due.clear();
        let sent = self.gatekeeper.failure().and(sent);
        let Some(write) = self.sent().pop() else {
            return Err(sent.err().unwrap_or_else(|| Stop::new(StopKind::Outage, "the browser didn't send the write")));
        };
        self.replied = Some(Reaction::of_reply(&self.scope, form.as_ref(), &write.exchange));
        let proof = match sent {
            Ok(()) => self.read_back()?,
            Err(stop) => self.read_back_after(stop)?,
        };
        Ok(End::Done { proof, answer: self.answer()? })
    }

    pub fn forget_tokens(&mut self) {
        self.scope.given.retain(|name, _| !name.starts_with("@token."));
    }

    /// Keeps what the pages have sent before an exchange, for later calls in this browser.
    fn note_tokens(&mut self, end: usize) {
        let own = self.scope.given.iter().filter(|(name, _)| name.starts_with("@token."));
        let since = self.browser.exchanges().get(self.session_from..end).unwrap_or_default();
        let sent = route::headers_of(&self.scope, &traffic(since));
        let tokens: Vec<_> = own.map(|(name, value)| (name.clone(), value.clone())).chain(sent).collect();
        self.browser.session.tokens.extend(tokens);
    }

    /// Adds what a call has shown to what its tool has earned.
    pub fn note_agreement(&mut self, outcome: &Outcome<End>) -> trodden::Result<()> {
        let (program, sent) = (self.scope.program.clone(), self.sent().pop());
        self.note_tokens(sent.as_ref().map_or(self.browser.exchanges().len(), |own| own.at));
        let mut scope = self.scope.clone();
        scope.given.extend(self.browser.session.tokens.clone());
        self.note_tokens(self.browser.exchanges().len());
        if !self.earned.is_open(&program) || self.is_rehearsal() {
            return Ok(());
        }
        // The least and the greatest of a number are stored.
        let is_masked = |value: &String| self.memory.secrets().mask_page_text(&Default::default(), value) != *value;
        let disagree = |reason: &str| self.memory.change_earned(&program, |earned| earned.disagree(reason));
        match (outcome.as_ref().map_err(|stop| stop.kind), self.route, sent) {
            (Ok(End::Done { .. }), Route::Page, Some(sent)) if !scope.arguments.values().flatten().any(is_masked) => {
                // A page that has yet to hear of the record has its key only by chance.
                let from = if program.start.holes().next().is_some() { self.session_from } else { self.steps_from };
                let before = traffic(&self.browser.exchanges()[from.min(sent.at)..sent.at]);
                let served: Vec<_> = self.about_record().collect();
                self.memory
                    .change_earned(&program, |earned| earned.compare(&scope, &sent.exchange.request, &before, &served))
            }
            (Err(StopKind::Held), ..) => disagree("the gate has held a write of its page"),
            (Err(StopKind::NotSent | StopKind::Dialog), ..) => {
                disagree("its page has refused a call, or asked about it")
            }
            (Err(StopKind::Differs), ..) => disagree("a record was not as asked after a write"),
            (Err(_), Route::Request, Some(sent)) if sent.exchange.status() != 429 => {
                self.memory.change_earned(&program, route::Earned::begin_anew)
            }
            _ => Ok(()),
        }
    }
}
