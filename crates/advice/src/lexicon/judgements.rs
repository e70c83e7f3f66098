//! What the lexicon makes of a control's name, a task or a message. With an empty one, each answer is no.

use trodden_page::redact::secret_words;
use trodden_page::text::{name_key, words};
use trodden_page::{Snapshot, role};

use super::{has_synonyms, is_stop_word, lexicon};

/// Whether a control's name says that it changes records.
pub fn names_a_write(name: &str, is_link: bool) -> bool {
    let (words, lexicon) = (words(name), lexicon());
    let Some(verb) = words.first() else { return false };
    if names_a_search(name) || names_a_dismissal(name) {
        return false;
    }
    let names_a_list = words.len() == 2 && super::singular(&words[1]) != words[1] && !lexicon.firm_writes.has(verb);
    lexicon.write_verbs.has(verb)
        && (!is_link || lexicon.adding_to.begins(name) || !lexicon.link_openers.has(verb) && !names_a_list)
}

/// The same for an element of a page.
pub fn says_it_writes(page: &Snapshot, node: usize) -> bool {
    names_a_write(&page.name(node), page.nodes[node].role == "link")
}

pub fn names_a_search(name: &str) -> bool {
    let lexicon = lexicon();
    let writes = |word: &String| lexicon.firm_writes.has(word) && !lexicon.clearing.has(word);
    lexicon.searching.is_in(name) && !words(name).iter().any(writes) || lexicon.showing.begins(name)
}

/// Whether a control only puts away what is on show.
pub fn names_a_dismissal(name: &str) -> bool {
    name == "×" || lexicon().dismissing.has(&name_key(name))
}

/// Whether a name says what is done but not to what.
pub fn is_vague(name: &str) -> bool {
    words(name).iter().all(|word| lexicon().vague.has(word))
}

/// Whether a word is a common name for a kind of record. Other words near a value are often part of the value.
pub fn is_record_noun(word: &str) -> bool {
    lexicon().record_nouns.has(word)
}

/// Whether a task asks for information and not for a change.
pub fn is_question(task: &str) -> bool {
    lexicon().question_openers.begins(task)
        || task.trim_end().ends_with(['?', '？', '؟']) && !lexicon().courtesies.begins(task)
}

/// Whether a task begins by asking to be shown something.
pub fn asks_to_see(task: &str) -> bool {
    lexicon().seeing_verbs.begins(task) && !lexicon().conjunctions.is_in(task)
}

/// Whether a task only asks to go somewhere.
pub fn asks_to_go(task: &str) -> bool {
    let lexicon = lexicon();
    lexicon.going_verbs.begins(task) && !lexicon.conjunctions.is_in(task) && !lexicon.opens_new.is_in(task)
}

/// Whether a task begins by asking for a change of records, and not just of what the page shows.
pub fn asks_for_change(task: &str) -> bool {
    let verb = words(task).into_iter().find(|word| !lexicon().courtesies.has(word));
    verb.is_some_and(|verb| lexicon().change_verbs.has(&verb)) && !lexicon().view_settings.is_in(task)
}

/// Whether a text of a page seems to tell how something went.
pub fn announces(page: &Snapshot, node: usize) -> bool {
    let (own, lexicon) = (&page.nodes[node], lexicon());
    let tells = || {
        (lexicon.successes.is_in(&own.name) || lexicon.outcomes.is_in(&own.name))
            && !lexicon.reservations.is_in(&own.name)
    };
    !role::is_control(&own.role) && own.name.len() <= 200 && (page.is_live(node) || own.name.contains(' ') && tells())
}

/// Whether a word is on the lexicon's lists of everyday words, and so says nothing about anyone.
pub fn is_general(word: &str) -> bool {
    let (lexicon, secret_words) = (lexicon(), secret_words());
    let lists = [
        &lexicon.write_verbs,
        &lexicon.vague,
        &lexicon.record_nouns,
        &lexicon.question_words,
        &secret_words.user_labels,
    ];
    is_stop_word(word)
        || has_synonyms(word)
        || lists.iter().any(|list| list.has(word))
        || secret_words.sign_in.iter().any(|phrase| phrase.split(' ').any(|own| own == word))
}
