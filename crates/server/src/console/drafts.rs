//! What was typed into a preview's form, where that must not stand in its address.
//!
//! A preview has an address, so that Back and a link lead to it. Browsers and proxies keep addresses, so a text that may be a
//! secret, or is long, stays in the server's memory under a random name, and is never stored.

use std::collections::VecDeque;
use std::sync::Mutex;

use trodden_page::redact;

use super::Pairs;
use super::parts::address;
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::sessions::{lock, random_name};

pub const FIELD: &str = "draft";
/// The longest address that proxies commonly take.
const MAX_ADDRESS_BYTES: usize = 8000;
const MAX_DRAFTS: usize = 100;

/// Oldest first, each under its name and that of whoever typed it.
#[derive(Default)]
pub struct Drafts(Mutex<VecDeque<(String, Pairs)>>);

fn name_for(caller: &Caller, draft: &str) -> String {
    format!("{draft} {:?} {}", caller.token_id(), caller.memory.tenant_name())
}

impl Drafts {
    /// `named` says which page it is, and `typed` is the form's text. With `is_secret`, that is known to hold one.
    pub fn address(
        &self,
        caller: &Caller,
        (path, named): (&str, &[(&str, &str)]),
        typed: Pairs,
        is_secret: bool,
    ) -> String {
        let may_be_secret = |text: &str| {
            caller.memory.secrets().mask(text) != text
                || redact::speaks_of_a_secret(text)
                || redact::password_like_words(text).next().is_some()
        };
        let all: Vec<(&str, &str)> =
            named.iter().copied().chain(typed.iter().map(|(name, text)| (name.as_str(), text.as_str()))).collect();
        let open = address(path, &all);
        if !is_secret && open.len() <= MAX_ADDRESS_BYTES && !typed.iter().any(|(_, text)| may_be_secret(text)) {
            return open;
        }
        let (draft, mut drafts) = (random_name(), lock(&self.0));
        drafts.push_back((name_for(caller, &draft), typed));
        if drafts.len() > MAX_DRAFTS {
            drafts.pop_front();
        }
        address(path, &[named, &[(FIELD, &draft)]].concat())
    }

    /// An address's fields with those of the draft that it names.
    pub fn opened(&self, caller: &Caller, mut query: Pairs) -> Result<Pairs> {
        let Some(name) = query.iter().find(|(own, _)| own == FIELD).map(|(_, draft)| name_for(caller, draft)) else {
            return Ok(query);
        };
        let gone = || {
            Fault::new(Kind::NotFound, "this preview is no longer kept, since it may hold a secret", "type it again")
        };
        query.extend(lock(&self.0).iter().find(|(own, _)| *own == name).ok_or_else(gone)?.1.clone());
        Ok(query)
    }
}
