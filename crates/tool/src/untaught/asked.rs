//! What the steps before a write were for.

use crate::markup::html_text;
use crate::read::Item;
use crate::text::letters;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asked {
    /// The names of the records that it is about.
    pub records: Vec<String>,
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
