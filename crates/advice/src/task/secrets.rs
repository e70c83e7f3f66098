//! A secret that a task gives in its own words, such as a new user's password.

use std::sync::Arc;

use trodden_page::redact::{NEW_PASSWORD, PASSWORD, placeholder};
use trodden_page::text::{find_whole, words};

use super::{BoundTask, Index};
use crate::lexicon::wording::Task;

impl Index {
    /// The task with a placeholder where a known phrasing has one, and that secret's name and value. The word before
    /// it finds it, and the task must then be a known one.
    pub fn secret_in(self: &Arc<Self>, task: &str) -> Option<(String, (String, String))> {
        let phrasings = self.memory.intents.values().flat_map(|intent| &intent.phrasings);
        phrasings.map(|phrasing| phrasing.template.wording()).find_map(|wording| {
            let (before, rest) = wording.split_once("{secret:")?;
            let name = rest.split_once('}').map(|(name, _)| name)?;
            let cue = find_whole(task, &words(before).pop()?).pop()?;
            let rest = task[cue.end..].trim_start_matches([' ', ':']);
            let start = task.len() - rest.len();
            let quoted =
                Task::new(task).quotes.into_iter().find(|quote| task.floor_char_boundary(quote.start - 1) == start);
            // A mark at the end may be the sentence's or the secret's.
            let word = rest.split_whitespace().next().filter(|word| word.ends_with(char::is_alphanumeric));
            let span = quoted.or(word.map(|word| start..start + word.len()))?;
            let masked = [&task[..span.start], &placeholder(name), &task[span.end..]].concat();
            let is_new = !task[span.clone()].contains("{secret:") && BoundTask::of(self, &masked).is_ok();
            // A task never gives the password that signs in.
            let name = if name == PASSWORD { NEW_PASSWORD } else { name };
            is_new.then(|| (masked, (name.to_owned(), task[span].to_owned())))
        })
    }
}
