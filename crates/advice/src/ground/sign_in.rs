//! The form that signs in, and whether a page asks for it.

use trodden_page::Snapshot;
use trodden_page::redact::{PASSWORD, secret_field_name};
use trodden_page::run::Action;

use super::meaning;
use crate::lexicon::{lexicon, names_a_sign_in};
use crate::task::sign_in::is_named_sign_in;
use crate::task::{BoundStep, Clause};

/// How many nodes may stand between two controls of a sign-in form.
const FORM_REACH: usize = 16;

/// The controls of a form that signs in, whatever they are called.
pub struct Form {
    pub user: Option<usize>,
    pub password: usize,
    pub button: usize,
}

impl Form {
    /// A form with one password counts only if its button or its page says that it signs in.
    pub fn on(page: &Snapshot) -> Option<Self> {
        let boxes: Vec<usize> = meaning::controls(page).filter(|&node| page.nodes[node].role == "textbox").collect();
        let mut secrets = boxes.iter().copied().filter(|&node| secret_field_name(page, node).is_some());
        let password = secrets
            .next()
            .filter(|&node| secret_field_name(page, node) == Some(PASSWORD) && secrets.next().is_none())?;
        let is_sign_in_page = page.title.split(['|', '–', '·', '-']).any(names_a_sign_in)
            || page.address().segments().any(names_a_sign_in);
        let sends = |&node: &usize| {
            let signs_in = |label: &String| {
                names_a_sign_in(label) && !lexicon().other_sign_ins.is_in(label)
                    || is_sign_in_page && lexicon().submitting.is_in(label)
            };
            (password..password + FORM_REACH).contains(&node)
                && page.nodes[node].role == "button"
                && meaning::labels(page, node).iter().any(signs_in)
        };
        let user = boxes.iter().copied().rfind(|&node| node < password && password - node <= FORM_REACH);
        Some(Self { user, password, button: meaning::controls(page).find(sends)? })
    }

    /// A page that has nothing to fill but a name and a hidden password, in any language. That signs in only where the
    /// user has said to, on the first page of an app.
    pub fn alone_on(page: &Snapshot) -> Option<Self> {
        let fields = (0..page.nodes.len()).filter(|&node| page.nodes[node].role == "textbox");
        let [user, password] = fields.collect::<Vec<_>>()[..] else { return None };
        let mut reach = password..page.nodes.len().min(password + FORM_REACH);
        let button =
            reach.find(|&node| page.nodes[node].role == "button" && page.name(node).contains(char::is_alphabetic))?;
        let is_pair = page.nodes[password].state.is_password && !page.nodes[user].state.is_password;
        (is_pair && secret_field_name(page, password) == Some(PASSWORD)).then_some(Self {
            user: Some(user),
            password,
            button,
        })
    }
}

/// The link or button that leads to the form, on a page that has just one.
pub fn entrance(page: &Snapshot) -> Option<usize> {
    let only_signs_in = |label: &String| {
        names_a_sign_in(label) && label.split_whitespace().count() <= 2 && !lexicon().about_signing_in.is_in(label)
    };
    let mut found = meaning::controls(page).filter(|&node| {
        matches!(page.nodes[node].role.as_str(), "link" | "button")
            && page.inside(node, &["row"]).is_none()
            && meaning::labels(page, node).iter().any(only_signs_in)
    });
    found.next().filter(|&first| found.all(|other| page.link(other) == page.link(first)))
}

impl Clause {
    /// For a sign-in, the step at which this page asks for it. Another form may have the same fields, so a page
    /// counts only if it offers to sign in, or is at the form's address.
    pub fn asks_at(&self, page: &Snapshot) -> Option<usize> {
        let is_here = |step: &BoundStep| {
            self.locate(step, page, None).is_ok() || step.workflow.signs_in && self.heal(step, page, None).is_some()
        };
        (0..self.steps.len()).rfind(|&start| {
            let first = &self.steps[start];
            let stage = || self.steps[start..].iter().take_while(|step| step.call == first.call);
            let offers = || {
                stage().any(|step| is_named_sign_in(step.step()) && is_here(step))
                    || first.workflow.signs_in && Form::on(page).is_some()
            };
            let is_at_form = || {
                first.step().action == Action::Fill
                    && self.is_at_address(first, page)
                    && stage().all(|step| step.target.is_none() || is_here(step))
            };
            // An app may show its form at any address, and then only the hidden password tells it from another.
            let has_password = || {
                stage().any(|step| self.locate(step, page, None).is_ok_and(|node| page.nodes[node].state.is_password))
                    && stage().all(|step| step.target.is_none() || self.locate(step, page, None).is_ok())
            };
            first.index == 0 && is_here(first) && (offers() || is_at_form() || has_password())
        })
    }
}
