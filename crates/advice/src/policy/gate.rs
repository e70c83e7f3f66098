//! Whether a request may leave, by what the app's runs have sent.

use trodden_page::address::{self, Address};
use trodden_page::run::{Code, Request, SOCKET};
use trodden_page::text::{quote, shorten};

use crate::memory::AppMemory;
use crate::memory::signature::{Carriage, Part, RequestKind, Signature, Subject, carriage, codes_for, is_key, places};

/// What the step under way may send, besides reads and the app's known harmless requests.
#[derive(Clone, Debug, Default)]
pub enum Permit {
    #[default]
    Nothing,
    /// What prepares its workflow's write.
    Preparations(Vec<RequestKind>),
    SignIn,
    /// A search, which some apps post.
    Search,

    /// Anything, as a write. No run has shown what the step sends.
    Unknown,
    /// The taught writes, each once.
    Write(Box<Expected>),
}

/// A write as the task wants it.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub signatures: Vec<Signature>,
    pub preparations: Vec<RequestKind>,
    pub entered: Vec<Entered>,
    /// The record's names, and what else stands for it on the page.
    pub names: Vec<String>,
    pub keys: Vec<String>,
    pub codes: Vec<Code>,
    /// What only the gate can vouch for, since it has taken the place of a taught control under another name.
    pub guesses: Vec<Guess>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// The request must say nothing that the examples' didn't.
    Button,
    /// What was entered must be nowhere but in its taught place.
    Field(Subject),
}

#[derive(Clone, Debug)]
pub struct Entered {
    pub subject: Subject,
    pub value: String,
    /// Whether the record has it already, so that a request may leave it out.
    pub is_stored: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Harmless,
    /// With the signature that it matches, if the step has any. It must be in the journal before it leaves.
    Write(Option<Signature>),
    Refuse(String),
}

#[derive(Default)]
pub struct Gate {
    harmless: Vec<RequestKind>,
    writes: Vec<RequestKind>,
    permit: Permit,
    /// The signatures that the step has used up.
    sent: Vec<usize>,
    /// The address of the page that the step is taken on.
    page: String,
    /// The task's values.
    pub values: Vec<String>,
}

impl Gate {
    pub fn of(memory: &AppMemory) -> Self {
        let mut gate = Self::default();
        for workflow in memory.workflows.values() {
            workflow
                .harmless
                .iter()
                .for_each(|kind| gate.harmless.extend((!gate.harmless.contains(kind)).then(|| kind.clone())));
            // A page that is simply fetched was only a guess at a write.
            let is_sure = |own: &&Signature| {
                own.kind.method != "GET" || own.reply.as_ref().is_some_and(|reply| !reply.location.is_empty())
            };
            gate.writes.extend(workflow.signatures.iter().filter(is_sure).map(|signature| signature.kind.clone()));
        }
        gate
    }

    /// Begins a step on the page at an address.
    pub fn permit(&mut self, permit: Permit, page: &str) {
        (self.permit, self.sent, self.page) = (permit, Vec::new(), page.to_owned());
    }

    /// `earlier` are the requests before it, whose replies may have given the codes that it sends.
    pub fn rule(&mut self, request: &Request, earlier: &[&Request]) -> Ruling {
        let mismatch = match self.taught(request, earlier) {
            Some(Ok(at)) if let Permit::Write(expected) = &self.permit => {
                self.sent.push(at);
                return Ruling::Write(Some(expected.signatures[at].clone()));
            }
            Some(Err(mismatch)) => Some(mismatch),
            _ => None,
        };
        let is_known_write = self.writes.iter().any(|kind| self.is_of_kind(request, kind));
        let prepares = |kinds: &[RequestKind]| kinds.iter().any(|kind| kind.has_address(request, &[]));
        match &self.permit {
            _ if self.is_harmless(request, is_known_write || mismatch.is_some()) => Ruling::Harmless,
            _ if let Some(mismatch) = mismatch => Ruling::Refuse(mismatch),
            Permit::Preparations(kinds) if prepares(kinds) => Ruling::Harmless,
            Permit::Write(expected) if prepares(&expected.preparations) => Ruling::Harmless,
            Permit::SignIn if !is_known_write || request.navigates => Ruling::Harmless,
            Permit::Search if !is_known_write && !request.declares_a_change() => Ruling::Harmless,
            Permit::Unknown => Ruling::Write(None),
            _ if is_known_write => {
                Ruling::Refuse(format!("{} is a write that this step never made", request.in_words()))
            }
            _ => Ruling::Refuse(format!("no run has shown {}", request.in_words())),
        }
    }

    fn carries_value(&self, request: &Request) -> bool {
        places(request).iter().any(|(_, sent)| self.values.iter().any(|value| carriage(sent, value).is_some()))
    }

    /// One address may serve many purposes, which only its constants tell apart. A socket's message without any is
    /// known by the task's values.
    fn is_of_kind(&self, request: &Request, kind: &RequestKind) -> bool {
        let is_shared = request.method == SOCKET
            || request.is_safe()
            || self.harmless.iter().any(|other| other.is_at_address_of(kind));
        kind.has_address(request, &[])
            && (!is_shared || kind.lacked_by(request).is_none())
            && (request.method != SOCKET || !kind.constants.is_empty() || self.carries_value(request))
    }

    fn is_harmless(&self, request: &Request, looks_like_write: bool) -> bool {
        let is_taught = |kind: &RequestKind| {
            kind.has_address(request, &[])
                && (!looks_like_write || !kind.constants.is_empty() && kind.lacked_by(request).is_none())
        };
        let is_outside = !self.page.is_empty() && address::site(&request.url) != address::site(&self.page);
        let is_idle =
            (request.method == SOCKET || is_outside) && !self.carries_value(request) && !request.declares_a_change();
        let is_by_page = request.unprompted && !request.declares_a_change();
        self.harmless.iter().any(is_taught)
            || !looks_like_write && (request.is_safe() || !request.navigates && (is_by_page || is_idle))
    }

    /// The signature that a request matches, or how it differs from the one at its address.
    fn taught(&self, request: &Request, earlier: &[&Request]) -> Option<Result<usize, String>> {
        let Permit::Write(expected) = &self.permit else { return None };
        let page = Address::parse(&self.page);
        let is_at_address = |(_, signature): &(usize, &Signature)| {
            let free: Vec<&str> = page.segments().take(signature.shared_segments).collect();
            let is_chatter = request.method == SOCKET && !self.is_of_kind(request, &signature.kind);
            signature.kind.has_address(request, &free) && !is_chatter && (!request.is_safe() || self.sent.is_empty())
        };
        let check = |(at, signature): (usize, &Signature)| {
            let difference = match signature.kind.lacked_by(request) {
                _ if self.sent.contains(&at) => Some("it has been sent once already".to_owned()),
                Some((place, word)) => Some(format!("it lacks {} = {}", &place[1..], quote(word))),
                None => (signature.parts.iter().find_map(|part| expected.difference(part, request, earlier)))
                    .or_else(|| expected.guesses.iter().find_map(|guess| expected.excess(guess, signature, request))),
            };
            difference.map_or(Ok(at), |difference| {
                Err(format!("{} is not the taught write: {difference}", request.in_words()))
            })
        };
        expected.signatures.iter().enumerate().filter(is_at_address).map(check).reduce(Result::or)
    }
}

impl Expected {
    /// What a request says beyond the taught write, and a guessed control may have caused.
    fn excess(&self, guess: &Guess, signature: &Signature, request: &Request) -> Option<String> {
        let mut sent = places(request).into_iter().filter(|(place, _)| !place.starts_with('/'));
        match guess {
            Guess::Button => {
                let sent: Vec<(String, String)> = sent.collect();
                let is_lacking = |&(place, word): &(&String, &String)| {
                    !word.is_empty() && !sent.iter().any(|(own, value)| own == place && value == word)
                };
                let lacking = signature.usual.iter().find(is_lacking);
                let added = sent.iter().find(|(place, _)| !signature.usual.contains_key(place));
                (lacking.map(|(place, word)| format!("it lacks {} = {}", &place[1..], quote(word))))
                    .or(added.map(|(place, _)| format!("no example had {}", quote(&place[1..]))))
            }
            Guess::Field(subject) => {
                let Some(part) = signature.parts.iter().find(|part| part.subject == *subject) else {
                    return Some("it doesn't show where a value goes".to_owned());
                };
                let entered = self.entered.iter().find(|entered| entered.subject == *subject)?;
                let codes = codes_for(&entered.value, &self.codes, []);
                let (place, _) = sent.find(|(place, value)| {
                    !part.places.contains(place) && (carriage(value, &entered.value).is_some() || codes.contains(value))
                })?;
                Some(format!("it has {} in {}", quote(&shorten(&entered.value, 60)), quote(&place[1..])))
            }
        }
    }

    /// How a request fails to carry a part where the example did.
    fn difference(&self, part: &Part, request: &Request, earlier: &[&Request]) -> Option<String> {
        let sent = places(request);
        let at = |place: &String| {
            sent.iter().filter(|(own, _)| own == place).map(|(_, value)| value.as_str()).collect::<Vec<_>>()
        };
        let codes = |text: &str| codes_for(text, &self.codes, earlier.iter().copied());
        if part.subject == Subject::Record {
            let keys: Vec<String> =
                self.keys.iter().cloned().chain(self.names.iter().flat_map(|name| codes(name))).collect();
            let is_own = |value: &&str| is_key(value, &keys);
            let names_it = |values: Vec<&str>| {
                values.iter().any(is_own) && (part.carriage != Carriage::Whole || values.iter().all(is_own))
            };
            return (!part.places.iter().map(at).any(names_it)).then(|| "it is about another record".to_owned());
        }
        let is_lacking = |entered: &&Entered| {
            let (value, codes) = (&entered.value, codes(&entered.value));
            let holds = |sent: &str| match part.carriage {
                Carriage::Whole => {
                    carriage(sent, value) == Some(Carriage::Whole) || codes.iter().any(|code| code == sent)
                }
                Carriage::Among => carriage(sent, value).is_some(),
                // Where the page keeps an entry's code to itself, any will do.
                Carriage::Coded => {
                    codes.is_empty() || codes.iter().any(|code| code == sent) || carriage(sent, value).is_some()
                }
            };
            let values: Vec<&str> = part.places.iter().flat_map(at).collect();
            !(values.iter().copied().any(holds) || entered.is_stored && values.is_empty() || value.is_empty())
        };
        let lacking = self.entered.iter().filter(|entered| entered.subject == part.subject).find(is_lacking)?;
        Some(format!("it doesn't carry {}", quote(&shorten(&lacking.value, 60))))
    }
}
