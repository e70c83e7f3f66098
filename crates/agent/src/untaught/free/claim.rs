//! A model's or a guide's word that a task is done. The proofs decide where there are any, and the judge elsewhere.

use trodden::{Judgement, Role};
use trodden_advice::policy::claim::{self, Shortfall, Writes};
use trodden_page::Run;
use trodden_page::run::Chooser;
use trodden_page::text::{quote, same_text};

use super::state::Claim;
use crate::report::{Report, Status};
use crate::untaught::session::Session;

/// What speaks for a claim before any judge is asked.
#[derive(PartialEq)]
pub enum Backing {
    /// Each write has its proof, or a tool has read the answer.
    Proven,
    /// Each write has its proof, but an option or the answer was the model's own choice.
    ProvenChoice,
    /// The page has a sign of the result, or the answer.
    Shown,
    /// Nothing shows the result of a write.
    Unproven,
    /// The record, read again, is not as a write asked.
    Denied,
    /// The answer was worked out, and stands on no page.
    Unread,
    NothingToDo,
    Undone(String),
}

impl Session<'_> {
    pub fn backing(&self, claim: &Claim) -> Backing {
        let Some(free) = &self.free else { return Backing::Shown };
        let has_written = !self.tab.ledger().attempt.writes.is_empty();
        let answer = match claim {
            Claim::NothingToDo(_) if has_written => return Backing::Undone("something has been written".to_owned()),
            Claim::NothingToDo(_) => return Backing::NothingToDo,
            Claim::Done(answer) => answer.clone(),
        };
        if free.sent.iter().any(|sent| sent.shown.denies() && !sent.may_only_redraw) {
            return Backing::Denied;
        }
        let run = Run { answer, ..self.run_so_far() };
        let writes = match free.sent.iter().rfind(|sent| !sent.is_proven) {
            Some(sent) => Writes::Unproven(&sent.write),
            None if has_written || free.is_proven => Writes::Proven,
            None => Writes::Nothing,
        };
        let is_tool_s = run.answer.as_ref().zip(free.answer.as_ref()).is_some_and(|(own, read)| same_text(own, read));
        match (claim::shortfall(&run, &self.tab.page, writes, &free.used), writes) {
            (Some(Shortfall::Undone(reason)), _) => Backing::Undone(reason),
            (Some(Shortfall::Unproven), _) => Backing::Unproven,
            (_, Writes::Nothing) if is_tool_s => Backing::Proven,
            (Some(Shortfall::Unread), _) => Backing::Unread,
            (None, Writes::Proven) if claim::has_own_choice(&run, &self.tab.page) => Backing::ProvenChoice,
            (None, Writes::Proven)
                if run.answer.is_none()
                    || is_tool_s
                    || self.tab.page.lists(run.answer.as_deref().unwrap_or_default()) =>
            {
                Backing::Proven
            }
            (None, Writes::Proven) => Backing::ProvenChoice,
            (None, _) => Backing::Shown,
        }
    }

    /// The status that a claim has by its backing alone.
    pub fn weigh_claim(&mut self, backing: &Backing, run: &Run, report: &mut Report) {
        let (status, but) = match backing {
            Backing::Undone(reason) => (Status::Stopped, self.tab.memory.secrets().mask_echoes(run, reason)),
            Backing::Unread => (Status::Stopped, "the page doesn't show the answer".to_owned()),
            Backing::NothingToDo => (Status::Stopped, "no judge has agreed".to_owned()),
            Backing::Unproven | Backing::Denied => {
                if let Some(write) = self.tab.ledger().attempt.writes.last_mut() {
                    write.is_confirmed = false;
                }
                let is_denied = *backing == Backing::Denied;
                let but = if is_denied {
                    "the record, read again, is not as asked"
                } else {
                    "the page shows no result of its write"
                };
                (Status::Unknown, but.to_owned())
            }
            _ if self.tab.ledger().may_have_written() => {
                (Status::Unknown, "the page has sent a request since, and nothing shows what came of it".to_owned())
            }
            Backing::Proven | Backing::ProvenChoice if !self.tab.ledger().attempt.writes.is_empty() => {
                return report.reason += ", and the app shows that it is stored";
            }
            _ => return,
        };
        (report.status, report.reason) = (status, format!("{}, but {but}", report.reason));
    }

    /// Asks the judge where the backing leaves a doubt. Only a clear yes makes up for a missing proof.
    pub fn judge_claim(&mut self, (backing, said): (&Backing, &str), run: &mut Run, report: &mut Report) {
        let Some(free) = &self.free else { return };
        let (has_judge, is_by_model) =
            (self.tab.memory.has_model(Role::Judge), run.steps.iter().any(|step| step.by == Some(Chooser::Model)));
        let is_proven = matches!(backing, Backing::Proven | Backing::ProvenChoice);
        run.proven = is_proven && is_by_model;
        // A guide's word stands as a claim where there is no judge.
        let stands = free.is_guided || *backing != Backing::Shown;
        if matches!(backing, Backing::Proven | Backing::Undone(_) | Backing::Denied) || !has_judge && stands {
            return;
        }
        let (agrees, reason) = match self.tab.memory.judge_with(run, &free.results, &mut self.meter) {
            Ok(Judgement::Verdict(verdict)) => {
                let agrees = verdict.outcome.success;
                let reason =
                    format!("the judge {}: {}", if agrees { "agrees" } else { "disagrees" }, quote(&verdict.reason));
                // A run that changed nothing is no way to its task, and one whose write is unknown has not failed.
                let counts = if agrees { *backing != Backing::NothingToDo } else { *backing != Backing::Unproven };
                run.verdicts.extend(counts.then_some(verdict));
                (Some(agrees), reason)
            }
            Ok(Judgement::Unsure(reason)) => (None, format!("the judge can't tell: {}", quote(&reason))),
            Err(error) => (None, format!("the judge gave no verdict: {error}")),
        };
        let is_done = agrees.unwrap_or(is_proven);
        let is_read = *backing == Backing::Shown && self.tab.ledger().attempt.writes.is_empty();
        run.proven = is_done && is_by_model && (is_proven || is_read);
        run.inconclusive |= run.verdicts.is_empty() && !is_proven;
        if is_done && agrees.is_some() {
            (report.status, report.reason) = (Status::Done, format!("{said}, and {reason}"));
        } else if !is_done && *backing == Backing::Unproven {
            report.reason += &format!(", and {reason}");
        } else if !is_done {
            (report.status, report.reason) = (Status::Stopped, format!("{said}, but {reason}"));
        }
    }
}
