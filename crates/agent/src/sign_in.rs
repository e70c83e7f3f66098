//! Signing in whenever the app asks.

use std::rc::Rc;
use std::time::Instant;

use trodden_core::task::{BoundTask, Clause};
use trodden_core::text::quote;
use trodden_core::{Action, policy};

use crate::halt::{Step, stop};
use crate::session::Session;
use crate::walk::{Mode, Walk};

/// A session may expire during a run, but an app that keeps asking has refused.
const MAX_SIGN_INS: usize = 3;

impl Session<'_> {
    /// Takes a task's way to sign in, if it has one, and gives its clauses.
    pub fn adopt(&mut self, mut task: BoundTask) -> Rc<[Clause]> {
        task.sign_in_as(&self.request.values);
        self.sign_in = task.sign_in.map(Rc::new).or(self.sign_in.take());
        task.clauses.into()
    }

    pub fn is_of_sign_in(&self, workflow: &str) -> bool {
        self.sign_in.iter().flat_map(|clause| &clause.steps).any(|step| step.workflow.id == workflow)
    }

    /// A link to sign in says little on a page that never needed it, and a form says more.
    pub fn is_asked_to_sign_in(&self, heeds_link: bool) -> bool {
        let asked = self.sign_in.as_ref().and_then(|clause| Some(&clause.steps[clause.asks_at(&self.page)?]));
        asked.is_some_and(|step| heeds_link || step.step().action == Action::Fill)
    }

    pub fn sign_in_if_asked(&mut self) -> Step {
        if self.browser.dialog().is_none() && self.is_asked_to_sign_in(false) { self.sign_in() } else { Ok(()) }
    }

    pub fn sign_in(&mut self) -> Step {
        let Some(clause) = self.sign_in.clone().filter(|_| self.sign_ins < MAX_SIGN_INS) else {
            return stop("the app keeps asking to sign in");
        };
        self.sign_ins += 1;
        let (at, form) = (clause.asks_at(&self.page).unwrap_or(0), self.page.clone());
        Walk::new(self, &clause, Mode::SignIn).take_from(at)?;
        // A refused password is not tried again, since that locks accounts.
        let deadline = Instant::now() + self.request.patience;
        while clause.asks_at(&self.page).is_some() {
            let complaint = policy::complaint(&form, &self.page, &[], &Default::default());
            if complaint.is_some() || Instant::now() > deadline || !self.observe_change()? {
                let said = complaint.map(|complaint| format!(": {}", quote(&complaint.text))).unwrap_or_default();
                return stop(format!("the app refused the sign-in{said}"));
            }
        }
        Ok(())
    }
}
