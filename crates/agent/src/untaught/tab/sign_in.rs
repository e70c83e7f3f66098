//! Signing in whenever the app asks.

use std::rc::Rc;
use std::time::Instant;

use trodden_advice::ground::sign_in::{Form, entrance};
use trodden_advice::policy;
use trodden_advice::task::{BoundTask, Clause};
use trodden_page::redact::{PASSWORD, placeholder, secret_field_name};
use trodden_page::run::Effect;
use trodden_page::text::quote;
use trodden_page::{Action, RunStep, Snapshot};
use trodden_tool::StopKind;
use trodden_tool::untaught::Permit;

use crate::secrets::{check_field, secret};
use crate::untaught::halt::{OrHalt, stop};
use crate::untaught::tab::Tab;
use crate::untaught::walk::{Mode, Walk};

/// A session may expire during a run, but an app that keeps asking has refused.
const MAX_SIGN_INS: usize = 3;

impl Tab<'_> {
    pub fn secret(&self, name: &str) -> OrHalt<String> {
        Ok(secret(self.memory, self.request, name)?)
    }

    /// The password that signs in goes into no other password's field.
    pub fn check_secret_field(&mut self, name: &str, node: usize) -> OrHalt {
        let facts = self.browser.facts(&self.page.nodes[node].reference)?;
        let is_another =
            name == PASSWORD && !(facts.is_password && secret_field_name(&self.page, node) == Some(PASSWORD));
        if is_another && self.browser.allows(&facts.origin) {
            let field = quote(&self.page.name(node));
            return stop(StopKind::Secret, format!("the field {field} is not one for the password that signs in"));
        }
        Ok(check_field(&self.browser, name, &facts)?)
    }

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

    pub fn sign_in_if_asked(&mut self) -> OrHalt {
        if self.browser.dialog().is_none() && self.is_asked_to_sign_in(false) { self.sign_in() } else { Ok(()) }
    }

    /// Signs in on an app whose way to do that no run has shown, if the request says as whom. A link to the form is
    /// followed only at the start. If the form is not as it seemed, the model may make more of it.
    pub fn sign_in_unaided(&mut self, is_at_start: bool) -> OrHalt {
        let (Some(user), Some(password)) = (self.request.username(), self.memory.secrets().get(PASSWORD)) else {
            return Ok(());
        };
        if self.sign_in.is_some()
            || self.sign_ins > 0
            || self.browser.dialog().is_some()
            || self.ledger().has_journalled
        {
            return Ok(());
        }
        let form_on = |page: &Snapshot| Form::on(page).or_else(|| Form::alone_on(page).filter(|_| is_at_start));
        if let Some(link) = entrance(&self.page).filter(|_| is_at_start && form_on(&self.page).is_none()) {
            self.explore(Action::Click, Some(link), "", ", to sign in")?;
        }
        let (before, Some(form)) = (self.page.clone(), form_on(&self.page)) else { return Ok(()) };
        self.check_secret_field(PASSWORD, form.password)?;
        self.sign_ins += 1;
        let entries = [
            (form.user, Some((user.as_str(), user.clone()))),
            (Some(form.password), Some((password, placeholder(PASSWORD)))),
            (Some(form.button), None),
        ];
        for (node, entry) in entries {
            let Some(node) = node else { continue };
            let (action, reference) =
                (if entry.is_some() { Action::Fill } else { Action::Click }, before.nodes[node].reference.clone());
            let (typed, value) = entry.unzip();
            self.permit(Permit::SignIn, false);
            if self.act(&action, Some(&reference), typed.unwrap_or_default())?.is_err() {
                return Ok(());
            }
            let words = format!("{action} {} {}", before.nodes[node].role, quote(&before.name(node)));
            let step =
                RunStep { action, reference: Some(reference), value, effect: Some(Effect::Read), ..RunStep::default() };
            self.record(step, &words);
            self.observe()?;
        }
        self.await_entry(&before, |page| form_on(page).is_some())
    }

    /// A refused password is not tried again, since that locks accounts.
    fn await_entry(&mut self, form: &Snapshot, still_asks: impl Fn(&Snapshot) -> bool) -> OrHalt {
        let deadline = Instant::now() + self.request.patience;
        while still_asks(&self.page) {
            let complaint = policy::complaint(form, &self.page, &[], &Default::default());
            if complaint.is_some() || Instant::now() > deadline || !self.observe_change()? {
                let said = complaint.map(|complaint| format!(": {}", quote(&complaint.text))).unwrap_or_default();
                return stop(StopKind::SignIn, format!("the app refused the sign-in{said}"));
            }
        }
        Ok(())
    }

    pub fn sign_in(&mut self) -> OrHalt {
        let Some(clause) = self.sign_in.clone().filter(|_| self.sign_ins < MAX_SIGN_INS) else {
            return stop(StopKind::SignIn, "the app keeps asking to sign in");
        };
        self.sign_ins += 1;
        let (at, form) = (clause.asks_at(&self.page).unwrap_or(0), self.page.clone());
        Walk::new(self, &clause, Mode::SignIn).take_from(at)?;
        self.await_entry(&form, |page| clause.asks_at(page).is_some())
    }
}
