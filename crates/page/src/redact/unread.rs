//! What may be a secret in a task that was neither understood nor begun. No field has shown which of its words is one.

use super::by_label;
use crate::text::words;

const MIN_PASSWORD_CHARS: usize = 8;

/// Whether it has the label of a secret field, so that any of its other words may be the secret.
pub fn speaks_of_a_secret(task: &str) -> bool {
    by_label(task).is_some() || words(task).iter().any(|word| by_label(word).is_some())
}

/// The words that mix letters with digits or signs, as passwords do.
pub fn password_like_words(task: &str) -> impl Iterator<Item = &str> {
    let is_sign = |character: char| character.is_numeric() || "!$%^&*_+=?#~".contains(character);
    let bare = task.split_whitespace().map(|word| word.trim_matches(['"', '\'', '“', '”', '„', '.', ',', '?']));
    bare.filter(move |word| {
        word.chars().count() >= MIN_PASSWORD_CHARS && word.contains(char::is_lowercase) && word.contains(is_sign)
    })
}
