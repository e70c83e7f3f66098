//! A step with the pages around it, and what learning has made of it so far.

use trodden_page::run::{Action, Effect, Request, Run, RunStep};
use trodden_page::{Snapshot, role};

use crate::memory::Gesture;

#[derive(Clone)]
pub struct Observed<'a> {
    /// Its place in the run.
    pub index: usize,
    pub step: &'a RunStep,
    /// The action and the value, which for a folded gesture are those of its goal.
    pub action: Action,
    pub value: Option<String>,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    pub node: Option<usize>,
    pub role: &'a str,
    pub name: String,
    /// The name, or else the caption.
    pub label: String,
    pub effect: Effect,
    pub signs_in: bool,
    pub gesture: Option<Gesture>,
    /// Whether its element shows its value in place of a name.
    pub shows_value: bool,
    /// The steps just before it that seemed to do nothing.
    pub preludes: Vec<Observed<'a>>,
    pub requests: Vec<&'a Request>,
    /// Those of its requests that write, and those that only prepare a write.
    pub writes: Vec<&'a Request>,
    pub preparations: Vec<&'a Request>,
}

impl Observed<'_> {
    /// Makes a node of its page its element.
    pub fn aim_at(&mut self, node: usize) {
        (self.node, self.role, self.name) =
            (Some(node), &self.before.nodes[node].role, self.before.name(node).into_owned());
        self.label = if self.name.is_empty() { self.before.caption(node) } else { self.name.clone() };
    }

    pub fn is_watched(&self) -> bool {
        self.step.requests.is_some()
    }

    /// The text that it gives a field, by typing or by picking. A secret is none.
    pub fn entered(&self) -> Option<&str> {
        let text = match self.gesture {
            Some(Gesture::Picks) => &self.name,
            Some(Gesture::Narrows) => return None,
            _ if self.action == Action::Drag => &self.name,
            _ => self.value.as_ref().filter(|_| self.action.enters_value())?,
        };
        Some(text.trim())
            .filter(|text| !text.is_empty() && !self.signs_in && trodden_page::redact::placeholder_name(text).is_none())
    }

    pub fn action(&self) -> &Action {
        &self.action
    }

    pub fn value(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }

    pub fn presses_enter(&self) -> bool {
        self.action == Action::Press && self.value().to_lowercase().ends_with("enter")
    }

    pub fn leaves_page(&self) -> bool {
        !self.before.url.is_empty()
            && !self.after.url.is_empty()
            && !self.before.address().same_document(self.after.address())
    }

    /// Whether it picks an entry of a list.
    pub fn is_choice(&self) -> bool {
        let is_listed = self.node.is_some_and(|node| self.before.inside(node, &["listbox"]).is_some());
        self.gesture == Some(Gesture::Picks)
            || self.action == Action::Click && (self.role == "option" || is_listed && !role::is_field(self.role))
    }

    /// The heading of a form that the step brought up on the same page. Many dialogs don't say that they are one.
    pub fn opened_form(&self) -> Option<&str> {
        let may_open =
            self.before.is_tree && self.action == Action::Click && !self.effect.may_write() && !self.leaves_page();
        let fresh: Vec<usize> = may_open.then(|| self.after.new_texts(self.before).collect())?;
        let is_new = |role: &str| fresh.iter().copied().find(|&node| self.after.nodes[node].role == role);
        is_new("textbox")
            .and(is_new("button"))
            .and(is_new("heading"))
            .map(|heading| self.after.nodes[heading].name.as_str())
    }

    pub fn has_element_of(&self, other: &Self) -> bool {
        let reference = |step: &Self| step.node.map(|node| step.before.nodes[node].reference.clone());
        self.node.is_some()
            && self.role == other.role
            && self.label == other.label
            && reference(self) == reference(other)
    }
}

/// The page of each step with the step's element, and then the final page.
pub fn pages_of(run: &Run) -> Vec<(Snapshot, Option<usize>)> {
    let last = (run.final_page.as_ref().map(Snapshot::parse).unwrap_or_default(), None);
    run.steps.iter().map(RunStep::snapshot).chain([last]).collect()
}

/// The recorder adds a hover on the page as it last saw it, which may be from before the last step took effect.
fn is_guessed(step: &RunStep) -> bool {
    step.action == Action::Hover && step.requests.is_some()
}

pub fn observe<'a>(run: &'a Run, pages: &'a [(Snapshot, Option<usize>)]) -> Vec<Observed<'a>> {
    let observe = |(index, step): (usize, &'a RunStep)| {
        let (before, node) = &pages[index];
        let mut observed = Observed {
            index,
            step,
            action: step.action.clone(),
            value: step.value.clone(),
            before,
            after: &pages[index + 1 + run.steps[index + 1..].iter().take_while(|next| is_guessed(next)).count()].0,
            node: None,
            role: "",
            name: String::new(),
            label: String::new(),
            effect: Effect::Unknown,
            signs_in: false,
            gesture: None,
            shows_value: false,
            preludes: Vec::new(),
            requests: step.requests.iter().flatten().collect(),
            writes: Vec::new(),
            preparations: Vec::new(),
        };
        node.iter().for_each(|&node| observed.aim_at(node));
        observed
    };
    run.steps.iter().enumerate().map(observe).collect()
}
