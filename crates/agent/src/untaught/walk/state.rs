//! Where a walk stands.

use trodden_advice::task::{BoundStep, Clause};
use trodden_page::Snapshot;
use trodden_tool::untaught::{Answer, Entry};

use crate::untaught::free::state::Claim;
use crate::untaught::tab::Tab;
use crate::untaught::tab::lists::Sight;
use crate::untaught::tab::writes::Written;

/// How a clause was carried out.
#[derive(Clone)]
pub enum Ending {
    Answer(String),
    /// With what shows it.
    Written(String),
    AlreadyMet,
    Arrived,
    Downloaded,
    /// A walk that may not write has come to the write.
    Rehearsed,
    /// A model says that the whole task is done.
    Claimed(Claim),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Do,
    SignIn,
    /// Up to the write, with every write refused.
    Rehearse,
    /// The same from the route's first step, wherever the page could join it.
    Verify,
}

pub struct Walk<'w, 'a> {
    pub tab: &'w mut Tab<'a>,
    pub clause: &'w Clause,
    /// The clauses that come after it.
    pub later: &'w [Clause],
    pub mode: Mode,
    pub progress: Progress,
    pub rounds: Rounds,
}

/// What the steps of a clause have done so far.
#[derive(Default)]
pub struct Progress {
    /// The page on which each workflow began.
    pub starts: Vec<Snapshot>,
    /// The edits of the workflow under way.
    pub edits: Vec<Edit>,
    /// What has been set, each with the position of its step.
    pub entered: Vec<(usize, Entry)>,
    pub records: Records,
    /// The call whose records have been looked for in the whole list.
    pub counted: Option<usize>,
    /// The ref of the last step's element.
    pub last: Option<String>,
    /// The values read for later steps.
    pub carried: Vec<(usize, String)>,
    pub fields: Fields,
    pub write: Option<Sent>,
}

/// The records that were chosen last.
#[derive(Default)]
pub struct Records {
    /// The call that chose them.
    pub call: usize,
    pub names: Vec<String>,
}

/// The fields that a clause has met.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fields {
    #[default]
    None,
    /// Each had its value already.
    AsWanted,
    Changed,
}

/// A step's element and value on the present page.
pub struct Aim {
    pub node: Option<usize>,
    pub reference: Option<String>,
    /// The element in words, if it was found by meaning.
    pub healed: Option<String>,
    pub value: String,
    /// False if the element is already as the step would leave it.
    pub is_needed: bool,
}

/// A value that the step at a position gave an element.
#[derive(Clone)]
pub struct Edit {
    pub at: usize,
    pub reference: String,
    pub value: String,
}

/// The step under way.
pub struct Current<'c> {
    pub at: usize,
    pub step: &'c BoundStep,
    /// The answers to the dialogs that it opens.
    pub answers: &'c [BoundStep],
    pub writes: bool,
    /// Whether the supervisor has allowed its write.
    pub is_allowed: bool,
    /// How often its value has been entered and lost.
    pub losses: usize,
    /// Whether the list has been turned to the page for it.
    pub has_turned: bool,
}

#[derive(Default)]
pub struct Rounds {
    /// The rows that have been taken.
    pub taken: Vec<String>,
    /// Whether the list had more than the page of the last round.
    pub has_more: bool,
    pub proofs: Vec<String>,
}

impl Rounds {
    pub fn has_written(&self) -> bool {
        !self.proofs.is_empty()
    }

    /// How the clause ends, unless it needs another round.
    pub fn after(&mut self, ending: Ending) -> Option<Ending> {
        match ending {
            Ending::Written(proof) if self.has_more => {
                self.proofs.push(proof);
                None
            }
            Ending::AlreadyMet if !self.proofs.is_empty() => Some(Ending::Written(self.proofs.join("; "))),
            ending => Some(ending),
        }
    }
}

/// What is being looked for.
pub struct Awaited<'a> {
    /// Nothing at the end of a clause, where its answer is read.
    pub step: Option<&'a BoundStep>,
    /// The step before it.
    pub previous: Option<&'a BoundStep>,
    pub record: Option<&'a str>,
    pub is_there: &'a dyn Fn(&Snapshot) -> bool,
    pub sight: Sight<'a>,
    /// Whether nothing would be lost by leaving the page.
    pub may_leave: bool,
}

/// The latest write of a clause.
pub struct Sent {
    pub at: usize,
    pub before: Snapshot,
    pub written: Written,
    /// Whether an earlier write of the clause sent a request, so that a refusal of this one doesn't undo it all.
    pub follows_another: bool,
    pub answer: Option<Answer>,
    /// Whether a page has been fetched since.
    pub is_fresh: bool,
}
