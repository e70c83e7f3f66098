//! The program's own reads, sent from the signed-in page, and the answer that they give.

use std::time::Instant;

use trodden_tool::program::{Expected, Rows, Step, Template};
use trodden_tool::result::{self, Answer};
use trodden_tool::route::asks_to_sign_in;
use trodden_tool::traffic::{Exchange, Reply, Request};
use trodden_tool::{Program, Reading, Stop, StopKind};

use super::visit::{TICK, Visit};
use crate::error::{OrStop, Outcome};
use crate::gatekeeper::traffic;

/// Whether a write takes a field from a read of the record.
fn keeps_from(program: &Program, write: &Expected, read: &str) -> bool {
    let mut templates = write.fields.iter().flatten().flat_map(|(_, source)| source.templates());
    write.kept.as_deref() == Some(read) || !program.reads[read].find && templates.any(|template| template.uses(read))
}

impl Visit<'_> {
    pub fn overhear(&mut self) -> Outcome {
        self.scope.overhear(&traffic(self.browser.exchanges().get(self.session_from..).unwrap_or_default()))
    }

    /// Whether the page has sent all the tokens that the reads need.
    pub fn has_tokens(&mut self) -> bool {
        let program = self.scope.program.clone();
        let tokens = || {
            program
                .reads
                .values()
                .flat_map(|read| read.templates())
                .flat_map(Template::holes)
                .filter(|hole| hole.root() == "@token")
        };
        self.overhear().is_ok() && tokens().all(|hole| self.scope.given.contains_key(&hole.name))
    }

    fn is_ready_for(&self, name: &str, insists: bool) -> bool {
        let read = &self.scope.program.reads[name];
        let is_at_hand = |hole: &trodden_tool::program::Hole| match hole.root() {
            "@token" => insists || self.scope.given.contains_key(&hole.name),
            root if self.scope.program.reads.contains_key(root) && hole.name.contains('.') => {
                self.scope.readings.contains_key(root)
            }
            _ => true,
        };
        read.is_own() && self.scope.can_read(read) && read.templates().flat_map(Template::holes).all(is_at_hand)
    }

    /// Makes the reads that come before the steps. An app may answer them only once its first steps have chosen a server or a
    /// company, so those are taken until it does. Gives how many were.
    pub fn read_first(&mut self) -> Outcome<usize> {
        let (program, mut opened) = (self.scope.program.clone(), 0);
        loop {
            let read = self.find_records().and_then(|()| self.lock_records()).and_then(|()| self.read_ahead(false));
            let Err(stop) = read else { return Ok(opened) };
            let may_help = matches!(stop.kind, StopKind::Read | StopKind::Outage) && !program.passes.is_empty();
            let only_opens = |step: &Step| step.sends.is_empty() && step.templates().all(|own| own.literal().is_some());
            let is_next = self.pause != Some(opened) && program.steps.get(opened).is_some_and(only_opens);
            if !may_help || !is_next || self.take(&program.steps, opened, &self.scope.clone()).is_err() {
                return Err(stop);
            }
            opened += 1;
        }
    }

    /// Makes the finds that can be made now. The record itself is read once it is this call's turn.
    pub fn find_records(&mut self) -> Outcome {
        self.overhear()?;
        let program = self.scope.program.clone();
        for name in program.reads.keys().filter(|name| program.reads[*name].find && program.reads_first(name)) {
            if !self.scope.readings.contains_key(name)
                && !program.reads_new_record(name)
                && self.is_ready_for(name, false)
            {
                self.read(name)?;
            }
        }
        Ok(())
    }

    /// Makes the reads that the steps and the writes need. One that needs a token which the page has yet to send waits,
    /// unless a write is next. Then the record is read anew, so that what is kept is what the app has now.
    pub fn read_ahead(&mut self, is_before_write: bool) -> Outcome {
        self.overhear()?;
        let program = self.scope.program.clone();
        for name in program.reads.keys().filter(|name| program.reads_first(name)) {
            if self.is_due(name, is_before_write) && self.is_ready_for(name, is_before_write) {
                self.read(name)?;
            }
        }
        Ok(())
    }

    /// A read gives the fields that a write keeps, or the baseline that a proof compares with, or something for a step.
    fn is_due(&self, name: &str, is_before_write: bool) -> bool {
        let (program, has_written) = (&self.scope.program, !self.gatekeeper.rules().sent.is_empty());
        let is_kept = program.writes.values().any(|write| keeps_from(program, write, name));
        let is_made = self.scope.readings.contains_key(name);
        let Some(proof) = program.proofs.iter().find(|proof| proof.read.as_deref() == Some(name)) else {
            return !is_made || is_before_write && is_kept;
        };
        if is_made {
            // A baseline is renewed up to the first write, and never after it.
            return is_before_write && !has_written && (is_kept || !program.reads[name].find);
        }
        if !is_kept && (has_written || program.reads_new_record(name)) {
            // There is no state before the write to read.
            return false;
        }
        // Rows are counted as late as can be, since others may add some.
        is_before_write || proof.rows != Some(Rows::More)
    }

    fn read(&mut self, name: &str) -> Outcome {
        let (browser, mut first) = (&mut self.browser, None);
        let unseen_sign_in = self.sign_in.as_ref().filter(|_| !self.is_open);
        let mut fetch = |request: &Request| {
            let exchange = browser.read(request)?;
            if unseen_sign_in.is_some_and(|own| asks_to_sign_in(own, &exchange)) {
                return Err(Stop::new(StopKind::SignIn, "the app asks to sign in"));
            }
            first.get_or_insert_with(|| exchange.clone());
            Ok(exchange)
        };
        let read = if self.scope.program.reads[name].find {
            self.scope.read(name, &mut fetch)
        } else {
            self.scope.look(name, &mut fetch).map(|reading| drop(self.scope.readings.insert(name.to_owned(), reading)))
        };
        self.replies.retain(|(own, _)| own != name);
        self.replies.extend(first.map(|reply| (name.to_owned(), reply)));
        read
    }

    /// What a read gives now, wherever it is from.
    pub fn look(&mut self, name: &str) -> Outcome<Reading> {
        let read = self.scope.program.reads[name].clone();
        self.overhear()?;
        if read.is_screen() {
            let screen = self.browser.screen().or_stop()?;
            let reply = Some(Reply { status: 200, location: None, body: screen.markup });
            return self.go_on_from(name, &Exchange { request: Request::get(&screen.address), reply });
        } else if read.overheard {
            return Ok(self.scope.readings.get(name).cloned().unwrap_or_default());
        }
        self.scope.look(name, &mut |request| self.browser.read(request))
    }

    /// The rest of a list whose first page the page has shown or asked for.
    fn go_on_from(&mut self, name: &str, first: &Exchange) -> Outcome<Reading> {
        self.scope.program.reads[name].go_on_from(&self.scope, first, &mut |request| self.browser.read(request))
    }

    /// What the page has yet to fetch or to draw is waited for.
    pub fn answer(&mut self) -> Outcome<Answer> {
        let (program, deadline) = (self.scope.program.clone(), Instant::now() + self.quiet());
        let is_needed = |name: &&String| {
            program.result.rows.as_ref() == Some(name)
                || program.result.templates().any(|own| program.depends_on(own, name))
        };
        let needed: Vec<&String> = program.reads.keys().filter(is_needed).collect();
        let is_from_page = needed.iter().any(|name| !program.reads[*name].is_own());
        loop {
            let answer = needed
                .iter()
                .try_for_each(|name| self.read_for_result(name))
                .and_then(|()| result::answer(&self.scope));
            let is_empty = answer.as_ref().is_ok_and(|own| own.rows.as_ref().is_some_and(Vec::is_empty));
            let lacks_file = program.result.download && !self.browser.downloads().iter().any(|own| own.is_complete);
            let is_late = Instant::now() > deadline;
            match answer {
                Ok(_) if lacks_file && is_late => return Err(Stop::new(StopKind::Read, "the app sent no file")),
                Ok(answer) if !lacks_file && (!is_empty || !is_from_page || is_late) => return Ok(answer),
                Err(stop) if !is_from_page || is_late => return Err(stop),
                _ => self.browser.idle(TICK).or_stop().and_then(|()| self.settle())?,
            }
        }
    }

    pub fn read_for_result(&mut self, name: &str) -> Outcome {
        let program = self.scope.program.clone();
        let read = &program.reads[name];
        if read.is_screen() {
            let reading = self.look(name)?;
            let reading = if read.find { read.only(&self.scope, reading, &self.scope.used_of(name))? } else { reading };
            self.scope.readings.insert(name.to_owned(), reading);
        } else if read.overheard {
            self.overhear()?;
            let is_list = |own: &&&Exchange| {
                read.rows.is_some()
                    && !read.find
                    && own.request.is_safe()
                    && self.scope.is_at(&read.request, &own.request)
            };
            if let Some(first) = traffic(self.browser.exchanges()).iter().rfind(is_list).map(|own| (*own).clone()) {
                let reading = self.go_on_from(name, &first)?;
                self.scope.readings.insert(name.to_owned(), reading);
            }
        } else if self.scope.can_read(read) && !(read.find && self.scope.readings.contains_key(name)) {
            self.overhear()?;
            self.read(name)?;
        }
        Ok(())
    }
}
