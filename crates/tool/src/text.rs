//! Comparing texts, in no particular language.

use unicode_normalization::UnicodeNormalization;

/// A text as a page shows it: composed, with one space for each run of white space.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let visible: String = text.nfc().filter(|c| !matches!(c, '\u{200b}' | '\u{ad}')).collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same, without letter case.
pub fn fold_case(text: &str) -> String {
    fold(text).to_lowercase()
}

/// A text without what a browser changes in it on its way into a request.
pub fn as_sent(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if text.is_ascii() { text.trim().to_owned() } else { text.replace('\u{a0}', " ").trim().nfc().collect() }
}

/// Only the letters and digits, in lower case.
pub fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Where a value stands in a text without being part of a longer word or number.
pub fn whole_at(text: &str, value: &str) -> Option<usize> {
    let joins = |left: Option<char>, right: Option<char>| {
        left.is_some_and(char::is_alphanumeric) && right.is_some_and(char::is_alphanumeric)
    };
    if value.is_empty() {
        return None;
    }
    text.match_indices(value).map(|(at, _)| at).find(|&at| {
        !joins(text[..at].chars().next_back(), value.chars().next())
            && !joins(value.chars().next_back(), text[at + value.len()..].chars().next())
    })
}

/// Whether a text is these pieces in order, with anything between them.
pub fn fits(pieces: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return pieces.concat() == text };
    let Some(mut rest) = text.strip_prefix(first.as_str()) else { return false };
    for piece in middle {
        match rest.split_once(piece.as_str()) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last.as_str())
}

/// Whether a name fits a pattern in which `*` stands for anything.
pub fn fits_name(pattern: &str, name: &str) -> bool {
    fits(&pattern.split('*').map(str::to_owned).collect::<Vec<_>>(), name)
}

/// The labels that a value names: those that it equals, or else but for letter case, or else up to a bracket.
pub fn named_by<'a, T>(value: &str, items: &'a [T], label: impl Fn(&T) -> &str) -> Vec<&'a T> {
    let (exact, loose) = (fold(value), fold_case(value));
    let is_head = |label: &str| {
        fold_case(label).strip_prefix(&loose).is_some_and(|rest| rest.trim_start().starts_with(['(', '[', '<']))
    };
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|label| fold(label) == exact, &|label| fold_case(label) == loose, &is_head];
    let passing = |test: &dyn Fn(&str) -> bool| items.iter().filter(|item| test(label(item))).collect::<Vec<_>>();
    tests.into_iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
}

/// A text for a message: in quotes, and cut if it is long.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 120;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// Several texts for a message, of which only the first are shown.
pub fn quote_all(texts: &[String]) -> String {
    const SHOWN: usize = 12;
    let mut shown: Vec<String> = texts.iter().take(SHOWN).map(|text| quote(text)).collect();
    if texts.len() > SHOWN {
        shown.push(format!("and {} more", texts.len() - SHOWN));
    }
    if shown.is_empty() { "nothing".to_owned() } else { shown.join(", ") }
}
