//! What the steps before a write were for.

use crate::markup::html_text;
use crate::program::{Action, Kind, Source};
use crate::read::Item;
use crate::scope::Scope;
use crate::text::letters;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asked {
    /// The names of the records that it is about.
    pub records: Vec<String>,
    /// Those of them that the page doesn't show it to be about, so that the request must.
    pub unshown: Vec<String>,
    pub entries: Vec<Entry>,
    /// The text of the control that sends it.
    pub button: String,
}

/// What one step did to one control.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// The control's name in the markup, if it has one.
    pub control: String,
    /// What was typed or picked. A tick has none.
    pub text: String,
    /// Whether a field still holds the text as the write is sent.
    pub is_in_field: bool,
}

impl Asked {
    /// What the steps of a program's call were for.
    pub fn of_call(scope: &Scope) -> Self {
        let (program, mut asked) = (&scope.program, Self::default());
        for (name, values) in &scope.arguments {
            if program.names_record(name) {
                asked.records.extend(values.clone());
                continue;
            }
            let carries = |source: &Source| source.templates().iter().any(|own| program.depends_on(own, name));
            let mut fields = program.writes.values().flat_map(|write| write.fields.iter().flatten());
            let control = fields.find(|(_, source)| carries(source)).map(|(field, _)| scope.name(field));
            let kind = program.parameters[name].kind;
            let is_typed = program.steps.iter().any(|step| step.action == Action::Fill && step.value.uses(name));
            let is_found = program.reads.values().any(|read| read.templates().any(|own| own.uses(name)));
            asked.entries.extend(values.iter().map(|value| Entry {
                control: control.clone().unwrap_or_default(),
                text: if matches!(kind, Kind::Boolean | Kind::Secret) { String::new() } else { value.clone() },
                is_in_field: is_typed && !is_found && kind != Kind::Secret,
            }));
        }
        for text in
            program.steps.iter().filter(|step| step.action == Action::Select).filter_map(|step| step.value.literal())
        {
            let mut fields = program.writes.values().flat_map(|write| write.fields.iter().flatten());
            let field = fields.find(|(_, source)| source.templates().iter().any(|own| own.literal() == Some(text)));
            let control = field.map(|(name, _)| scope.name(name)).unwrap_or_default();
            asked.entries.push(Entry { control, text: text.to_owned(), is_in_field: false });
        }
        let sender = program.steps.iter().rfind(|step| !step.sends.is_empty());
        let name = sender.and_then(|step| step.on.iter().find_map(|own| own.name.as_ref().or(own.text.as_ref())));
        Self { button: name.map(|own| scope.in_words(own)).unwrap_or_default(), ..asked }
    }
}

impl Entry {
    /// Whether a value holds its text, in whatever markup.
    pub(super) fn is_in(&self, value: &str) -> bool {
        let wanted = letters(&self.text);
        !wanted.is_empty() && (letters(value).contains(&wanted) || letters(&html_text(value)).contains(&wanted))
    }

    /// Whether it is why a field of a served form or object is sent with these values.
    pub(super) fn explains(&self, served: &Item, field: &str, sent: &[String]) -> bool {
        let mut options = served.options.get(field).into_iter().flatten();
        self.control == field
            || sent.iter().any(|value| self.is_in(value))
            || options.any(|(label, code)| sent.contains(code) && self.is_in(label))
    }
}
