//! A task's text, cut into the pieces that a slot can be made of.

use std::ops::Range;

use trodden_page::text::{quotes, typed, word_ranges};

use crate::lexicon::{is_record_noun, is_stop_word, lexicon};

/// How many words of a name or value are compared with a task.
const MAX_COMPARED_WORDS: usize = 80;

#[derive(Clone, Debug)]
pub struct Task<'a> {
    pub text: &'a str,
    /// The inside of each outermost quotation.
    pub quotes: Vec<Range<usize>>,
    words: Vec<(Range<usize>, String)>,
}

/// Words that a task and another text have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shared {
    pub in_task: Range<usize>,
    pub in_other: Range<usize>,
}

impl<'a> Task<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, quotes: quotes(text), words: comparable_words(text).collect() }
    }

    /// The longest stretch of the task that another text holds too. It never cuts a token such as `T-10` in
    /// two, and never begins or ends with a word like "the".
    pub fn shared_with(&self, other: &str) -> Option<Shared> {
        let theirs: Vec<_> = comparable_words(other).take(MAX_COMPARED_WORDS).collect();
        let mut best: Option<Shared> = None;
        for (ours, (range, word)) in self.words.iter().enumerate() {
            let opens_quote = self.quotes.iter().any(|quote| quote.start == range.start);
            if !self.starts_token(range.start) || is_stop_word(word) && !opens_quote {
                continue;
            }
            for start in (0..theirs.len()).filter(|&start| theirs[start].1 == *word) {
                let pairs =
                    self.words[ours..].iter().zip(&theirs[start..]).take_while(|(left, right)| left.1 == right.1);
                let may_end = |(end, word): &(Range<usize>, String)| {
                    self.ends_token(end.end)
                        && (!is_stop_word(word) || self.quotes.iter().any(|quote| quote.end == end.end))
                };
                if let Some((last, their_last)) = pairs.filter(|(left, _)| may_end(left)).last()
                    && best.as_ref().is_none_or(|best| best.in_task.len() < last.0.end - range.start)
                {
                    best = Some(Shared {
                        in_task: range.start..last.0.end,
                        in_other: theirs[start].0.start..their_last.0.end,
                    });
                }
            }
        }
        best
    }

    /// Whether a range neither begins nor ends inside a token such as `T-10` or `12.50`.
    pub fn is_whole(&self, span: &Range<usize>) -> bool {
        self.starts_token(span.start) && self.ends_token(span.end)
    }

    fn starts_token(&self, at: usize) -> bool {
        let mut before = self.text[..at].chars().rev();
        !(before.next().is_some_and(is_glue) && before.next().is_some_and(char::is_alphanumeric))
    }

    fn ends_token(&self, at: usize) -> bool {
        let mut after = self.text[at..].chars();
        !(after.next().is_some_and(is_glue) && after.next().is_some_and(char::is_alphanumeric))
    }

    /// Whether a stretch is written as a value is: in quotes, with a digit or a sign, or with a capital
    /// in the middle of a sentence.
    pub fn looks_like_value(&self, span: &Range<usize>) -> bool {
        let text = &self.text[span.clone()];
        let before = self.text[..span.start].trim_end();
        let opens_sentence = before.is_empty() || before.ends_with(['.', '?', '!']);
        let is_small_number =
            text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit()) && !before.ends_with('#');
        self.quotes.iter().any(|quote| quote.start <= span.start && span.end <= quote.end)
            || !is_small_number && text.contains(|c: char| c.is_ascii_digit() || "@_/".contains(c))
            || !opens_sentence && text.contains(char::is_uppercase)
    }

    /// The words just before a stretch, nearest first.
    pub fn words_before(&self, span: &Range<usize>) -> impl Iterator<Item = &str> {
        let start = span.start;
        self.words.iter().rev().filter(move |(range, _)| range.end <= start).map(|(_, word)| word.as_str())
    }

    /// What the task calls the thing that a stretch names: "ticket" in `the ticket "X"` or `the X ticket`.
    pub fn noun_for(&self, span: &Range<usize>) -> Option<String> {
        let before: Vec<&str> = self.words_before(span).take(3).collect();
        let after = self.words.iter().find(|(range, _)| range.start >= span.end);
        let after = after.filter(|(range, word)| is_record_noun(word) && range.start - span.end <= 2);
        let is_marked = self.quotes.contains(span) || self.text[span.clone()].contains(|c: char| c.is_ascii_digit());
        let is_plain = |word: &str| {
            word.len() > 3
                && self.text[..span.start].contains(word)
                && !lexicon().ranks.has(word)
                && !is_stop_word(word)
        };
        match (before.as_slice(), after) {
            ([cue, ..], _) if let Some((noun, _)) = lexicon().naming_cues.iter().find(|(_, cues)| cues.has(cue)) => {
                Some(noun.clone())
            }
            ([noun, ..], _) if is_record_noun(noun) => Some((*noun).to_owned()),
            ([link, noun, ..], _) if lexicon().copulas.has(link) && is_record_noun(noun) => Some((*noun).to_owned()),
            (_, Some((_, noun))) => Some(noun.clone()),
            ([noun, article, ..], _) if lexicon().articles.has(article) && is_marked && is_plain(noun) => {
                Some((*noun).to_owned())
            }
            _ => None,
        }
    }
}

/// A task without the greetings and courtesies around it. "Could you" is one, and "could" alone is none.
pub fn without_courtesies(task: &str) -> &str {
    let (lexicon, quotes) = (lexicon(), quotes(task));
    let words: Vec<Range<usize>> = word_ranges(task).collect();
    let phrase = |own: &[Range<usize>]| trodden_page::text::plain(&task[own[0].start..own[own.len() - 1].end]);
    let is_unquoted =
        |own: &[Range<usize>]| own.iter().all(|word| quotes.iter().all(|quote| !quote.contains(&word.start)));
    let is_polite = |own: &[Range<usize>]| {
        let [first, last] = [&own[..1], &own[own.len() - 1..]].map(phrase);
        let is_courtesy = lexicon.courtesies.has(&first) && lexicon.courtesies.has(&last) && !lexicon.moods.has(&last);
        is_unquoted(own) && (lexicon.greetings.has(&phrase(own)) || is_courtesy)
    };
    let mut rest = words.as_slice();
    while let Some(count) = (1..=2).rev().find(|&count| count < rest.len() && is_polite(&rest[..count])) {
        rest = &rest[count..];
    }
    let opening = &words[..words.len() - rest.len()];
    while let Some(count) = (1..=2).rev().find(|&count| count < rest.len() && is_polite(&rest[rest.len() - count..])) {
        rest = &rest[..rest.len() - count];
    }
    let closing = words.get(opening.len() + rest.len());
    let (start, end) = (opening.last().map_or(0, |last| last.end), closing.map_or(task.len(), |first| first.start));
    let is_request = opening.iter().any(|word| lexicon.moods.has(&task[word.clone()].to_lowercase()));
    let is_gap = |c: char| c.is_whitespace() || ",!.".contains(c);
    let inner = if start > 0 { task[start..end].trim_start_matches(is_gap) } else { &task[..end] };
    inner.trim_end_matches(|c: char| closing.is_some() && is_gap(c) || is_request && c == '?')
}

fn is_glue(character: char) -> bool {
    "-_.@".contains(typed(character))
}

/// Words in lower case, and numbers without leading zeros, since lists pad them.
fn comparable_words(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    word_ranges(text).map(|range| {
        let word = &text[range.clone()];
        let is_padded = word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_digit());
        (range, if is_padded { word.trim_start_matches('0') } else { word }.to_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn courtesies_go_and_the_mood_stays() {
        let tasks = ["Hi! Could you close \"A\"? Thanks", "Close \"A\". Thank you.", "Say \"thanks\"", "Will close A?"];
        assert_eq!(tasks.map(without_courtesies), ["close \"A\"", "Close \"A\"", tasks[2], tasks[3]]);
    }

    #[test]
    fn a_shared_stretch_never_cuts_a_key() {
        let task = Task::new("Delete case K-1 of the order #301");
        assert_eq!(task.shared_with("K-10"), None);
        assert_eq!(task.shared_with("000000301").map(|shared| &task.text[shared.in_task]), Some("301"));
    }
}
