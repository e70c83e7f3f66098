//! How each family of controls is brought to the state that a step wants.

mod code;
pub mod control;
pub mod list;
mod pointer;
pub mod text;

use trodden_advice::task::Entry;
use trodden_page::Action;
use trodden_page::redact::ONE_TIME_CODE;

use self::control::Control;
use crate::untaught::step_failure::Try;
use crate::untaught::tab::Tab;

impl Control<'_> {
    /// One try. After a failure nothing has been written.
    pub fn work(&self, tab: &mut Tab) -> Try<()> {
        let is_drawn = |tab: &mut Tab| {
            self.reference.is_some_and(|own| tab.browser.facts(own).is_ok_and(|facts| !facts.is_native_list))
        };
        match (&self.step.step().action, &self.step.entry) {
            _ if self.step.list.is_some() => list::choose(self, tab),
            (Action::Select, _) if is_drawn(tab) => list::choose(self, tab),
            (Action::Fill, Entry::Secret(name)) if name == ONE_TIME_CODE => code::enter(self, tab),
            (Action::Fill, _) => text::enter(self, tab),
            (Action::Drag, _) => pointer::drag(self, tab),
            _ => self.act(tab),
        }
    }
}
