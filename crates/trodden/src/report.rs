//! A later verdict on a stored run.

use trodden_advice::Route;
use trodden_page::run::Verdict;
use trodden_page::text::shorten;
use trodden_page::{Evidence, Outcome, Secrets, redact};

use crate::revision::Edit;
use crate::show::no_such_run;
use crate::{Error, ErrorKind, Memory, Result, RunSummary};

/// A run keeps the latest verdict of each kind of evidence, with this much of its reason.
const MAX_REASON: usize = 500;

impl Memory {
    /// Says how a stored run really ended. The strongest evidence wins, and of equals the latest. What was learned
    /// from the run follows: a success that turns out to be a failure leaves a lesson and no workflow.
    pub fn report(&self, run: &str, success: bool, evidence: Evidence, reason: &str) -> Result<RunSummary> {
        self.add_verdict(run, Outcome { success, evidence }, reason, false)
    }

    /// The word of a person who has seen the verdicts so far. It holds against a check too.
    #[doc(hidden)]
    pub fn overrule(&self, run: &str, success: bool, reason: &str) -> Result<RunSummary> {
        self.add_verdict(run, Outcome { success, evidence: Evidence::Person }, reason, true)
    }

    fn add_verdict(&self, run: &str, outcome: Outcome, reason: &str, overrules: bool) -> Result<RunSummary> {
        let writer = self.writer()?;
        let (stored, old) = writer.run(run)?.zip(writer.route(run)?).ok_or_else(|| no_such_run(run))?;
        let stored = redact(stored, &Secrets::default())?;
        let mut edit = Edit::begin(self, writer, stored.app())?;
        let mut verdicts = old.verdicts.clone();
        let is_replaced = |verdict: &Verdict| verdict.outcome.evidence == outcome.evidence;
        let reason = shorten(&self.secrets.mask(reason), MAX_REASON);
        let verdict = Verdict { outcome, reason, prompt: None, overrules };
        // It takes an overruling verdict's place, so that it sets aside no more than that did.
        if let Some(earlier) = verdicts.iter_mut().find(|own| !overrules && own.overrules && is_replaced(own)) {
            *earlier = Verdict { overrules: true, ..verdict };
        } else {
            verdicts.retain(|own| !is_replaced(own));
            verdicts.push(verdict);
        }
        let new = Route { verdicts, ..old.clone() }.again(&stored);
        if new.outcome.success && new.bare == Some(false) {
            return Err(Error::new(
                ErrorKind::Conflict,
                "the run's pages have been dropped, so no route can be taken from it any more",
                "do the task again, and learn that run",
            ));
        }
        edit.replace_route(&old, &new)?;
        edit.commit()?;
        // A failure doesn't say that nothing was written, and a claim or the judge doesn't show that something was.
        if new.outcome.success && outcome.success && matches!(outcome.evidence, Evidence::Check | Evidence::Person) {
            for write in self.unresolved()?.iter().filter(|own| own.run.as_deref() == Some(run)) {
                self.settle(&write.key, true)?;
            }
        }
        Ok(RunSummary::of(&new))
    }
}
