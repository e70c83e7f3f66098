//! What the steps of a model or a caller have done to a form, which is what its write may change.

use trodden_advice::policy::conduct;
use trodden_page::role::{self, Family};
use trodden_page::{Action, RunStep, Snapshot};
use trodden_tool::untaught::{Asked, Entry};

use crate::untaught::halt::OrHalt;
use crate::untaught::session::Session;

impl Session<'_> {
    /// Nothing for a step that sets no control.
    pub(super) fn entry_of(&mut self, step: &RunStep, node: usize) -> Option<Entry> {
        let family = role::family(&self.tab.page.nodes[node].role);
        let is_option =
            family == Family::Choice || family == Family::Command && self.tab.page.inside(node, &["listbox"]).is_some();
        let text = match step.action {
            _ if conduct::is_search(&self.tab.page, node) => return None,
            Action::Click if is_option => self.tab.page.name(node).into_owned(),
            Action::Click if family == Family::Toggle => String::new(),
            _ if step.action.edits() => conduct::entered(step).unwrap_or_default().to_owned(),
            _ => return None,
        };
        Some(Entry {
            is_in_field: step.action == Action::Fill && !text.is_empty(),
            ..self.tab.entry(step.reference.as_deref(), &text)
        })
    }

    /// A click in a calendar or a picker fills a field that stands elsewhere.
    pub(super) fn note_filled_by_click(&mut self, before: &Snapshot) {
        for field in self.tab.page.nodes.iter().filter(|node| role::is_field(&node.role) && !node.value.is_empty()) {
            if before.by_reference(&field.reference).is_some_and(|own| before.nodes[own].value != field.value) {
                let entry = Entry { text: field.value.clone(), ..Entry::default() };
                self.free.get_or_insert_default().enter(Some(&field.reference), entry);
            }
        }
    }

    /// What a write of the next step would be for. `own` is that step's entry, and `button` its control if it saves.
    pub(super) fn asked(&mut self, own: Option<&Entry>, button: Option<usize>) -> OrHalt<Asked> {
        let is_held = |reference: &str, entry: &Entry| {
            let field = self.tab.page.by_reference(reference).map(|node| &self.tab.page.nodes[node]);
            entry.is_in_field && field.is_some_and(|field| field.role != "combobox" && !field.value.is_empty())
        };
        let earlier = self.free.iter().flat_map(|free| &free.entered);
        let earlier =
            earlier.filter(|(_, entry)| entry.control.is_empty() || own.is_none_or(|own| own.control != entry.control));
        let mut entries: Vec<Entry> = earlier
            .map(|(reference, entry)| Entry { is_in_field: is_held(reference, entry), ..entry.clone() })
            .collect();
        entries.extend(own.cloned());
        let mut records = conduct::record_names(&self.run_so_far());
        records.retain(|name| entries.iter().all(|entry| entry.text != *name));
        if let Some(form) =
            self.tab.loaded_form().filter(|_| button.is_some() && !records.is_empty() && !entries.is_empty())
        {
            entries.extend(self.tab.keep_others_changes(&form)?);
        }
        Ok(Asked {
            unshown: Vec::new(),
            records,
            entries,
            button: button.map(|node| self.tab.page.name(node).into_owned()).unwrap_or_default(),
        })
    }
}
