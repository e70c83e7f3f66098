//! Whether a remembered task can be replayed, and if not, what is missing and how to mend it.

use trodden_page::text::quote;

use super::{BoundStep, Clause, Match, Objection};
use crate::memory::Target;

/// What keeps a task from ever ending as done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub cause: String,
    pub cure: &'static str,
}

impl Match {
    /// Nothing if the task can be replayed with its example's values.
    pub fn problem(&self) -> Option<Problem> {
        let problem = |cause: String, cure: &'static str| Some(Problem { cause, cure });
        let phrasing = self.phrasing();
        let clause = match Clause::of_task(self) {
            Ok(clause) => clause,
            Err(Objection::Unused(value)) => {
                return problem(
                    format!("no step used {}", quote(&value)),
                    "record it again and enter that value, or leave it out of the task",
                );
            }
            Err(Objection::NoWrite) => {
                return problem(
                    "the task asks for a change, and the run made none".to_owned(),
                    "record it again on a record that needs the change",
                );
            }
            Err(objection) => {
                let said = objection.to_string();
                let cure = match objection {
                    Objection::Unfit(..) => "confirm a run of it with a check, or use `trodden approve`",
                    Objection::Decides => "leave it to a model, or call the tools for its parts",
                    Objection::Unexplained { .. } | Objection::Unnamed(_) => {
                        "say that value in the task, or learn a second run to show that it stays the same"
                    }
                    _ => "record it again",
                };
                return problem(said.split("; ").next().unwrap_or(&said).to_owned(), cure);
            }
        };
        let is_lost = |own: &&BoundStep| own.step().target.as_ref().is_some_and(Target::is_undescribed);
        if let Some(step) = clause.steps.iter().find(is_lost) {
            return problem(
                format!("the run gives no name for the element of the step {}", quote(&step.to_string())),
                "show the task to `trodden record --tool`",
            );
        }
        match clause.last_write() {
            None if phrasing.answers && clause.readings().is_empty() && phrasing.listing.is_none() => problem(
                "no labelled place on the last page held the answer".to_owned(),
                "record it again, end on the page with the answer, and give the answer as that page spells it",
            ),
            None if !phrasing.answers && crate::lexicon::is_question(&phrasing.task()) => problem(
                "the task asks a question, and the run gave no answer".to_owned(),
                "record it again with --answer",
            ),
            _ => None,
        }
    }
}
