//! One move: find its element, see whether it is needed, take it, and see that it held.

use trodden_browser::{Obstacle, Writes};
use trodden_core::acting::{self, Clause, Entry, Miss, Move};
use trodden_core::page::address;
use trodden_core::redact::{PASSWORD, placeholder, secret_field_name};
use trodden_core::run::{Effect, RepairKind};
use trodden_core::text::{find_whole, plain, quote, shorten};
use trodden_core::{Action, RunStep, Snapshot};

use crate::find::{Hindrance, Quest, Try, hindered};
use crate::halt::{Cause, Halt, Step, stop};
use crate::pilot::Pilot;
use crate::walk::Ending;
use crate::write::Sent;

/// How often a value is entered before a field counts as not keeping it.
const MAX_ENTRIES: usize = 3;

/// What the moves of a clause have done so far.
#[derive(Default)]
pub struct Progress {
    /// The page when the workflow under way began.
    pub start: Snapshot,
    /// That workflow's edits: the move, its element's ref and its value.
    pub edits: Vec<(usize, String, String)>,
    /// The ref of the last move's element.
    pub last: Option<String>,
    /// The values read for later moves.
    pub carried: Vec<(usize, String)>,
    /// How many fields the clause has met, and how many of them it had to change.
    pub fields: (usize, usize),
    pub write: Option<Sent>,
}

impl Progress {
    fn begin_workflow(&mut self, page: &Snapshot) {
        (self.start, self.edits, self.last) = (page.clone(), Vec::new(), None);
    }
}

/// What came of one try at a move.
enum Tried {
    Taken,
    NotNeeded,
    Ends(Ending),
}

impl Pilot<'_> {
    /// Takes the move at a position and moves past it, and past the answers to the dialogs that it opens.
    pub fn take(&mut self, clause: &Clause, at: &mut usize, progress: &mut Progress) -> Step<Option<Ending>> {
        let (position, step) = (*at, &clause.moves[*at]);
        *at += 1;
        if step.step().action == Action::Dialog {
            return Ok(None);
        }
        let asks = clause.moves[*at..].iter().take_while(|later| later.step().action == Action::Dialog);
        let writes = step.writes || asks.clone().any(|later| later.writes);
        let last = progress.last.clone().filter(|_| step.index > 0);
        let is_there = |page: &Snapshot| {
            !matches!(clause.locate(step, page, None), Err(Miss::Absent | Miss::NoRecord))
                || clause.heal(step, page, last.as_deref()).is_some()
        };
        let quest = Quest {
            clause,
            step: Some(step),
            previous: clause.moves[..position].last(),
            record: step.record(),
            is_there: &is_there,
            may_leave: (step.index == 0 || progress.edits.is_empty()) && progress.write.is_none(),
        };
        let (mut is_allowed, mut entries) = (false, 0);
        loop {
            let before = match self
                .persist(&quest, |pilot| pilot.try_move(clause, position, writes, &mut is_allowed, progress))?
            {
                Tried::Ends(ending) => return Ok(Some(ending)),
                Tried::NotNeeded => return Ok(None),
                Tried::Taken => self.page.clone(),
            };
            // From here on the step may have written, whatever goes wrong.
            let had_written = self.ledger.may_have_written;
            self.ledger.may_have_written |= writes;
            self.observe()?;
            let answered = self.answer_dialogs(clause, step, asks.clone());
            if writes {
                self.ledger.may_have_written = had_written || self.has_sent_write();
                answered?;
                return self.judge_write(clause, position, before, progress).map(|()| None);
            }
            answered?;
            entries += 1;
            match progress.edits.last().filter(|(edit, ..)| *edit == position) {
                Some(edit) if !self.has_kept(clause, edit, &before)? => drop(progress.edits.pop()),
                _ => return Ok(None),
            }
            if entries == MAX_ENTRIES {
                return Err(Halt::Stop {
                    reason: format!("can't {step}: {}", Obstacle::ValueLost),
                    cause: Cause::Workflow(step.workflow.id.clone()),
                });
            }
        }
    }

    fn try_move(
        &mut self,
        clause: &Clause,
        at: usize,
        writes: bool,
        is_allowed: &mut bool,
        progress: &mut Progress,
    ) -> Try<Tried> {
        let step = &clause.moves[at];
        if step.index == 0 {
            progress.begin_workflow(&self.page);
        }
        let located =
            step.sought.as_ref().map(|_| self.mending.locate(clause, step, &self.page, progress.last.as_deref()));
        let (node, is_healed) = match located.transpose() {
            Ok(located) => (located.map(|(node, _)| node), located.is_some_and(|(_, is_healed)| is_healed)),
            Err(Miss::Absent) if self.skips(clause, at) => return Ok(Ok(Tried::NotNeeded)),
            Err(miss) => return Ok(Err(Hindrance::Miss(miss))),
        };
        let value = match node.map(|node| step.option(&self.page, node)).transpose() {
            Ok(option) => option.flatten().map_or_else(|| self.value_of(step, at, progress), Ok)?,
            Err(miss) => return Ok(Err(Hindrance::Miss(miss))),
        };
        let reference = node.map(|node| self.page.nodes[node].reference.clone());
        let is_needed = node.is_none_or(|node| !step.is_done(&self.page, node, &value));
        let fields =
            (progress.fields.0 + usize::from(step.edits()), progress.fields.1 + usize::from(step.edits() && is_needed));
        // A field may save itself, so none is touched on a page that may be another record's.
        let is_of_write =
            writes || step.edits() && clause.moves[at..].iter().any(|later| later.writes && later.call == step.call);
        let doubt = is_of_write
            .then(|| clause.doubt(Some(at), &progress.start).and_then(|_| clause.doubt(Some(at), &self.page)))
            .flatten();
        if let Some(doubt) = doubt.or_else(|| clause.other_screen(step, &self.page, node?)) {
            return Ok(Err(Hindrance::Doubt(doubt)));
        }
        self.mending.meet(step);
        let healed = node.filter(|_| is_healed).map(|node| self.element(node));
        if let Some(element) = healed.as_ref().filter(|_| self.is_verifying) {
            self.repair(step, RepairKind::Changed, None, element);
        }
        let is_last_field = clause.moves[at + 1..].iter().all(|later| !later.edits());
        if writes && progress.write.is_none() && is_last_field && fields.0 > 0 && fields.1 == 0 && clause.sets_state() {
            return Ok(Ok(Tried::Ends(Ending::AlreadyMet)));
        } else if writes && is_needed && self.is_rehearsing {
            return Ok(Ok(Tried::Ends(Ending::Rehearsed)));
        }
        if is_needed {
            if let (Entry::Secret(name), Some(node)) = (&step.entry, node) {
                self.check_secret_field(name, node)?;
            }
            if writes
                && let Err(hindrance) = self.prepare_write(clause, at, reference.as_deref(), is_allowed, progress)?
            {
                return Ok(Err(hindrance));
            }
            let is_sign_in = self.itinerary.sign_in.as_ref().is_some_and(|sign_in| std::ptr::eq(sign_in, clause));
            let policy = if writes || is_sign_in {
                Writes::Allow
            } else if self.is_rehearsing || is_healed && !step.edits() {
                // A control that was found by meaning and tries to write is not the one that only read.
                Writes::Block
            } else {
                Writes::Hold
            };
            self.browser.set_writes(policy)?;
            match hindered(self.browser.act(&step.step().action, reference.as_deref(), &value)) {
                Ok(Ok(())) => self.record_move(step, reference.clone(), &value, writes),
                Ok(Err(hindrance)) => return Ok(Err(hindrance)),
                Err(halt) => {
                    self.ledger.may_have_written |= writes;
                    return Err(halt);
                }
            }
        }
        if let Some(element) = healed.filter(|_| is_needed) {
            self.repair(step, RepairKind::Changed, Some(self.steps.len()), &element);
        }
        progress.fields = fields;
        progress
            .edits
            .extend(reference.clone().filter(|_| step.step().action.edits()).map(|reference| (at, reference, value)));
        progress.last = reference;
        Ok(Ok(if is_needed { Tried::Taken } else { Tried::NotNeeded }))
    }

    /// Whether a move whose element is missing is gone from the app, since the page is past it already.
    fn skips(&mut self, clause: &Clause, at: usize) -> bool {
        let step = &clause.moves[at];
        let is_gone = (step.step().is_optional || self.mending.is_allowed(step)) && clause.is_past(at, &self.page);
        if is_gone {
            self.mending.meet(step);
            if !step.step().is_optional {
                self.repair(step, RepairKind::Gone, None, "");
            }
        }
        is_gone
    }

    fn value_of(&self, step: &Move, at: usize, progress: &Progress) -> Step<String> {
        let carried = || progress.carried.iter().rfind(|(own, _)| *own == at).map(|(_, value)| value.clone());
        match &step.entry {
            Entry::Secret(name) => {
                self.secrets.get(name).map_or_else(|| stop(missing_secret(name)), |secret| Ok(secret.to_owned()))
            }
            Entry::Read { reading, .. } => {
                carried().map_or_else(|| stop(format!("the value under {} wasn't read", quote(&reading.label))), Ok)
            }
            Entry::Text(url) if step.step().action == Action::Goto => {
                Ok(address::resolve(&self.request.url, url).unwrap_or_else(|| url.clone()))
            }
            entry => Ok(entry.text().unwrap_or_default().to_owned()),
        }
    }

    /// A secret goes only to the app's own origins, and a password only into a field that hides it.
    pub fn check_secret_field(&mut self, name: &str, node: usize) -> Step {
        let facts = self.browser.facts(&self.page.nodes[node].reference)?;
        if !self.browser.allows(&facts.origin) {
            stop(format!(
                "the field for the secret {name} is in a frame of {}, which is not allowed; allow it with --allow-origin",
                facts.origin
            ))
        } else if name == PASSWORD && !(facts.is_password && secret_field_name(&self.page, node) == Some(PASSWORD)) {
            stop(format!("the field {} is not one for the password that signs in", quote(&self.page.name(node))))
        } else {
            Ok(())
        }
    }

    fn record_move(&mut self, step: &Move, reference: Option<String>, value: &str, writes: bool) {
        let value = match &step.entry {
            Entry::None => None,
            Entry::Secret(name) => Some(placeholder(name)),
            _ => Some(value.to_owned()),
        };
        let effect = Some(if writes { step.step().effect.max(Effect::Unknown) } else { Effect::Read });
        let (action, workflow) = (step.step().action.clone(), Some(step.workflow.id.clone()));
        self.record(RunStep { action, reference, value, effect, workflow, ..RunStep::default() }, &step.to_string());
    }

    /// Whether a field still has the value that a move gave it. One that is out of sight is taken on trust, but an
    /// editor that has replaced the field must show the text. `before` is a page from before the move.
    pub fn has_kept(
        &mut self,
        clause: &Clause,
        (at, reference, value): &(usize, String, String),
        before: &Snapshot,
    ) -> Step<bool> {
        let step = &clause.moves[*at];
        let own = self.page.by_reference(reference).filter(|_| self.page.url == before.url);
        let node = own.or_else(|| self.locate(clause, step, None).ok());
        let is_just_entered = self.steps.last().is_some_and(|last| last.reference.as_ref() == Some(reference));
        Ok(match (&step.step().action, node) {
            (Action::Fill, Some(node)) => {
                let shown = &self.page.nodes[node].value;
                let is_picked =
                    || clause.moves.get(at + 1).is_some_and(|next| next.record().is_some()) && !is_just_entered;
                self.browser.holds(&self.page.nodes[node].reference, value)? == Some(true)
                    || !shown.is_empty() && is_reformatted(value, shown)
                    || is_picked() && (shown.is_empty() || !find_whole(shown, value).is_empty())
                    || shown.is_empty() && self.page.newly_shows(before, value)
            }
            (Action::Fill, None) => {
                !is_just_entered
                    || self.page.url != before.url
                    || self.page.newly_shows(before, value)
                    || self.page.nodes.iter().any(|node| node.value == *value)
            }
            (Action::Select | Action::Check | Action::Uncheck, Some(node)) => {
                step.is_done(&self.page, node, value) || self.page.newly_shows(before, value)
            }
            _ => true,
        })
    }

    /// Answers the dialogs that the route expects as it did, and refuses any other.
    fn answer_dialogs<'m>(&mut self, clause: &Clause, asker: &Move, expected: impl Iterator<Item = &'m Move>) -> Step {
        for step in expected {
            let Some(dialog) = self.browser.dialog().filter(|dialog| {
                dialog.kind != "prompt" && acting::belongs_to_task(&dialog.message, clause, Some(asker))
            }) else {
                break;
            };
            let (answer, message) =
                (step.entry.text().unwrap_or("accept").to_owned(), quote(&shorten(&dialog.message, 100)));
            self.browser.act(&Action::Dialog, None, &answer)?;
            let words = format!("{answer} the dialog {message}");
            self.record(
                RunStep {
                    action: Action::Dialog,
                    value: Some(answer),
                    workflow: Some(step.workflow.id.clone()),
                    effect: Some(step.step().effect),
                    ..RunStep::default()
                },
                &words,
            );
            self.observe()?;
        }
        self.refuse_dialogs()
    }

    /// A notice is acknowledged, since it has no other answer. A question that no run met is the user's to answer.
    pub fn refuse_dialogs(&mut self) -> Step {
        for _ in 0..MAX_ENTRIES {
            let Some(dialog) = self.browser.dialog().cloned() else { return Ok(()) };
            self.browser.act(&Action::Dialog, None, "dismiss")?;
            self.observe()?;
            let message = quote(&shorten(&dialog.message, 200));
            if dialog.kind != "alert" {
                return stop(format!(
                    "the page asked a question that memory has no answer to, and was told no: {message}"
                ));
            }
            self.note(&format!("The page said {message}"));
            // Its text counts as the page's, so that it can confirm a write or be its error.
            self.seen.tree += &format!("\n- alert: {}", quote(&dialog.message));
            self.page = Snapshot::parse(&self.seen);
        }
        self.browser.dialog().map_or(Ok(()), |_| stop("the page keeps opening dialogs"))
    }
}

pub fn missing_secret(name: &str) -> String {
    format!("the secret {name} is needed; set TRODDEN_SECRET_{name}")
}

/// Whether a field only spaced or bracketed a value, as one for a phone number does. Points and commas count,
/// since they tell 12.50 from 1250.
fn is_reformatted(typed: &str, shown: &str) -> bool {
    let bare = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric() || ".,".contains(*c))
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    let number = |text: &str| text.trim().parse::<f64>().ok();
    match (number(typed), number(shown)) {
        (Some(typed), Some(shown)) => typed == shown,
        _ => bare(typed) == bare(shown) && !plain(typed).is_empty(),
    }
}
