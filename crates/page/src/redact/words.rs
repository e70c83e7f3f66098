//! The words by which secrets are found, in the languages that apps are most often in.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::text::{List, words};

/// `secrets.toml` says what each list is for.
#[derive(Deserialize)]
pub struct SecretWords {
    pub sign_in: List,
    pub user_labels: List,
    pub about_after: List,
    pub about_before: List,
    pub hints: List,
    pub new_password: List,
    pub cues: List,
    pub common: List,
    pub labels: Vec<(String, List)>,
}

pub fn secret_words() -> &'static SecretWords {
    static WORDS: LazyLock<SecretWords> =
        LazyLock::new(|| toml::from_str(include_str!("secrets.toml")).expect("the file is part of the program"));
    &WORDS
}

pub fn names_a_sign_in(name: &str) -> bool {
    words(name).len() <= 4 && secret_words().sign_in.is_in(name)
}
