//! An untaught write: the form that it is sent from, the app's answer, and reading it back.

use trodden_advice::memory::Condition;
use trodden_advice::policy;
use trodden_browser::{Exchange, Verdict};
use trodden_page::Snapshot;
use trodden_page::text::quote;
use trodden_tool::put_back::changed_meanwhile;
use trodden_tool::traffic::{self, Request};
use trodden_tool::untaught::{self, Answer, Asked, Entry, Permit, Shown, Traffic};

use crate::error::OrStop;
use crate::untaught::halt::OrHalt;
use crate::untaught::tab::Tab;

/// What a step has sent.
#[derive(Clone, Default)]
pub struct Written {
    pub asked: Asked,
    /// Its exchanges. Where the gate saw no write, any of the step's may have been one.
    pub requests: Vec<usize>,
    /// Whether the gate held another request of the step, so that only the record can say what came of it.
    pub is_part: bool,
}

/// How the app has received the writes of a step, by its replies and by the page.
pub enum Reception {
    /// Nothing speaks against them.
    Taken,
    /// It has stored nothing, for this reason.
    Refused(String),
    /// Something went wrong, and nobody can tell what was stored.
    Unclear(String),
}

impl Tab<'_> {
    /// What a step does to the control with a ref.
    pub fn entry(&mut self, reference: Option<&str>, text: &str) -> Entry {
        let facts = reference.and_then(|reference| self.browser.facts(reference).ok());
        Entry { control: facts.map(|facts| facts.name).unwrap_or_default(), text: text.to_owned(), is_in_field: false }
    }

    /// The reply that gave the current page, if that has a form and can be fetched again.
    pub fn loaded_form(&self) -> Option<traffic::Exchange> {
        let is_page = |own: &&Exchange| own.request.navigates && own.whole.address() == self.page.url;
        let loaded = self.browser.exchanges().iter().rfind(is_page)?;
        (loaded.request.is_safe() && loaded.whole.body().contains("<form")).then(|| loaded.whole.clone())
    }

    /// A form sends all its fields, so it is given what others have stored since it was loaded. Gives those entries.
    pub fn keep_others_changes(&mut self, loaded: &traffic::Exchange) -> OrHalt<Vec<Entry>> {
        let again = self.browser.fetch(&Request::get(loaded.address()), self.request.patience)?;
        let (values, mut entries) = (self.guard.rules().step.values.clone(), Vec::new());
        for (name, then, now) in changed_meanwhile(loaded, &again) {
            if self.browser.controls(false)?.get(&name) == Some(&then)
                && !values.iter().any(|own| then == [own.as_str()])
            {
                self.browser.restore(&name, &now, false)?;
                entries.push(Entry { control: name, ..Entry::default() });
            }
        }
        Ok(entries)
    }

    /// What the step under way has sent so far.
    pub fn written(&mut self) -> Written {
        let (rules, exchanges) = (self.guard.rules(), self.browser.exchanges());
        let asked = if let Permit::Write(asked) = &rules.step.permit { asked.clone() } else { Asked::default() };
        let caused = exchanges.len() - self.browser.caused().len()..exchanges.len();
        let has_left =
            |at: &usize| exchanges[*at].verdict != Some(Verdict::Refuse) && !exchanges[*at].whole.request.is_asset;
        let requests = if rules.sent.is_empty() { caused.filter(has_left).collect() } else { rules.sent.clone() };
        self.unrepeatable.extend(&requests);
        Written { asked, requests, is_part: !rules.refusals.is_empty() }
    }

    /// The worst answer to the writes of the step under way; nothing if it has sent none.
    pub fn answer(&self) -> Option<Answer> {
        let rules = self.guard.rules();
        let entries = if let Permit::Write(asked) = &rules.step.permit { asked.entries.as_slice() } else { &[] };
        let sent = rules.sent.iter().map(|at| &self.browser.exchanges()[*at]);
        // The write may have cut off a preview, which the app's runs have shown to read.
        let (reads, writes): (Vec<_>, Vec<_>) = sent
            .partition(|own| rules.known_reads.iter().any(|kind| kind.has(&own.request)) && own.whole.reply.is_none());
        let telling = if writes.is_empty() { reads } else { writes };
        let answers: Vec<Answer> = telling.iter().map(|own| Answer::of(&own.whole, entries)).collect();
        match answers.iter().min()?.clone() {
            // A page may follow its write with requests whose replies say nothing of the values.
            Answer::Plain => answers.into_iter().max(),
            Answer::Refused(reason) if answers.len() > 1 => Some(Answer::Unclear(reason)),
            answer => Some(answer),
        }
    }

    /// `before` is the page that the step was taken on, and `usual` what an example's page showed after it.
    pub fn reception(&self, before: &Snapshot, values: &[&str], usual: &Condition) -> Reception {
        let complaint = policy::complaint(before, &self.page, values, usual);
        let is_turned_down = self.page.url == before.url && complaint.as_ref().is_some_and(|said| said.is_refusal);
        let said = complaint.map(|complaint| format!("the page says {}", quote(&complaint.text)));
        let said = said.or_else(|| policy::barrier(&self.page, values));
        let and_said = said.as_ref().map(|said| format!(", and {said}")).unwrap_or_default();
        match (self.answer(), said) {
            (Some(Answer::Refused(reason)), _) => Reception::Refused(reason + &and_said),
            (Some(Answer::Unclear(reason)), _) => Reception::Unclear(reason + &and_said),
            (_, Some(said)) if is_turned_down => Reception::Refused(said),
            (_, Some(said)) => Reception::Unclear(said),
            (_, None) => Reception::Taken,
        }
    }

    /// A browser that can't read just now shows nothing.
    pub fn read_back(&mut self, written: &Written) -> Shown {
        let (Some(&first), None) = (written.requests.first(), self.browser.dialog()) else { return Shown::Nothing };
        let exchanges = self.browser.exchanges().to_vec();
        let can_be_read = |at: &usize| {
            let own = &exchanges[*at];
            let is_redirected = own.whole.address() != own.request.url;
            own.verdict != Some(Verdict::Refuse)
                && self.browser.allows(own.whole.address())
                && (is_redirected || !self.unrepeatable.contains(at))
        };
        let traffic = Traffic {
            before: (0..first).filter(can_be_read).map(|at| &exchanges[at].whole).collect(),
            writes: written.requests.iter().map(|at| &exchanges[*at].whole).collect(),
            since: (first..exchanges.len()).filter(can_be_read).map(|at| &exchanges[at].whole).collect(),
        };
        let (browser, limit) = (&mut self.browser, self.request.patience / 3);
        untaught::read_back(&written.asked, &traffic, &mut |request| browser.fetch(request, limit).or_stop())
            .unwrap_or(Shown::Nothing)
    }
}
