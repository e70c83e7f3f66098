//! Finds a secret again in the spellings that pages, addresses and logs give it.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::page::escape;
use crate::text::same_letter;

/// Where a secret stands in a text: in any letter case, percent-encoded once or twice, or escaped for JSON,
/// Python, YAML or HTML. A long one is found in Base64 too.
pub fn find(text: &str, secret: &str) -> Vec<Range<usize>> {
    let (mut found, encoded) = (spelled_out(text, secret), STANDARD_NO_PAD.encode(secret));
    if secret.len() >= super::scrub::SHORT {
        found.extend(text.match_indices(&encoded).map(|(at, _)| at..at + encoded.len()));
        found.sort_by_key(|range| range.start);
    }
    found
}

fn spelled_out(text: &str, secret: &str) -> Vec<Range<usize>> {
    let secret = secret.split_whitespace().collect::<Vec<_>>().join(" ");
    let Some(first) = secret.chars().next() else { return Vec::new() };
    let mut found: Vec<Range<usize>> = Vec::new();
    let (mut ends, mut next_ends) = (Vec::new(), Vec::new());
    for (start, character) in text.char_indices() {
        let may_start = same_letter(character, first) || matches!(character, '%' | '\\' | '&');
        if !may_start || found.last().is_some_and(|last| start < last.end) {
            continue;
        }
        ends.clear();
        ends.push(start);
        for wanted in secret.chars() {
            next_ends.clear();
            for &at in &ends {
                for length in spellings(&text[at..], wanted) {
                    next_ends.push(at + length);
                    if wanted == ' ' {
                        next_ends.push(skip_spaces(text, at + length));
                    }
                }
            }
            next_ends.sort_unstable();
            next_ends.dedup();
            std::mem::swap(&mut ends, &mut next_ends);
            if ends.is_empty() {
                break;
            }
        }
        found.extend(ends.last().map(|&end| start..end));
    }
    found
}

fn skip_spaces(text: &str, mut at: usize) -> usize {
    while let Some(length) = spellings(&text[at..], ' ').max() {
        at += length;
    }
    at
}

/// The length of each way in which the text begins with the wanted character.
fn spellings(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let first = text.chars().next();
    let encoded = match first {
        Some('%') => [percent_encoded(text, "%"), percent_encoded(text, "%25")],
        // A tree may escape a name that was escaped before.
        Some('\\') => [1, 2].map(|skip| {
            let rest = text.get(skip..).filter(|_| text[..skip].bytes().all(|byte| byte == b'\\'))?;
            escape(rest).map(|(character, length)| (character, skip + length))
        }),
        Some('&') => [entity(text), None],
        Some('+') => [Some((' ', 1)), None],
        Some('\'') if text.starts_with("''") => [Some(('\'', 2)), None],
        _ => [None, None],
    };
    let readings = first.map(|first| (first, first.len_utf8())).into_iter().chain(encoded.into_iter().flatten());
    readings
        .filter(move |&(found, _)| {
            same_letter(found, wanted) || wanted == ' ' && (found.is_whitespace() || found == '+')
        })
        .map(|(_, length)| length)
}

fn percent_encoded(text: &str, mark: &str) -> Option<(char, usize)> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while bytes.len() < 4 {
        let digits = rest.strip_prefix(mark)?;
        bytes.push(u8::from_str_radix(digits.get(..2)?, 16).ok()?);
        rest = &digits[2..];
        if let Ok(decoded) = std::str::from_utf8(&bytes) {
            return Some((decoded.chars().next()?, text.len() - rest.len()));
        }
    }
    None
}

fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let character = match &text[1..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        name => {
            let number = name.strip_prefix('#')?;
            let code = number.strip_prefix(['x', 'X']).map_or(number.parse(), |hex| u32::from_str_radix(hex, 16));
            char::from_u32(code.ok()?)?
        }
    };
    Some((character, end + 1))
}
