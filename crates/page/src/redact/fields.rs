//! Which fields take a secret.

use super::words::{names_a_sign_in, secret_words};
use crate::page::{Snapshot, role};
use crate::text::words;

pub const PASSWORD: &str = "PASSWORD";
pub const ONE_TIME_CODE: &str = "ONE_TIME_CODE";
pub const NEW_PASSWORD: &str = "NEW_PASSWORD";

/// A sign-in form is small: this many nodes at most.
const SIGN_IN_FORM_NODES: usize = 40;

/// The secret that a label asks for.
pub fn by_label(label: &str) -> Option<&'static str> {
    let spaced = split_camel_case(label);
    let known = secret_words();
    let (name, phrases) = known.labels.iter().find(|(_, phrases)| phrases.is_in(&spaced))?;
    let is_of_label = |word: &str| phrases.iter().flat_map(|phrase| phrase.split(' ')).any(|own| own == word);
    let is_about = words(&spaced).windows(2).any(|pair| known.about_after.has(&pair[1]) && is_of_label(&pair[0]));
    match name.as_str() {
        _ if is_about || known.about_before.begins(&spaced) => None,
        PASSWORD if known.hints.is_in(&spaced) => Some("PASSWORD_HINT"),
        PASSWORD if known.new_password.is_in(&spaced) => Some(NEW_PASSWORD),
        name => Some(name),
    }
}

fn split_camel_case(label: &str) -> String {
    let mut spaced = String::with_capacity(label.len());
    let mut previous = ' ';
    for character in label.chars() {
        if previous.is_lowercase() && (character.is_uppercase() || character.is_ascii_digit()) {
            spaced.push(' ');
        }
        spaced.push(character);
        previous = character;
    }
    spaced
}

/// The name of the secret that a field takes, if it takes one.
pub fn secret_field_name(page: &Snapshot, node: usize) -> Option<&'static str> {
    let field = &page.nodes[node];
    let name = page.name(node);
    let label = if name.is_empty() { page.caption(node) } else { name.into_owned() };
    let by_markup = || {
        let details = field.details.as_ref()?;
        let named =
            ["autocomplete", "name", "id", "aria-label"].iter().find_map(|key| by_label(details.attribute(key)));
        named.or(details.attribute("type").eq_ignore_ascii_case("password").then_some(PASSWORD))
    };
    by_label(&label).or_else(|| by_label(&field.placeholder)).or_else(by_markup).or_else(|| {
        (field.state.is_password
            || is_masked(&field.value)
            || is_second_of_sign_in(page, node) && !names_a_user(&label))
        .then_some(PASSWORD)
    })
}

/// Whether a value is the row of dots that a browser shows for a password.
pub fn is_masked(value: &str) -> bool {
    !value.is_empty() && value.chars().all(|character| "•●*".contains(character))
}

/// Whether a label asks who is signing in, or where.
pub fn names_a_user(label: &str) -> bool {
    secret_words().user_labels.is_in(label)
}

/// Trees show a password box as any other text box, so the second box of a sign-in form is taken for one.
fn is_second_of_sign_in(page: &Snapshot, node: usize) -> bool {
    let signs_in = |index: usize| page.nodes[index].role == "button" && names_a_sign_in(&page.name(index));
    let small =
        page.ancestors(node).map(|outer| page.subtree(outer)).take_while(|form| form.len() <= SIGN_IN_FORM_NODES);
    let flat = node.saturating_sub(6)..page.nodes.len().min(node + 8);
    page.is_tree
        && page.nodes[node].role == "textbox"
        && small.chain([flat]).find(|form| (node..form.end).any(signs_in)).is_some_and(|form| {
            let fields: Vec<usize> = form
                .take_while(|&index| index <= node || !signs_in(index))
                .filter(|&index| role::is_field(&page.nodes[index].role))
                .collect();
            fields.len() >= 2 && fields.last() == Some(&node)
        })
}
