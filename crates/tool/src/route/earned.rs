//! The calls on which a tool's page and its program have agreed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use trodden_page::text::identifier;

use super::looks::{looks_in, name_of};
use super::mould::{Mould, difference};
use super::traits::Traits;
use super::{Route, obstacle};
use crate::gate::{self, Ruling};
use crate::program::{Program, Read};
use crate::scope::Scope;
use crate::traffic::{Exchange, Request};

/// On how many different records they must have agreed.
const RECORDS: usize = 3;
/// An app whose replies have ever new traits, or whose page asks this much, gains nothing by the request route.
const MAX_TRAITS: usize = 4000;
const MAX_LOOKS: usize = 12;

/// It holds hashes, names and the least and the greatest of each number, and no text of any record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Earned {
    /// What it is about: the program's write and result, and the rest of its work.
    of: (String, String),
    /// Why this tool goes by the page for good.
    disagreement: Option<String>,
    mould: Option<Mould>,
    records: BTreeSet<String>,
    /// How often a question's page has not shown its answer.
    unshown: usize,
    looks: Vec<Read>,
    /// The traits that some call has had, and those that all have had.
    seen: BTreeSet<String>,
    always: BTreeSet<String>,
    ranges: BTreeMap<String, (f64, f64)>,
    /// Whether a person has seen its request in a rehearsal, and so may choose that route for any call.
    pub is_seen: bool,
}

fn hash((of, how): &(String, String)) -> String {
    identifier('t', &[of, how]).split_off("t-".len())
}

fn hash_of(part: &impl Serialize) -> String {
    identifier('p', &[&serde_json::json!(part).to_string()])
}

impl Earned {
    /// What still holds of it for a program, which may have changed since.
    #[must_use]
    pub fn for_program(&self, program: &Program) -> Self {
        let of = (
            hash_of(&(&program.writes, &program.result)),
            hash_of(&(&program.start, &program.reads, &program.steps, &program.proofs)),
        );
        match (self.of.0 == of.0, self.of.1 == of.1) {
            (true, true) => self.clone(),
            (is_same_write, _) => {
                Self { of, disagreement: self.disagreement.clone().filter(|_| is_same_write), ..Self::default() }
            }
        }
    }

    /// The way that a usual call goes, and why.
    pub fn route(&self, program: &Program) -> (Route, String) {
        let count = self.records.len();
        match obstacle(program).map(str::to_owned).or(self.disagreement.clone()) {
            _ if program.steps.is_empty() => (Route::Request, "its reads give the answer".to_owned()),
            _ if program.result.shown.is_some() => self.route_of_question(),
            Some(reason) => (Route::Page, reason),
            None if count < RECORDS => {
                (Route::Page, format!("page and program have agreed on {count} of {RECORDS} records"))
            }
            None => (Route::Request, "page and program have agreed; a call unlike those goes by the page".to_owned()),
        }
    }

    /// The example was the first record on which its reads and its page have agreed.
    fn route_of_question(&self) -> (Route, String) {
        let (route, reason) = match &self.disagreement {
            Some(reason) => (Route::Page, reason.as_str()),
            None if !self.records.is_empty() => (Route::Request, "its reads have agreed with the page on two records"),
            None if self.unshown >= RECORDS => (Route::Request, "its page shows no answer but the example's"),
            None => (Route::Page, "its reads have yet to agree with the page on a second record"),
        };
        (route, reason.to_owned())
    }

    pub fn has_disagreed(&self) -> bool {
        self.disagreement.is_some()
    }

    /// Notes whether a question's page has shown the answer that its reads gave. Nothing if it has shown none.
    pub fn compare_answer(&mut self, scope: &Scope, is_same: Option<bool>) {
        let is_example = scope.arguments.iter().all(|(name, own)| *own == scope.program.parameters[name].example);
        match is_same {
            Some(false) => self.disagree("its page has shown another answer than its reads gave"),
            Some(true) if !is_example && self.records.is_empty() => _ = self.records.insert(hash_of(&scope.arguments)),
            Some(true) => {}
            None => self.unshown = RECORDS.min(self.unshown + 1),
        }
    }

    /// Whether a write by the page can add to it.
    pub fn is_open(&self, program: &Program) -> bool {
        obstacle(program).is_none() && self.disagreement.is_none()
    }

    /// The reads whose replies [`Earned::doubt`] needs, by their names.
    pub fn looks(&self) -> impl Iterator<Item = (String, &Read)> {
        self.looks.iter().map(|look| (name_of(look), look))
    }

    /// What in a call is unlike all that they have agreed on.
    pub fn doubt(&self, scope: &Scope, replies: &[(String, &Exchange)]) -> Option<String> {
        let Traits { marks, sizes, .. } = Traits::of(scope, replies);
        let is_within = |name: &String, size: &f64| {
            self.ranges.get(name).is_some_and(|(least, most)| (least..=most).contains(&size))
        };
        let new = marks.iter().find(|mark| !self.seen.contains(&hash(mark))).map(|(of, _)| of);
        let beyond = sizes.iter().find(|(name, size)| !is_within(name, size)).map(|(name, _)| name);
        let lacks = !self.always.is_subset(&marks.iter().map(hash).collect());
        new.or(beyond)
            .cloned()
            .or(lacks.then(|| "the record".to_owned()))
            .map(|part| format!("{part} is of a new kind"))
    }

    /// The call's write, once it has passed the gate.
    pub fn request(&self, scope: &Scope) -> Result<Request, String> {
        let request = self.mould.clone().unwrap_or_else(|| Mould::guessed(scope)).request(scope)?;
        let names: Vec<String> = scope.program.writes.keys().cloned().collect();
        match gate::rule(scope, &names, &request).map_err(|stop| stop.reason)? {
            Ruling::Write(_) => Ok(request),
            Ruling::Hold(mismatches) if !mismatches.is_empty() => Err(mismatches[0].to_string()),
            _ => Err("the gate doesn't know it".to_owned()),
        }
    }

    /// Compares a proven write of the page with the one that the program would have sent. `traffic` is the page's before that,
    /// and `served` the program's own replies about the record.
    pub fn compare(&mut self, scope: &Scope, sent: &Request, traffic: &[&Exchange], served: &[(String, &Exchange)]) {
        if self.records.is_empty() {
            match Mould::of(scope, sent) {
                Ok(mould) => self.mould = Some(mould),
                Err(reason) => return self.disagree(&reason),
            }
        }
        let Some(Ok(built)) = self.mould.as_ref().map(|mould| mould.request(scope)) else { return };
        if let Some(part) = difference(scope, &built, sent) {
            return self.disagree(&format!("the page sent {part} otherwise than the program would"));
        }
        let looks = looks_in(scope, traffic);
        let replies: Vec<_> =
            looks.iter().map(|(look, reply)| (name_of(look), *reply)).chain(served.iter().cloned()).collect();
        self.widen(Traits::of(scope, &replies));
        // A page that has stayed loaded needn't ask again.
        let is_asked = |look: &Read| {
            scope.request(look).is_ok_and(|own| traffic.iter().any(|other| other.request.segments() == own.segments()))
        };
        self.looks.retain(|old| !is_asked(old));
        self.looks.extend(looks.into_iter().map(|(look, _)| look));
        if self.records.len() < RECORDS {
            let naming: Vec<_> = scope.arguments.iter().filter(|(name, _)| scope.program.names_record(name)).collect();
            self.records.insert(if naming.is_empty() { hash_of(&scope.arguments) } else { hash_of(&naming) });
        }
        if self.seen.len() > MAX_TRAITS || self.looks.len() > MAX_LOOKS {
            self.disagree("its pages differ too much from record to record");
        }
    }

    fn widen(&mut self, Traits { marks, sizes, .. }: Traits) {
        let marks: BTreeSet<String> = marks.iter().map(hash).collect();
        self.always = if self.records.is_empty() { marks.clone() } else { &self.always & &marks };
        self.seen.extend(marks);
        for (name, size) in sizes {
            let (least, most) = self.ranges.entry(name).or_insert((size, size));
            (*least, *most) = (least.min(size), most.max(size));
        }
    }

    /// From now on the tool goes by the page.
    pub fn disagree(&mut self, reason: &str) {
        self.begin_anew();
        self.disagreement.get_or_insert_with(|| reason.to_owned());
    }

    /// The page must agree again.
    pub fn begin_anew(&mut self) {
        let Self { of, disagreement, mould, is_seen, .. } = std::mem::take(self);
        *self = Self { of, disagreement, mould, is_seen, ..Self::default() };
    }
}
