//! Words: how text is cut, cleaned and compared.

mod list;
mod quotes;
mod template;
mod tokens;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

pub use list::List;
pub use quotes::{in_quotes, quoted_values, quotes};
pub use template::{Part, Template};
pub use tokens::estimate_tokens;
use unicode_normalization::UnicodeNormalization;

/// The byte ranges of the runs of letters and digits. In scripts without spaces each character is a word.
pub fn word_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let character_at = move |at: usize| text[at..].chars().next();
    std::iter::from_fn(move || {
        let first = loop {
            at += bytes[at..].iter().position(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric())?;
            match character_at(at)? {
                first if first.is_alphanumeric() => break first,
                other => at += other.len_utf8(),
            }
        };
        let start = at;
        at += first.len_utf8();
        while first.is_ascii() || joins(first, first) {
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            match character_at(at).filter(|&next| !next.is_ascii() && joins(first, next)) {
                Some(next) => at += next.len_utf8(),
                None => break,
            }
        }
        Some(start..at)
    })
}

/// Whether two neighbouring characters belong to one word.
pub fn joins(left: char, right: char) -> bool {
    let is_spaced = |character: char| {
        character.is_alphanumeric() && !matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
    };
    is_spaced(left) && is_spaced(right)
}

/// The words of a text, in lower case.
pub fn words(text: &str) -> Vec<String> {
    word_ranges(text).map(|range| text[range].chars().map(typed).flat_map(char::to_lowercase).collect()).collect()
}

/// Calls `visit` with each word in lower case. Long numbers lose the zeros that lists pad them with.
pub fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    let mut buffer = [0; 32];
    for word in word_ranges(text).map(|range| &text[range]) {
        match buffer.get_mut(..word.len()).filter(|_| word.is_ascii()) {
            Some(_) if word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_digit()) => {
                visit(word.trim_start_matches('0'))
            }
            Some(lower) => {
                lower.copy_from_slice(word.as_bytes());
                lower.make_ascii_lowercase();
                visit(std::str::from_utf8(lower).unwrap_or(word));
            }
            None => visit(&words(word).concat()),
        }
    }
}

/// The text's words in lower case, joined by single spaces.
pub fn plain(text: &str) -> String {
    words(text).join(" ")
}

/// Whether a text is plain ASCII with single spaces between its words.
pub fn is_tidy(text: &str) -> bool {
    let mut previous = b' ';
    text.bytes().all(|byte| (std::mem::replace(&mut previous, byte) != b' ' && byte == b' ') || byte.is_ascii_graphic())
        && !text.ends_with(' ')
}

/// Folds white space, and drops the glyphs of icon fonts and invisible characters.
pub fn tidy(text: &str) -> String {
    if is_tidy(text) {
        return text.to_owned();
    }
    let mut tidied = String::with_capacity(text.len());
    let mut gap = false;
    for character in text.chars() {
        match character {
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => {}
            '\u{e000}'..='\u{f8ff}' | '\u{f0000}'.. => gap = true,
            _ if character.is_whitespace() || character.is_control() => gap = true,
            _ => {
                if std::mem::take(&mut gap) && !tidied.is_empty() {
                    tidied.push(' ');
                }
                tidied.push(character);
            }
        }
    }
    tidied
}

/// A control's name without what varies around it: a count, a colon, the mark of a required field.
pub fn bare_name(name: &str) -> &str {
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return name;
    }
    let trimmed = name.trim_matches(|c: char| c.is_whitespace() || ":*…↑↓▲▼›»«‹".contains(c));
    if trimmed.is_empty() { name } else { without_brackets(trimmed) }
}

/// A name without a number of things in brackets, as in "Reviews (12)".
fn without_brackets(name: &str) -> &str {
    match name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((head, count)) if !head.is_empty() && count.trim_start().starts_with(|c: char| c.is_ascii_digit()) => {
            head.trim_end()
        }
        _ => name,
    }
}

/// The words and the number of a name that begins or ends with one, as "Issues 3" and "14 pages" do.
pub fn split_number(name: &str) -> Option<(&str, &str)> {
    let at_end = name.rsplit_once(' ').filter(|(_, number)| is_count(number));
    let at_start = || name.split_once(' ').filter(|(number, _)| is_count(number)).map(|(number, rest)| (rest, number));
    at_end.or_else(at_start).filter(|(rest, _)| rest.contains(char::is_alphabetic) && rest.split(' ').count() <= 3)
}

fn is_count(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_digit() || ",.k+".contains(c))
}

/// What two names must share to be the same name.
pub fn name_key(name: &str) -> String {
    let key = plain(bare_name(name));
    if key.is_empty() { name.to_owned() } else { key }
}

/// Dice's coefficient of two lists taken as sets.
pub fn overlap<T: PartialEq>(left: &[T], right: &[T]) -> f32 {
    if left.is_empty() || right.is_empty() {
        return 0.0;
    }
    let shared = left.iter().filter(|item| right.contains(item)).count()
        + right.iter().filter(|item| left.contains(item)).count();
    shared as f32 / (left.len() + right.len()) as f32
}

/// That of two texts' vectors, each of length 1.
pub fn cosine(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Where `needle` stands in `text` as whole words, in any letter case and with any white space.
pub fn find_whole(text: &str, needle: &str) -> Vec<Range<usize>> {
    let needle = needle.trim();
    let (Some(first), Some(last)) = (needle.chars().next(), needle.chars().next_back()) else { return Vec::new() };
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut previous = ' ';
    for (start, character) in text.char_indices() {
        if same_letter(character, first)
            && !joins(previous, first)
            && found.last().is_none_or(|range| range.end <= start)
            && let Some(length) = prefix_length(&text[start..], needle)
            && !text[start + length..].starts_with(|next| joins(last, next))
        {
            found.push(start..start + length);
        }
        previous = character;
    }
    found
}

/// Whether two characters differ only in case, in width, or as typographers' quotes and dashes do from typed ones.
pub fn same_letter(left: char, right: char) -> bool {
    if left.is_ascii() && right.is_ascii() {
        left.eq_ignore_ascii_case(&right)
    } else {
        typed(left).to_lowercase().eq(typed(right).to_lowercase())
    }
}

/// The character that a plain keyboard gives for this one.
pub fn typed(character: char) -> char {
    match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '\u{2010}'..='\u{2014}' | '−' => '-',
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

/// A text with its accents composed, since some systems store "é" as two characters.
pub fn composed(text: String) -> String {
    if text.is_ascii() || unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
}

fn prefix_length(text: &str, needle: &str) -> Option<usize> {
    let mut rest = text;
    for (index, part) in needle.split_whitespace().enumerate() {
        if index > 0 {
            rest = rest.strip_prefix(char::is_whitespace)?.trim_start();
        }
        for wanted in part.chars() {
            rest = rest.strip_prefix(|found| same_letter(found, wanted))?;
        }
    }
    Some(text.len() - rest.len())
}

/// Whether two texts differ only in letter case and white space.
pub fn same_text(left: &str, right: &str) -> bool {
    let left = left.trim();
    prefix_length(left, right) == Some(left.len())
}

/// The option that a value stands for: the one that equals it, or else the only one that holds it, as
/// "Ada Lovelace" holds "ada".
pub fn option_for<'a>(options: &[&'a str], value: &str) -> Option<&'a str> {
    let only = |is_it: &dyn Fn(&str) -> bool| {
        let mut found = options.iter().copied().filter(|option| is_it(option));
        found.next().filter(|_| found.next().is_none())
    };
    let is_word = value.chars().all(|c| c.is_alphabetic() || c == ' ');
    only(&|option| option == value)
        .or_else(|| only(&|option| same_text(option, value)))
        .or_else(|| only(&|option| is_word && !find_whole(option, value).is_empty()))
}

/// At most `limit` characters, cut at a word and marked with an ellipsis.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        None => text.to_owned(),
        Some((end, _)) => {
            let head = &text[..end];
            let head = head.rsplit_once(' ').filter(|(kept, _)| kept.len() > end / 2).map_or(head, |(kept, _)| kept);
            format!("{}…", head.trim_end_matches([' ', ',', ';', ':', '-']))
        }
    }
}

/// Page text as one quoted line that cannot end its own quotation.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", tidy(text).replace('\\', "\\\\").replace('"', "\\\""))
}

/// "a", "a and b", "a, b and c".
pub fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// "1 run", "2 runs".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A string without its quotes, and any other value as JSON.
pub fn of_json(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Changes the case of the first letter, unless the first word is an abbreviation.
pub fn with_initial(text: &str, upper: bool) -> String {
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if upper => first.to_uppercase().chain(characters).collect(),
        Some(first) if !characters.as_str().starts_with(char::is_uppercase) => {
            first.to_lowercase().chain(characters).collect()
        }
        _ => text.to_owned(),
    }
}

/// JavaScript writes half an emoji when it cuts a string, and strict JSON readers refuse it.
pub fn without_lone_surrogates(text: &str) -> Option<String> {
    let half = |at: usize| {
        text.get(at..at + 6)?
            .strip_prefix("\\u")
            .and_then(|hex| u16::from_str_radix(hex, 16).ok())
            .filter(|unit| unit >> 11 == 0x1b)
    };
    let (mut mended, mut at) = (None, 0);
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += found;
        at += match half(at) {
            Some(0xd800..0xdc00) if half(at + 6).is_some_and(|low| low >= 0xdc00) => 12,
            Some(_) => {
                mended.get_or_insert_with(|| text.to_owned()).replace_range(at..at + 6, "\\ufffd");
                6
            }
            None => 2,
        };
    }
    mended
}

/// A hash for comparisons inside one process. It is never stored.
pub fn hash(value: &(impl Hash + ?Sized)) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A short identifier that is the same on every machine and in every version.
pub fn identifier(prefix: char, parts: &[&str]) -> String {
    format!("{prefix}-{}", &digest(parts)[..10])
}

/// The whole hash, for where someone might look for other parts with the same one.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(&[0]);
    }
    hasher.finalize().to_hex().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_count_but_not_its_number() {
        let bare = ["Reviews (12)", "Title: *", "Page 2", "42"].map(bare_name);
        assert_eq!(bare, ["Reviews", "Title", "Page 2", "42"]);
    }

    #[test]
    fn a_search_finds_whole_words_only() {
        assert_eq!(find_whole("T-10, t-1 and T-1x", "T-1"), vec![6..9]);
        assert_eq!(find_whole("à  ÉCOLE", "À école").len(), 1);
    }

    #[test]
    fn quoted_text_stays_on_one_line_inside_its_quotes() {
        assert_eq!(quote("a\"\n## b\\"), r#""a\" ## b\\""#);
    }
}
