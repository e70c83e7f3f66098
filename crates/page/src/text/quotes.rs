//! What stands in quotes.

use std::ops::Range;

use super::joins;

const QUOTES: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('«', '»'), ('„', '“'), ('`', '`'), ('「', '」'), ('『', '』')];

/// A quotation opens before a word and closes after one, which tells quotes from apostrophes and inches.
pub fn quotes(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let (mut from, mut previous) = (0, ' ');
    for (at, character) in text.char_indices() {
        let opens = at >= from
            && (previous.is_whitespace()
                || "([:=,".contains(previous)
                || !previous.is_ascii() && !joins(previous, previous));
        previous = character;
        let Some(&(open, close)) = QUOTES.iter().find(|(open, _)| opens && *open == character) else { continue };
        let start = at + open.len_utf8();
        let mut depth = 0;
        let closing = text[start..].match_indices(close).map(|(offset, _)| start + offset).find(|&end| {
            let follows_space = text[..end].ends_with(char::is_whitespace);
            let precedes_word = text[end + close.len_utf8()..].starts_with(|next| joins(next, next));
            // An inner pair of the same quotes is skipped.
            depth += i32::from(follows_space && precedes_word);
            depth -= i32::from(!precedes_word);
            depth < 0
        });
        if let Some(end) = closing.filter(|&end| end > start) {
            found.push(start..end);
            from = end + close.len_utf8();
        }
    }
    found
}

/// What a task puts in quotes.
pub fn quoted_values(task: &str) -> Vec<&str> {
    quotes(task).into_iter().map(|quote| task[quote].trim()).filter(|value| !value.is_empty()).collect()
}

/// A value in quotes that read back as that value, whatever quotes it holds itself.
pub fn in_quotes(value: &str) -> String {
    let mut forms = QUOTES.iter().map(|(open, close)| format!("{open}{value}{close}"));
    forms.find(|form| quoted_values(form) == [value]).unwrap_or_else(|| format!("\"{value}\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quoted(text: &str) -> Vec<&str> {
        quotes(text).into_iter().map(|quote| &text[quote]).collect()
    }

    #[test]
    fn quotations_may_hold_apostrophes_and_other_quotes() {
        assert_eq!(quoted(r#"Say 'It's "fine".' to Ann's “A & B”"#), [r#"It's "fine"."#, "A & B"]);
        assert_eq!(quoted(r#"Open "The "Pay" button" now"#), [r#"The "Pay" button"#]);
        assert!(quoted(r#"Buy a 27" screen and a 32" one"#).is_empty());
    }
}
