//! Requests hold what no page shows: tokens, hashed passwords, other records. Only their outline is kept.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{fields, placeholder, placeholder_name};
use crate::page::{Snapshot, address};
use crate::run::{FEW_REPLY_FIELDS, Fields, Request, Run, is_error};
use crate::text::find_whole;

/// How many fields of a reply are kept, and how long a value of one may be.
const REPLY_FIELDS: usize = 150;
const REPLY_VALUE: usize = 120;

/// A longer word in a reply to a write is no verdict, as `ok` and `created` are.
const VERDICT: usize = 12;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"token\.[0-9]+|[A-Za-z0-9_+~-]{10,}={0,2}").expect("a fixed pattern"));

/// Puts a number in place of each token. Equal tokens get equal numbers, so a record's key can still be followed
/// from a reply into a request. They are counted anew each time, so masking twice gives what masking once does.
struct Tokens {
    /// The task, and what the run typed and its pages showed, in lower case. A word that stands there is no hidden token.
    public: String,
    /// The addresses that the run asked for.
    addresses: String,
    /// What its requests carried before any reply had it.
    sent: HashSet<String>,
    /// The last name and the value of each field of its replies so far.
    served: HashSet<(String, String)>,
    known: Vec<String>,
}

fn last_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Tokens {
    fn number(&mut self, token: &str) -> String {
        let at = self.known.iter().position(|known| known == token).unwrap_or_else(|| {
            self.known.push(token.to_owned());
            self.known.len() - 1
        });
        format!("token.{}", at + 1)
    }

    fn is_public(&self, text: &str) -> bool {
        self.public.contains(&text.to_lowercase())
    }

    fn mask(&mut self, text: &mut String) {
        let masked = WORD.replace_all(text, |found: &regex::Captures| match &found[0] {
            word if is_mask(word) || looks_random(word) && !self.is_public(word) => self.number(word),
            word => word.to_owned(),
        });
        *text = masked.into_owned();
    }

    fn mask_field(&mut self, name: &str, value: &mut String, is_hidden: bool) {
        if matches!(value.as_str(), "" | "true" | "false" | "…") || placeholder_name(value).is_some() {
            return;
        }
        let is_named = fields::by_label(last_name(name)).is_some();
        match (is_hidden || is_named) && !self.is_public(value) {
            true => *value = self.number(value),
            false => self.mask(value),
        }
    }

    fn is_key(&self, value: &str) -> bool {
        !find_whole(&self.addresses, value).is_empty()
    }

    fn note_served(&mut self, fields: &Fields) {
        self.served.extend(fields.iter().map(|(name, value)| (last_name(name).to_owned(), value.clone())));
    }

    /// A page may send back what a reply gave it.
    fn mask_request(&mut self, fields: &mut Fields) {
        for (name, value) in fields {
            let is_echo = self.served.contains(&(last_name(name).to_owned(), value.clone())) && !self.is_key(value);
            self.mask_field(name, value, is_echo || self.known.contains(value));
            self.sent.insert(value.clone());
        }
    }

    /// Of what no page showed, only a key that the run asked for stays, and what the app said to a write.
    fn mask_reply(&mut self, fields: &mut Fields, is_answer: bool) {
        for (name, value) in fields {
            let is_said = value.contains(' ') || value.len() <= VERDICT && !value.contains(char::is_numeric);
            let is_hidden =
                !(is_answer && is_said || is_error(name) || self.sent.contains(value) || self.is_key(value));
            self.mask_field(name, value, is_hidden);
        }
    }
}

fn is_mask(value: &str) -> bool {
    placeholder_name(value).is_some()
        || value.strip_prefix("token.").is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether a word changes between letters and digits, or between cases, more often than names do.
pub fn looks_random(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = |part: &str| part.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let changes: usize = word.split(['-', '_', '+']).map(changes).sum();
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    has_digit && (changes >= 3 || word.len() >= 24 && changes >= 1) || changes * 5 >= word.len() * 2 && word.len() >= 16
}

/// Keeps the objects of a reply that hold one of the run's values, and of a write's reply the first item of each list too.
fn outline(request: &mut Request, is_own: impl Fn(&str) -> bool) {
    let is_safe = request.is_safe();
    let Some(reply) = request.reply.as_mut().filter(|reply| reply.fields.is_some()) else { return };
    let named: Vec<String> = reply.beside(&is_own).into_iter().map(|(name, _)| name.clone()).collect();
    let is_first = |name: &str| name.split('.').all(|key| key.parse::<usize>().is_err() || key == "0");
    for fields in reply.fields.iter_mut() {
        fields.retain(|(name, _)| named.contains(name) || !is_safe && is_first(name));
        fields.truncate(REPLY_FIELDS);
        let is_long = |value: &String| value.len() > REPLY_VALUE && !is_own(value);
        fields.iter_mut().filter(|(_, value)| is_long(value)).for_each(|(_, value)| *value = "…".to_owned());
    }
}

/// It follows the masking of what was typed. `pages` are the run's, with each step's element.
pub fn mask(run: &mut Run, pages: &[(Snapshot, Option<usize>)]) {
    if run.requests.is_empty() && run.steps.iter().all(|step| step.requests.is_none()) {
        return;
    }
    let typed: Vec<String> = run.steps.iter().filter_map(|step| step.value.clone()).collect();
    let shown = run.pages().flatten().flat_map(|page| [page.url.as_str(), &page.tree]);
    let codes =
        run.steps.iter().flat_map(|step| &step.codes).map(|own| own.code.as_str()).filter(|code| !looks_random(code));
    let public = shown
        .chain(codes)
        .chain(typed.iter().map(String::as_str))
        .chain([run.task.as_str()])
        .collect::<Vec<_>>()
        .join("\n");
    let all = run.requests.iter().chain(run.steps.iter().flat_map(|step| step.requests.iter().flatten()));
    let addresses = all.map(|request| address::decode(&request.url)).collect::<Vec<_>>().join("\n");
    let mut tokens = Tokens {
        public: public.to_lowercase(),
        addresses,
        sent: HashSet::new(),
        served: HashSet::new(),
        known: Vec::new(),
    };
    let task = run.task.clone();
    let is_own = |value: &str| {
        let holds_quoted = || crate::text::quoted_values(&task).iter().any(|own| !find_whole(value, own).is_empty());
        value.len() > 1
            && value.contains(char::is_alphabetic)
            && (!find_whole(&task, value).is_empty() || holds_quoted())
    };
    let mut mask_request = |request: &mut Request, secret: Option<&str>| {
        let replied = request.reply.as_ref().and_then(|reply| reply.fields.clone()).unwrap_or_default();
        // A write of a whole record carries what the app had before.
        if request.fields.len() > FEW_REPLY_FIELDS {
            tokens.note_served(&replied);
        }
        outline(request, is_own);
        // A page may hash or split a secret before it sends it, so only what was typed in the open stays.
        if let Some(name) = secret.filter(|_| !request.is_safe()) {
            let hidden = request
                .fields
                .iter_mut()
                .filter(|(_, value)| !value.is_empty() && !typed.contains(value) && !is_own(value));
            hidden.for_each(|(_, value)| *value = placeholder(name));
        }
        tokens.mask(&mut request.url);
        tokens.mask_request(&mut request.fields);
        tokens.note_served(&replied);
        let is_write = !request.is_safe() && !request.unprompted && secret.is_none();
        if let Some(reply) = &mut request.reply {
            tokens.mask(&mut reply.location);
            for fields in reply.fields.iter_mut() {
                let names_record =
                    |(_, value): &(String, String)| is_own(value) && !find_whole(&task, value).is_empty();
                let is_answer = is_write && fields.len() <= FEW_REPLY_FIELDS && !fields.iter().any(names_record);
                tokens.mask_reply(fields, is_answer);
            }
        }
    };
    run.requests.iter_mut().for_each(|request| mask_request(request, None));
    // The last secret that was typed, with the ref of its field, while that field is on the page.
    let mut typed_secret: Option<(String, String)> = None;
    for (step, (page, _)) in run.steps.iter_mut().zip(pages) {
        typed_secret.take_if(|(_, field)| {
            page.is_tree
                && !page.by_reference(field).is_some_and(|node| {
                    crate::page::role::is_field(&page.nodes[node].role) && !page.nodes[node].value.is_empty()
                })
        });
        if let Some(name) = step.value.as_deref().and_then(placeholder_name) {
            typed_secret = Some((name.to_owned(), step.reference.clone().unwrap_or_default()));
        }
        let secret = typed_secret.as_ref().map(|(name, _)| name.as_str());
        step.requests.iter_mut().flatten().for_each(|request| mask_request(request, secret));
    }
    run.steps.iter_mut().flat_map(|step| &mut step.codes).for_each(|code| tokens.mask(&mut code.code));
}
