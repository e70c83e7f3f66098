//! A person's answer to a stop: the element that a step should take, or the calls that a task's words mean.

use trodden_advice::memory::{Event, Mend, Repair, Target};
use trodden_advice::task::Objection;
use trodden_advice::wording_of;
use trodden_page::run::ToolCall;
use trodden_page::{Evidence, Outcome, Run, Snapshot};

use crate::{Error, ErrorKind, Memory, Result, WorkflowSummary};

#[doc(hidden)]
impl Memory {
    /// Makes one of the candidates of a stopped run its step's element, in a new version of the workflow.
    pub fn pick_element(&self, run: &str, reference: &str) -> Result<WorkflowSummary> {
        let (run, route) = self.stored_run(run)?;
        let page = run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default();
        let missing = run.report.and_then(|report| report.missing);
        let offered =
            missing.filter(|missing| missing.may_pick && missing.candidates.iter().any(|own| own == reference));
        let (missing, node) = offered.zip(page.by_reference(reference)).ok_or_else(|| {
            Error::new(ErrorKind::Invalid, "this run offers no such element", "load the run's page again")
        })?;
        let values: Vec<&str> = route.phrasing.slots.iter().map(|slot| slot.value.as_str()).collect();
        let repair =
            Repair { step: missing.step.saturating_sub(1), mend: Mend::Changed(Target::seen(&page, node, &values)) };
        self.amend(&missing.workflow, |_, workflow| {
            let target = workflow.steps.get(repair.step).and_then(|step| step.target.as_ref());
            if target.is_none_or(|target| workflow.target_text(target) != missing.wanted) {
                let hint = "run the task again, and see whether it still stops";
                return Err(Error::new(ErrorKind::Conflict, "the step has been changed since this run", hint));
            }
            Ok(vec![(workflow.id.clone(), Event::Edited(workflow.repaired(&repair)))])
        })
    }

    /// Whether a task is in words that an app's memory doesn't know.
    pub fn is_unknown_wording(&self, app: &str, task: &str) -> Result<bool> {
        Ok(matches!(self.bind_task(app, task)?, Err(Objection::Gap(_))))
    }

    /// Says that the task of a stopped run means one of its proposals. That is kept as a run without steps, so forgetting
    /// that run takes it back.
    pub fn teach_wording(&self, run: &str, proposal: usize) -> Result<()> {
        let Run { app, task, report, .. } = self.stored_run(run)?.0;
        let calls: Option<Vec<ToolCall>> = report.and_then(|report| report.proposals.into_iter().nth(proposal));
        let calls = calls
            .ok_or_else(|| Error::new(ErrorKind::Invalid, "this run has no such proposal", "load the page again"))?;
        self.teach_calls(&app.unwrap_or_default(), task, calls)
    }

    /// The same for any task. It is refused if the words have been given another meaning meanwhile.
    #[doc(hidden)]
    pub fn teach_calls(&self, app: &str, task: String, calls: Vec<ToolCall>) -> Result<()> {
        if !self.is_unknown_wording(app, &task)? {
            let known: Vec<ToolCall> = self.calls_in(app, &task)?.iter().flatten().map(|call| call.plain()).collect();
            let cure = "if that is wrong, forget the run that taught them, which is the newest with these words, and answer again";
            let other = || {
                Error::new(
                    ErrorKind::Conflict,
                    "these words have been given another meaning meanwhile, which stays",
                    cure,
                )
            };
            return (known == calls).then_some(()).ok_or_else(other);
        }
        let app = Some(app.to_owned());
        calls.iter().try_for_each(|call| self.find_tool(app.as_deref(), &call.tool).map(drop))?;
        let (at, outcome) = (Some(jiff::Timestamp::now()), Some(Outcome { success: true, evidence: Evidence::Person }));
        let taught = Run { app, task, calls, at, outcome, ..Run::default() };
        if wording_of(&taught).is_none() {
            let cause =
                "the task doesn't spell out each of these values just once, so other values couldn't take their place";
            return Err(Error::new(
                ErrorKind::Invalid,
                cause,
                "call the tool by its name, or word the task with each value in quotes",
            ));
        }
        self.learn(taught.into()).map(drop)
    }
}
