//! A task as the tokens that binding works on. A quotation or a date is one token.

use std::ops::Range;

use trodden_page::text::{Part, hash};

use crate::lexicon::form::time_ranges;
use crate::lexicon::wording::Task;
use crate::lexicon::{concept, is_stop_word};
use crate::memory::Phrasing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Quoted,
    Date,
    Number,
    /// A key, an address or a path.
    Code,
    Capitalised,
    Word,
    /// A word such as "the".
    Filler,
    Punctuation,
    /// In a phrasing, the slot with this index.
    Slot(usize),
}

#[derive(Clone, Debug)]
pub struct Token {
    /// Without the quotation marks.
    pub range: Range<usize>,
    pub concept: u64,
    pub shape: Shape,
}

impl Token {
    /// Whether it carries meaning of its own.
    pub fn is_telling(&self) -> bool {
        !matches!(self.shape, Shape::Filler | Shape::Punctuation)
    }
}

pub fn of_task(text: &str) -> Vec<Token> {
    let quotes = Task::new(text).quotes.into_iter().map(|inside| {
        let outside = text.floor_char_boundary(inside.start - 1)..text.ceil_char_boundary(inside.end + 1);
        (outside, inside, Shape::Quoted)
    });
    let mut whole: Vec<_> = quotes.chain(time_ranges(text).map(|range| (range.clone(), range, Shape::Date))).collect();
    whole.sort_by_key(|(outside, ..)| outside.start);
    let (mut tokens, mut done) = (Vec::new(), 0);
    for (outside, range, shape) in whole {
        if outside.start >= done {
            push_words(text, done..outside.start, &mut tokens);
            tokens.push(Token { concept: hash(&text[range.clone()].to_lowercase()), range, shape });
            done = outside.end;
        }
    }
    push_words(text, done..text.len(), &mut tokens);
    tokens
}

/// A phrasing's tokens, with one for each slot.
pub fn of_phrasing(phrasing: &Phrasing) -> Vec<Token> {
    let mut tokens = Vec::new();
    for part in &phrasing.template.0 {
        match part {
            Part::Slot(slot) => tokens.push(Token { range: 0..0, concept: hash(slot), shape: Shape::Slot(*slot) }),
            Part::Text(text) => {
                let unquoted = text.replace(['"', '“', '”', '«', '»', '`', '‘', '„', '「', '」', '『', '』'], " ");
                let unquoted = unquoted.trim_matches(['\'', '’']);
                push_words(unquoted, 0..unquoted.len(), &mut tokens);
            }
        }
    }
    tokens
}

fn push_words(text: &str, range: Range<usize>, tokens: &mut Vec<Token>) {
    for chunk in text[range].split_whitespace().flat_map(pieces) {
        let start = chunk.as_ptr() as usize - text.as_ptr() as usize;
        let opened = chunk.trim_start_matches(['(', '[', '#']);
        let closed = opened.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '。', '，', '、', '？', '！']);
        let word = closed.strip_suffix("'s").or_else(|| closed.strip_suffix("’s")).unwrap_or(closed);
        let at = start + chunk.len() - opened.len();
        let marks = |range: Range<usize>| {
            let own = text[range.clone()]
                .char_indices()
                .map(move |(at, mark)| range.start + at..range.start + at + mark.len_utf8());
            own.map(|range| Token { concept: hash(&text[range.clone()]), range, shape: Shape::Punctuation })
        };
        tokens.extend(marks(start..at));
        if !word.is_empty() {
            let lower = word.to_lowercase();
            tokens.push(Token {
                range: at..at + word.len(),
                concept: concept(&lower),
                shape: shape_of(word, &lower, at == 0),
            });
        }
        if word.len() < closed.len() {
            tokens.push(Token { range: at + word.len()..at + closed.len(), concept: hash("'s"), shape: Shape::Filler });
        }
        tokens.extend(marks(at + closed.len()..start + chunk.len()));
    }
}

/// In a script without spaces, each character is a piece of its own.
fn pieces(mut chunk: &str) -> impl Iterator<Item = &str> {
    let stands_alone = |c: char| c.is_alphanumeric() && !trodden_page::text::joins(c, c);
    std::iter::from_fn(move || {
        let first = chunk.chars().next()?;
        let end = if stands_alone(first) { first.len_utf8() } else { chunk.find(stands_alone).unwrap_or(chunk.len()) };
        let piece;
        (piece, chunk) = chunk.split_at(end);
        Some(piece)
    })
}

fn shape_of(word: &str, lower: &str, is_first: bool) -> Shape {
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    match word {
        _ if has_digit && word.chars().all(|c| c.is_ascii_digit() || "$€£.,%".contains(c)) => Shape::Number,
        _ if has_digit || word.contains(['@', '/', '_', '\\']) => Shape::Code,
        _ if is_stop_word(lower) && (is_first || word == lower || word == "I") => Shape::Filler,
        _ if !is_first && word.contains(char::is_uppercase) => Shape::Capitalised,
        _ => Shape::Word,
    }
}
