//! A question whose reads have yet to agree with its page.

use std::time::Instant;

use trodden_tool::program::{Escape, Template};
use trodden_tool::route::Route;
use trodden_tool::{Stop, StopKind, letters, quote};

use super::visit::{End, TICK, Visit};
use crate::error::{OrStop, Outcome};

impl Visit<'_> {
    /// Reads the answer, takes the steps after the first few, and compares. A page that shows no answer at all says nothing
    /// against the reads, unless it has disagreed with them before.
    pub fn answer_beside_page(&mut self, place: &Template, taken: usize) -> Outcome<End> {
        let answer = self.answer()?;
        let read = answer.text.clone().unwrap_or_default();
        let shown = self.take_steps(taken).and_then(|()| {
            self.step = None;
            self.await_shown(place, &read)
        });
        if self.request.is_called_off() || shown.as_ref().is_err_and(|stop| stop.kind == StopKind::Outage) {
            return shown.map(|_| End::Done { proof: None, answer });
        }
        let is_same = shown.as_ref().ok().map(|shown| letters(shown) == letters(&read));
        self.memory
            .change_earned(&self.scope.program, |earned| earned.compare_answer(&self.scope, is_same))
            .or_stop()?;
        match shown {
            Ok(shown) if is_same == Some(false) => {
                let reason = format!(
                    "the page shows {} where the tool reads {}; edit its `answer`, or record it on another record",
                    quote(&shown),
                    quote(&read)
                );
                return Err(Stop::new(StopKind::Read, reason).among(vec![shown, read]));
            }
            Ok(_) => {}
            Err(stop) if self.earned.has_disagreed() => return Err(stop),
            Err(stop) => {
                let reason = self.memory.secrets().mask(&stop.reason);
                self.supervisor.note(&format!("The answer is not compared with the page's: {reason}"));
                self.route = Route::Request;
            }
        }
        self.step = None;
        Ok(End::Done { proof: None, answer })
    }

    /// What the page shows at a place, once that is the wanted text or the page has had its time.
    fn await_shown(&mut self, place: &Template, wanted: &str) -> Outcome<String> {
        let deadline = Instant::now() + self.quiet();
        loop {
            let shown = self.shown_at(place);
            if shown.as_ref().is_ok_and(|own| letters(own) == letters(wanted)) || Instant::now() > deadline {
                return shown;
            }
            self.browser.idle(TICK).or_stop()?;
            self.settle()?;
        }
    }

    fn shown_at(&mut self, place: &Template) -> Outcome<String> {
        let program = self.scope.program.clone();
        for name in program.reads.keys().filter(|name| place.uses(name)) {
            self.read_for_result(name)?;
        }
        let text = self.scope.text(place, Escape::None)?;
        if letters(&text).is_empty() { Err(Stop::new(StopKind::Read, "the page shows none")) } else { Ok(text) }
    }
}
