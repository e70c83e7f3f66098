//! All language, as data. The [`Lexicon`] may rank, propose or veto, and never proves a write or identifies a field or
//! a record. [`Words`] is the one measure of how alike two texts are.

pub mod form;
mod judgements;
mod meaning;
pub mod paging;
pub mod wording;
mod words;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use judgements::*;
pub use meaning::*;
use serde::Deserialize;
pub use trodden_page::redact::names_a_sign_in;
use trodden_page::text::List;
pub use words::Words;

static CHOSEN: OnceLock<Lexicon> = OnceLock::new();

/// The words of tasks and of web interfaces in one language. `english.toml` says what each list is for, and a list
/// that a file leaves out is empty.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lexicon {
    pub stop_words: List,
    pub copulas: List,
    pub articles: List,
    pub prepositions: List,
    pub moods: List,
    pub greetings: List,
    pub conditions: List,
    pub light_words: List,
    pub courtesies: List,
    pub joiners: List,
    pub conjunctions: List,
    pub negations: List,
    pub unsafe_in_values: List,
    pub question_openers: List,
    pub question_words: List,
    pub seeing_verbs: List,
    pub going_verbs: List,
    pub change_verbs: List,
    pub view_settings: List,
    pub general_verbs: List,
    pub opens_new: List,
    pub composing: List,
    pub ranks: List,
    pub user_cues: List,
    pub place_cues: List,
    pub existing_cues: List,
    pub one_off_deeds: List,
    pub grave_deeds: List,
    pub deleting: List,
    pub sending_deeds: List,
    pub final_deeds: List,
    pub turning_down: List,
    pub additions: List,
    pub record_nouns: List,
    pub field_nouns: List,
    pub name_nouns: List,
    pub months: List,
    pub ordinal_endings: List,
    pub plural_endings: List,
    pub endings: List,
    pub write_verbs: List,
    pub link_openers: List,
    pub firm_writes: List,
    pub adding_to: List,
    pub form_openers: List,
    pub leading_verbs: List,
    pub editing: List,
    pub saving: List,
    pub sending: List,
    pub submitting: List,
    pub going_on: List,
    pub next_step: List,
    pub running: List,
    pub sorting: List,
    pub filtering: List,
    pub querying: List,
    pub creating: List,
    pub transitive: List,
    pub directions: List,
    pub plain_labels: List,
    pub alternatives: List,
    pub clearing: List,
    pub searching: List,
    pub search_verbs: List,
    pub search_fields: List,
    pub showing: List,
    pub row_verbs: List,
    pub selecting: List,
    pub everything: List,
    pub vague: List,
    pub command_filler: List,
    pub field_filler: List,
    pub label_filler: List,
    pub label_suffixes: List,
    pub plain_columns: List,
    pub dismissing: List,
    pub notice_dismissals: List,
    pub dialog_dismissals: List,
    pub cookies: List,
    pub cookie_dismissals: List,
    pub unfolding: List,
    pub next_page: List,
    pub paging: List,
    pub page_words: List,
    pub other_sign_ins: List,
    pub about_signing_in: List,
    pub current_password: List,
    pub action_segments: List,
    pub search_keys: List,
    pub successes: List,
    pub outcomes: List,
    pub reservations: List,
    pub asking_again: List,
    pub errors: List,
    pub plain_errors: List,
    pub refusals: List,
    pub contrasts: List,
    pub outages: List,
    pub connection_errors: List,
    pub dead_ends: List,
    pub captchas: List,
    pub captcha_notices: List,
    pub synonyms: Vec<List>,
    pub naming_cues: BTreeMap<String, List>,
    pub field_cues: BTreeMap<String, List>,
}

/// Puts a lexicon, given as the text of its file, in place of the English one. It must come before any other use.
pub fn choose(text: &str) -> Result<(), String> {
    let chosen = toml::from_str(text).map_err(|error| error.message().to_owned())?;
    CHOSEN.set(chosen).map_err(|_| "another lexicon is in use already".to_owned())
}

pub fn lexicon() -> &'static Lexicon {
    CHOSEN.get_or_init(|| toml::from_str(include_str!("english.toml")).expect("the file is part of the program"))
}
