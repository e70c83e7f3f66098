//! How each family of controls is brought to the state that a step wants.

mod calendar;
mod code;
pub mod control;
pub mod list;
mod pointer;
pub mod text;

use trodden_advice::task::Entry;
use trodden_page::Action;
use trodden_page::redact::ONE_TIME_CODE;

use self::control::Control;
use crate::untaught::session::Session;
use crate::untaught::step_failure::Try;

impl Control<'_> {
    /// One try. After a failure nothing has been written.
    pub fn work(&self, session: &mut Session) -> Try<()> {
        let is_drawn = |session: &mut Session| {
            self.reference.is_some_and(|own| session.browser.facts(own).is_ok_and(|facts| !facts.is_native_list))
        };
        match (&self.step.step().action, &self.step.entry) {
            _ if self.step.list.is_some() => list::choose(self, session),
            (Action::Select, _) if is_drawn(session) => list::choose(self, session),
            (Action::Fill, Entry::Secret(name)) if name == ONE_TIME_CODE => code::enter(self, session),
            (Action::Fill, _) => text::enter(self, session),
            (Action::Drag, _) => pointer::drag(self, session),
            _ => self.act(session),
        }
    }
}
