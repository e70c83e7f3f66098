//! A task in a wording that an earlier run has proven. It counts word for word, with no synonym.

use std::sync::Arc;

use trodden_page::text::{plain, words};

use super::bind::{Pattern, value_text};
use super::tokens::{self, Shape, Token};
use super::{CheckedCall, Index};
use crate::lexicon::lexicon;
use crate::lexicon::wording::without_courtesies;
use crate::memory::{Phrasing, Wording};

impl Index {
    /// The calls that a task means, if the wordings that fit it agree.
    pub fn read_wording(self: &Arc<Self>, task: &str) -> Option<Vec<CheckedCall>> {
        let task = without_courtesies(task);
        let (tokens, given) = (tokens::of_task(task), words(task));
        let wordings = self.memory.intents.values().flat_map(|intent| &intent.wordings);
        let near =
            wordings.filter(|wording| words(&wording.template.wording()).iter().all(|word| given.contains(word)));
        let mut readings = near.filter_map(|wording| self.calls_of(wording, task, &tokens));
        let plain = |calls: &[CheckedCall]| calls.iter().map(CheckedCall::plain).collect::<Vec<_>>();
        readings.next().filter(|first| readings.all(|other| plain(&other) == plain(first)))
    }

    fn calls_of(self: &Arc<Self>, wording: &Wording, task: &str, tokens: &[Token]) -> Option<Vec<CheckedCall>> {
        let phrasing =
            Phrasing { template: wording.template.clone(), slots: wording.slots.clone(), ..Phrasing::default() };
        let pattern = Pattern::new(&phrasing, &self.memory);
        let spans: Vec<_> = pattern.bind_exactly(tokens)?.into_iter().collect::<Option<_>>()?;
        let text = |token: &Token| task[token.range.clone()].to_lowercase();
        let free = tokens.iter().enumerate().filter(|(at, _)| spans.iter().all(|span| !span.contains(at)));
        let free: Vec<String> = free.map(|(_, token)| text(token)).collect();
        let is_unsafe = |token: &Token| {
            token.shape != Shape::Quoted
                && (lexicon().unsafe_in_values.has(&text(token)) || token.shape == Shape::Punctuation)
        };
        let is_clear = |(slot, span): (usize, &std::ops::Range<usize>)| {
            pattern.fits(slot, &tokens[span.clone()]) && !tokens[span.clone()].iter().any(is_unsafe)
        };
        let is_same = plain(&free.join(" ")) == plain(&wording.template.wording())
            && free.iter().any(|mark| mark == "?") == wording.template.wording().contains('?');
        let call = |(tool, arguments): &(String, Vec<(String, usize)>)| {
            let argument =
                |(name, slot): &(String, usize)| (name.clone(), value_text(task, &tokens[spans[*slot].clone()]).into());
            self.tool(tool)?.check(&arguments.iter().map(argument).collect(), true).ok()
        };
        wording
            .calls
            .iter()
            .map(call)
            .collect::<Option<_>>()
            .filter(|_| is_same && spans.iter().enumerate().all(is_clear))
    }
}
