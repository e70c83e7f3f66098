//! The proof: the record is read again, and must show what was asked and nothing else.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::gate::Check;
use crate::program::{Program, Proof, Rows, Source};
use crate::read::{Item, Reading};
use crate::scope::{Likeness, SENT, Scope};
use crate::stop::Stop;
use crate::text::{fits_name, quote};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub field: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Why a write is believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ground {
    /// The record was read again.
    Read,
    Reply,
    Message,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// With what has changed.
    Proven(Vec<Change>),
    /// The record is as it was.
    Unchanged,
    /// It is not as asked. With its changes, if a field that was written is among them.
    Differs(String, Vec<Change>),
}

impl Proof {
    pub fn ground(&self, program: &Program) -> Ground {
        match self.read.as_ref().map(|read| &program.reads[read]) {
            None if self.traced => Ground::Read,
            Some(read) if read.is_own() => Ground::Read,
            Some(read) if read.overheard => Ground::Reply,
            _ => Ground::Message,
        }
    }

    /// Whether it looks for a new item only in lists that no write names. The item may stand there for another reason, as
    /// a ticket's author does among its recipients, so only its arrival proves anything.
    pub fn is_indirect(&self, program: &Program) -> bool {
        fn stem(field: &str) -> &str {
            field.trim_start_matches('?').split(['.', '[']).next().unwrap_or_default()
        }
        let written = program.writes.values().flat_map(|write| write.fields.iter().flatten());
        let written: Vec<&str> = written.map(|(field, _)| stem(field)).collect();
        let grown = self.shows.iter().filter(|(_, source)| matches!(source, Source::Added { .. }));
        let lists: Vec<&str> = grown.map(|(field, _)| stem(field)).collect();
        !lists.is_empty() && !lists.iter().any(|list| written.contains(list))
    }

    /// `before` is empty where nothing was read beforehand.
    pub fn judge(&self, scope: &Scope, before: &Reading, after: &Reading) -> Result<Finding, Stop> {
        match self.rows {
            Some(Rows::Gone) => Ok(self.gone(scope, before, after)),
            Some(Rows::More) => Ok(self.more(scope, before, after)),
            None => self.shown(scope, before, after),
        }
    }

    /// The address of the one row that a write has added: the first of its links that no other row has.
    pub fn new_address(&self, before: &Reading, after: &Reading) -> Option<String> {
        let known: Vec<&String> =
            before.items.iter().chain(&before.others).chain(&after.others).flat_map(|row| &row.links).collect();
        let mut new = after.items.iter().filter_map(|row| row.links.iter().find(|link| !known.contains(link)));
        new.next().filter(|_| self.rows == Some(Rows::More) && new.next().is_none()).cloned()
    }

    fn names(&self, scope: &Scope) -> String {
        let filter = self.read.iter().flat_map(|read| scope.program.reads[read].filter.values());
        filter.map(|template| scope.in_words(template)).collect::<Vec<_>>().join(", ")
    }

    fn gone(&self, scope: &Scope, before: &Reading, after: &Reading) -> Finding {
        let name = self.read.as_deref().unwrap_or_default();
        let differs = |why: &str| Finding::Differs(why.to_owned(), Vec::new());
        let keys = |item: &Item| scope.used_of(name).iter().map(|field| item.values(field)).collect::<Vec<_>>();
        let is_renamed =
            |old: &Item| !keys(old).concat().is_empty() && after.others.iter().any(|row| keys(row) == keys(old));
        if after.items.len() == before.items.len() {
            Finding::Unchanged
        } else if !after.items.is_empty() {
            differs("only some of the records are gone")
        } else if after.path != before.path || after.others.is_empty() && before.others.len() > before.items.len() {
            differs("the list can't be read any more")
        } else if before.items.iter().any(is_renamed) {
            differs("the record is still there, under another name")
        } else {
            Finding::Proven(vec![Change { field: name.to_owned(), before: Some(self.names(scope)), after: None }])
        }
    }

    fn more(&self, scope: &Scope, before: &Reading, after: &Reading) -> Finding {
        if after.items.len() <= before.items.len() {
            let has_grown = after.others.len() > before.others.len();
            let differs = || {
                Finding::Differs(format!("there is a new row, but it isn't {}", quote(&self.names(scope))), Vec::new())
            };
            return if has_grown { differs() } else { Finding::Unchanged };
        }
        let change =
            Change { field: self.read.clone().unwrap_or_default(), before: None, after: Some(self.names(scope)) };
        Finding::Proven(vec![change])
    }

    /// What the item lacks of `shows`, and the fields that those speak of.
    fn check<'a>(&self, scope: &'a Scope, before: &'a Item, after: &Item) -> Result<Check<'a>, Stop> {
        let mut check = Check::new(scope, after.fields.clone(), before, Likeness::Shown);
        let asked =
            self.shows.iter().filter(|(_, source)| source.templates().iter().all(|template| scope.can_fill(template)));
        check.all(asked)?;
        Ok(check)
    }

    fn shown(&self, scope: &Scope, before: &Reading, after: &Reading) -> Result<Finding, Stop> {
        if after.items.is_empty() || !before.items.is_empty() && before.items.len() != after.items.len() {
            return Ok(Finding::Differs("the record can't be read any more".to_owned(), Vec::new()));
        }
        let (mut changes, mut faults, mut is_unchanged, mut has_arrived) = (Vec::new(), Vec::new(), true, false);
        for (at, now) in after.items.iter().enumerate() {
            let old = before.items.get(at);
            let served = Item { options: now.options.clone(), ..old.unwrap_or(now).clone() };
            let check = self.check(scope, &served, now)?;
            faults.extend(check.mismatches.iter().map(ToString::to_string));
            let Some(old) = old else {
                is_unchanged = false;
                continue;
            };
            for field in old.fields.differing(&now.fields) {
                let is_asked = check.claimed.contains(field);
                if !is_asked && self.may_change.iter().any(|pattern| fits_name(&scope.name(pattern), field)) {
                    continue;
                }
                let (before, after) = (old.shown(field), now.shown(field));
                if !is_asked {
                    faults.push(format!("{field} has changed too, from {} to {}", quote(&before), quote(&after)));
                }
                (is_unchanged, has_arrived) = (false, has_arrived || is_asked);
                changes.push(Change { field: field.to_owned(), before: Some(before), after: Some(after) });
            }
        }
        Ok(match faults.is_empty() {
            true => Finding::Proven(changes),
            false if is_unchanged => Finding::Unchanged,
            false => Finding::Differs(faults.join("; "), if has_arrived { changes } else { Vec::new() }),
        })
    }
}

/// Whether the reads show the record as asked before anything is written. That needs a proof of every argument.
pub fn is_already_so(scope: &Scope) -> bool {
    let program = &scope.program;
    let is_written = |name: &&String| {
        let sources = program.writes.values().flat_map(|write| write.fields.iter().flatten());
        sources.flat_map(|(_, source)| source.templates()).any(|template| program.depends_on(template, name))
    };
    let finds_record = |name: &String| {
        program
            .record
            .iter()
            .any(|read| program.reads[read].templates().any(|template| program.depends_on(template, name)))
    };
    let is_shown = |name: &String| {
        program.proofs.iter().flat_map(Proof::templates).any(|template| program.depends_on(template, name))
    };
    let unseen = program.unseen();
    let is_about_the_request = program.proofs.iter().flat_map(Proof::templates).any(|template| template.uses(SENT));
    if program.proofs.is_empty()
        || is_about_the_request
        || program.copies()
        || !(scope
            .arguments
            .keys()
            .filter(|name| is_written(name) || unseen.contains(name) || program.names_record(name)))
        .all(|name| is_shown(name) || finds_record(name))
    {
        return false;
    }
    let holds_already = |proof: &Proof| {
        let reading = proof.read.as_ref().and_then(|read| scope.readings.get(read));
        let reading = reading.filter(|_| proof.rows.is_none() && proof.ground(program) == Ground::Read);
        reading.is_some_and(|now| matches!(proof.judge(scope, now, now), Ok(Finding::Proven(_))))
    };
    program.proofs.iter().all(|proof| !proof.is_indirect(program) && holds_already(proof))
}

/// Whether the app, read again, shows what becomes of a parameter.
pub fn is_read_back(program: &Program, parameter: &str) -> bool {
    let shows = |proof: &Proof| {
        let filter = proof.read.iter().flat_map(|read| program.reads[read].filter.values());
        proof.templates().chain(filter).any(|template| program.depends_on(template, parameter))
    };
    program.proofs.iter().any(|proof| proof.ground(program) == Ground::Read && shows(proof))
}
