//! What a step of a model or a caller is, and what the gate lets it send.

use trodden_advice::lexicon::says_it_writes;
use trodden_advice::policy::conduct::{self, Objection};
use trodden_page::journal::Write;
use trodden_page::redact::{placeholder, placeholder_name, secret_field_name};
use trodden_page::text::{quote, quoted_values, shorten};
use trodden_page::{Action, RunStep};
use trodden_tool::untaught::{Asked, Entry, Permit};

use super::state::{Purpose, Refusal, Taking};
use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;
use crate::untaught::tab::step_in_words;

impl Session<'_> {
    /// `value` is what is really entered, where the step has a secret's placeholder.
    pub(super) fn taking(&mut self, step: &RunStep, node: Option<usize>, value: &str, saves: Option<bool>) -> Taking {
        let (before, words, edits) = (self.tab.page.clone(), self.in_words(step, node, value), step.action.edits());
        let focused =
            || before.nodes.iter().rposition(|node| node.state.focused).filter(|_| step.action == Action::Press);
        let control = node.or_else(focused);
        let signs_in = control.is_some_and(|node| conduct::is_signing_in(&before, node));
        let searches = control.is_some_and(|node| conduct::is_search(&before, node));
        let pressed = control.filter(|_| matches!(step.action, Action::Click | Action::Press) && !signs_in);
        let is_writing_link = pressed.is_some_and(|node| conduct::is_writing_link(&self.task, &before, node));
        let is_saving_button = pressed.is_some_and(|node| before.link(node).is_none() && says_it_writes(&before, node));
        let purpose = match saves {
            Some(true) => Purpose::Saves,
            Some(false) if !is_writing_link => Purpose::Looks,
            None if is_saving_button || step.action == Action::Dialog => Purpose::Saves,
            _ => Purpose::Unsaid,
        };
        // The answer to a dialog sends the write of the step that opened it.
        let asked = self.free.get_or_insert_default().asked.take().filter(|_| step.action == Action::Dialog);
        let signature = asked.unwrap_or_else(|| conduct::write_key(&before, node) + if edits { &words } else { "" });
        let is_repeat = self.tab.ledger().has_made(&signature);
        let objection = match is_repeat {
            true => Some(Objection::Refused("it would send the same write again".to_owned())),
            false => conduct::step_objection(&self.run_so_far(), &before, step),
        };
        Taking {
            before,
            control,
            pressed,
            words,
            signature,
            purpose,
            edits,
            searches,
            signs_in,
            is_writing_link,
            objection,
        }
    }

    /// What is typed into a secret's field is kept out of these words, and out of the journal.
    fn in_words(&mut self, step: &RunStep, node: Option<usize>, value: &str) -> String {
        let field = node.filter(|_| step.action == Action::Fill);
        let secret = field.and_then(|node| secret_field_name(&self.tab.page, node));
        if let Some(name) = secret {
            self.tab.ledger().keep_out(name, value);
        }
        let shown =
            |given: &str| placeholder_name(given).or(secret).map_or_else(|| quote(&shorten(given, 200)), placeholder);
        step_in_words(&step.action, node.map(|node| self.tab.element(node)), step.value.as_deref().map(shown))
    }

    /// The gate can't hold a link, so one that may not write isn't followed.
    pub(super) fn refusal_of_link(&self, taking: &Taking) -> Refusal {
        if let (true, Some(objection)) = (taking.is_writing_link, &taking.objection) {
            return Some(objection.to_string());
        }
        let is_link = taking.pressed.is_some_and(|node| taking.before.link(node).is_some());
        let may_write = taking.is_writing_link || is_link && taking.purpose == Purpose::Saves;
        (may_write && self.is_rehearsal())
            .then(|| "a link's write can't be held in a rehearsal, so use a form".to_owned())
    }

    /// Tells the journal and the gate of the step. `entry` is what it sets.
    pub(super) fn permit_free_step(&mut self, taking: &Taking, entry: Option<&Entry>) -> OrHalt {
        let clause = self.tab.ledger().attempt.writes.len();
        let (signature, description) = (taking.signature.clone(), taking.words.clone());
        self.tab.ledger().expect_write(Write { clause, signature, description, is_free: true, is_confirmed: false });
        if taking.is_writing_link {
            self.tab.journal(&taking.words)?;
            self.tab.ledger().note_sent(true);
        }
        let entered = self.tab.steps.iter().filter_map(|step| step.value.as_deref());
        self.tab.guard.rules().step.values =
            quoted_values(&self.task).into_iter().chain(entered).map(str::to_owned).collect();
        let unshown = if let Some(Objection::Unshown(names)) = &taking.objection { names.clone() } else { Vec::new() };
        let permit = match taking.purpose {
            _ if taking.signs_in => Permit::SignIn,
            Purpose::Looks if taking.searches => Permit::Search,
            Purpose::Looks if !taking.edits => Permit::Nothing,
            _ if matches!(taking.objection, Some(Objection::Refused(_))) => Permit::Nothing,
            Purpose::Saves => Permit::Write(Asked { unshown, ..self.asked(entry, taking.pressed)? }),
            // A field may post its form to have it drawn again, and nothing tells that from saving until later.
            Purpose::Looks | Purpose::Unsaid => Permit::Write(Asked { unshown, ..self.asked(entry, None)? }),
        };
        self.tab.permit(permit, true);
        self.tab.guard.rules().is_free = true;
        Ok(())
    }
}
