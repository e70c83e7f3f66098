//! The English of web interfaces in general. Nothing here names a product.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::text::{for_each_word, hash, name_key, stem, words};

/// Whether a space-separated list holds a word.
pub fn among(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word.as_bytes())
}

/// Whether a text holds one of the `|`-separated phrases as whole words.
pub fn says(text: &str, phrases: &str) -> bool {
    let mut padded = String::with_capacity(text.len() + 2);
    for_each_word(text, |word| padded.extend([" ", word]));
    padded.push(' ');
    let bytes = padded.as_bytes();
    let starts = || (1..bytes.len()).filter(|&at| bytes[at - 1] == b' ');
    let stands_at =
        |phrase: &[u8], at: usize| bytes.get(at + phrase.len()) == Some(&b' ') && bytes[at..].starts_with(phrase);
    phrases.as_bytes().split(|&byte| byte == b'|').any(|phrase| starts().any(|at| stands_at(phrase, at)))
}

#[rustfmt::skip]
pub fn is_stop_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "an" | "the" | "of" | "to" | "in" | "on" | "at" | "for" | "from" | "by" | "with" | "as" | "into" | "and"
            | "or" | "is" | "are" | "was" | "were" | "be" | "been" | "it" | "its" | "this" | "that" | "these" | "those"
            | "i" | "me" | "my" | "we" | "our" | "us" | "you" | "your" | "s" | "do" | "does" | "did" | "has" | "have"
            | "had" | "please" | "then" | "there" | "their" | "them" | "can" | "could" | "would" | "will" | "whose"
    )
}

const WRITE_VERBS: &str = "save submit send delete remove create post publish update confirm place pay buy purchase \
    order cancel archive approve reject assign invite subscribe unsubscribe follow unfollow star unstar fork merge \
    commit upvote downvote vote like revoke suspend disable enable reset finish rename refund pause resume stop start \
    restart reopen comment reply set upload import transfer move block ban lock unlock accept decline schedule book \
    add apply ok yes install uninstall deactivate activate restore erase discard mark ship hold retract close";

/// Verbs that mostly lead to a form when they name a link.
const FORM_OPENERS: &str = "create add submit order start set import invite book schedule upload comment reply post \
    purchase ship apply fork transfer update install";

/// Whether a control's name says that it changes records.
pub fn names_a_write(name: &str, is_link: bool) -> bool {
    let words = words(name);
    let Some(verb) = words.first() else { return false };
    if names_a_search(name) || names_a_dismissal(name) {
        return false;
    }
    let adds_to = verb == "add" && words.get(1).is_some_and(|word| word == "to");
    let names_a_list = words.len() == 2 && words[1].ends_with('s') && !among("delete remove save cancel reset", verb);
    among(WRITE_VERBS, verb) && (!is_link || adds_to || !among(FORM_OPENERS, verb) && !names_a_list)
}

pub fn names_a_search(name: &str) -> bool {
    says(name, "search|filter|filters|find|look up|lookup|query|refresh|sort|preview")
        && !says(name, "save|delete|remove|create|replace")
        || words(name).first().is_some_and(|verb| among("show view open", verb))
}

/// Whether a control only puts away what is on show.
pub fn names_a_dismissal(name: &str) -> bool {
    matches!(name_key(name).as_str(), "close" | "dismiss" | "back" | "not now" | "no thanks" | "later" | "×" | "x")
}

pub fn names_a_sign_in(name: &str) -> bool {
    words(name).len() <= 4
        && says(
            name,
            "log in|login|log on|logon|sign in|signin|sign on|authenticate|anmelden|connexion|se connecter|iniciar sesión|entrar|accedi|inloggen|войти",
        )
}

/// Whether a name says what is done but not to what.
pub fn is_vague(name: &str) -> bool {
    const VAGUE: &str = "save submit ok go yes no next previous continue back edit view open select more details \
        add new create change changes apply confirm done finish close cancel delete remove update show search index \
        list all entry and send page";
    words(name).iter().all(|word| among(VAGUE, word))
}

/// Whether a word is a common name for a kind of record. Other words near a value are often part of the value.
pub fn is_record_noun(word: &str) -> bool {
    const NOUNS: &str = "ticket issue bug case incident task request order invoice shipment payment refund quote \
        customer client user member contact lead account employee person author team group role company vendor \
        project repository repo branch commit milestone label tag component product category item review rating \
        forum post comment article page document file folder report message note thread topic channel board \
        address location city country store site device server key token template theme rule event course job \
        title name status priority keyword color colour size quantity price amount date email brand model";
    among(NOUNS, word)
}

/// Whether a task asks for a record by its place in a list, with a word such as "latest" or "second".
pub fn asks_by_rank(task: &str) -> bool {
    says(
        task,
        "first|second|third|last|latest|newest|oldest|earliest|recent|recently|top|highest|lowest|cheapest|most|least|best",
    )
}

/// Whether a task asks for information and not for a change.
pub fn is_question(task: &str) -> bool {
    const OPENERS: &str = "who whom whose what which when where how why is are was were does did has should tell list";
    let first = words(task).into_iter().next().unwrap_or_default();
    among(OPENERS, &first) || task.trim_end().ends_with('?') && !among("can could would will please", &first)
}

/// Whether a task begins by asking to be shown something.
pub fn asks_to_see(task: &str) -> bool {
    words(task)
        .first()
        .is_some_and(|verb| among("show find search look compare count measure display view browse get", verb))
        && !says(task, "and|then")
        || says(&task[..task.floor_char_boundary(14)], "check if|check whether")
}

/// Whether a task begins by asking for a change of records, and not just of what the page shows.
pub fn asks_for_change(task: &str) -> bool {
    const VERBS: &str = "create add file raise register set change update edit modify rename delete remove erase close \
        resolve reopen assign reassign comment reply post send submit approve reject cancel refund enable disable mark";
    let verb = words(task).into_iter().find(|word| !among("please kindly now can could would will you", word));
    verb.is_some_and(|verb| among(VERBS, &verb))
        && !says(task, "filter|filters|sort|sorting|view|search|tab|theme|mode|language|menu|dialog|banner|per page")
}

/// Words that interfaces and their users swap for each other.
const SYNONYMS: [&str; 29] = [
    "create new add file log raise register",
    "set change update edit modify make adjust switch",
    "delete remove erase drop",
    "close resolve",
    "assign assignee give owner own reassign responsible",
    "comment note reply remark",
    "ticket issue bug case incident",
    "title summary subject headline",
    "description describe body detail",
    "priority severity urgency importance",
    "search find lookup look",
    "show view display see browse",
    "save submit",
    "name call",
    "project repository repo component",
    "customer client",
    "user member",
    "buy purchase",
    "cart basket bag",
    "latest newest recent",
    "price cost",
    "email mail",
    "setting preference",
    "enable activate",
    "disable deactivate",
    "login signin logon",
    "help support",
    "folder directory",
    "interval every frequency",
];

/// A word's meaning as a number: equal for its inflections and its synonyms.
pub fn concept(word: &str) -> u64 {
    static GROUPS: LazyLock<HashMap<u64, u64>> = LazyLock::new(|| {
        SYNONYMS.iter().flat_map(|group| group.split(' ').map(move |word| (hash(stem(word)), hash(*group)))).collect()
    });
    // "Note" has the stem of "not".
    let stem = hash(if word == "not" { "never" } else { stem(word) });
    GROUPS.get(&stem).copied().unwrap_or(stem)
}

/// Whether a word is on one of these lists, and so says nothing about anyone.
pub fn is_general(word: &str) -> bool {
    let is_synonym = || SYNONYMS.iter().any(|group| group.split(' ').any(|known| stem(known) == stem(word)));
    is_stop_word(word)
        || among(WRITE_VERBS, word)
        || is_vague(word)
        || is_record_noun(word)
        || is_synonym()
        || among("log sign username who what which", word)
}

/// A concept as a word, which unlike its number may be stored.
pub fn concept_name(word: &str) -> &str {
    static NAMES: LazyLock<HashMap<u64, &str>> =
        LazyLock::new(|| SYNONYMS.iter().filter_map(|group| Some((hash(*group), group.split(' ').next()?))).collect());
    NAMES.get(&concept(word)).copied().unwrap_or_else(|| stem(word))
}

/// The concepts of the words that carry meaning, each once.
pub fn concepts(text: &str) -> Vec<u64> {
    let mut found: Vec<u64> = Vec::new();
    for_each_word(text, |word| {
        if !is_stop_word(word)
            && let concept = concept(word)
            && !found.contains(&concept)
        {
            found.push(concept);
        }
    });
    found
}
