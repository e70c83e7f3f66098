//! What kind of page an address pattern stands for.

use trodden_page::text::words;

use crate::lexicon::{is_record_noun, lexicon, singular};

fn says_nothing(segment: &str) -> bool {
    segment == "*" || segment.len() < 3 || lexicon().action_segments.has(segment)
}

/// The end of a pattern, from its last telling segment: what kind of page it is, whoever owns it.
pub fn of(pattern: &str) -> String {
    let segments: Vec<&str> = pattern.split('/').filter(|segment| !segment.is_empty()).collect();
    segments[segments.iter().rposition(|segment| !says_nothing(segment)).unwrap_or(0)..].join("/")
}

/// The kind of record that a pattern's page is about, such as "ticket" for `/ticket/*/change`.
pub fn subject(pattern: &str) -> Option<String> {
    let place = of(pattern);
    let segment = place.split('/').next().filter(|segment| !says_nothing(segment))?;
    let mut words = words(segment.split('.').next()?);
    let is_key = words.pop_if(|word| word == "id").is_some();
    let last = words.pop()?;
    let singular = singular(&last);
    // Any other segment may be an owner's name, which is an example's value.
    let is_kind = is_record_noun(&singular) || is_key || words.is_empty() && singular != last && place.contains("/*");
    is_kind.then(|| {
        words.pop().filter(|_| segment.contains('_')).map_or(singular.clone(), |first| format!("{first} {singular}"))
    })
}
