//! The elements that may have taken the place of a step's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trodden_page::{Snapshot, role};

use super::known::{locators_of, values_of};
use crate::compile::locators::MAX_LOCATORS;
use crate::compile::values::{Known, spellings};
use crate::program::{Action, Locator, Program, Step};
use crate::recording::{Control, Element};
use crate::scope::Scope;
use crate::text::{fold_case, letters, quote};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ElementCandidate")]
pub struct Candidate {
    pub role: String,
    pub name: String,
    /// Its locators, as a step's `on` is written.
    pub on: String,
    /// Whether it is in a frame.
    pub frame: bool,
}

/// What a step looks for at one call.
pub struct Wanted<'a> {
    scope: &'a Scope,
    step: &'a Step,
    /// The values by which its locators tell its element from those of other records or options.
    known: Vec<Known>,
}

impl<'a> Wanted<'a> {
    pub fn new(scope: &'a Scope, step: &'a Step) -> Self {
        let bare = Step { on: step.on.clone(), ..Step::default() };
        Self { scope, step, known: values_of(scope, &scope.program.parameters_of(&[bare])) }
    }

    /// Every text by which the page may show those values.
    pub fn values(&self) -> Vec<String> {
        let arguments = self.known.iter().filter(|own| !own.is_key());
        arguments.flat_map(|own| spellings(&[(own.hole.clone(), vec![own.value.clone()])].into())).collect()
    }

    /// The page's controls that could take the step's action, the most alike first.
    pub fn nearest(&self, page: &Snapshot) -> Vec<usize> {
        let names: Vec<String> = self.step.names().iter().map(|own| letters(&self.scope.in_words(own))).collect();
        let values: Vec<String> = self.values().iter().map(|own| fold_case(own)).collect();
        let can_take_it = |node: &usize| {
            let (own, family) = (&page.nodes[*node], role::family(&page.nodes[*node].role));
            let fits = match self.step.action {
                Action::Fill => family == role::Family::Field,
                Action::Select => matches!(own.role.as_str(), "combobox" | "listbox"),
                Action::Check => family == role::Family::Toggle,
                _ => family != role::Family::Other,
            };
            fits && !own.reference.is_empty()
        };
        let rank = |node: &usize| {
            let mut around = page.texts(page.card(*node).unwrap_or(page.subtree(*node)));
            let shows_value = around.any(|(_, text)| values.iter().any(|value| fold_case(text).contains(value)));
            let has_role = self.step.on.iter().any(|own| own.role.as_ref() == Some(&page.nodes[*node].role));
            let name = letters(&name_of(page, *node));
            let likeness = names.iter().map(|own| strsim::sorensen_dice(own, &name)).fold(0.0, f64::max);
            std::cmp::Reverse((shows_value, (100.0 * likeness) as u8 + 50 * u8::from(has_role)))
        };
        let mut nodes: Vec<usize> = (0..page.nodes.len()).filter(can_take_it).collect();
        nodes.sort_by_cached_key(rank);
        nodes
    }

    /// Nothing if the element can't take the action, or no locator would give it for other values.
    pub fn candidate(&self, page: &Snapshot, node: usize, element: &Element) -> Option<Candidate> {
        let on = locators_of(element, &self.known, !self.known.is_empty());
        let is_usable = match self.step.action {
            Action::Select => element.control == Control::Select,
            Action::Fill => !matches!(element.control, Control::Select | Control::Opener),
            _ => true,
        };
        let text = on.serialize(toml_edit::ser::ValueSerializer::new()).ok().filter(|_| is_usable && !on.is_empty())?;
        Some(Candidate {
            role: page.nodes[node].role.clone(),
            name: name_of(page, node),
            on: text.to_string(),
            frame: element.in_frame,
        })
    }
}

fn name_of(page: &Snapshot, node: usize) -> String {
    if page.name(node).is_empty() { page.caption(node) } else { page.name(node).into_owned() }
}

impl Step {
    /// The names and the texts by which its locators know its element.
    pub fn names(&self) -> Vec<&crate::program::Template> {
        self.on.iter().filter_map(|own| own.name.as_ref().or(own.text.as_ref()).or(own.has.as_ref())).collect()
    }
}

impl Candidate {
    pub fn in_words(&self) -> String {
        format!("{} {}", self.role, quote(&self.name))
    }

    /// A program in which it is the element of the step at a place. The step's earlier locators come after its own, so
    /// that the tool still works on the app as it was.
    pub fn put_into(&self, program: &Program, at: usize) -> Option<Program> {
        let mut on = Vec::<Locator>::deserialize(self.on.parse::<toml_edit::de::ValueDeserializer>().ok()?).ok()?;
        let mut mended = program.clone();
        let step = mended.steps.get_mut(at)?;
        step.on.retain(|own| step.frame == self.frame && !on.contains(own));
        on.extend(step.on.drain(..).take(MAX_LOCATORS));
        (step.on, step.frame) = (on, self.frame);
        Some(mended)
    }
}

/// Nothing unless the step at a place only leads on.
pub fn without_step(program: &Program, at: usize) -> Option<Program> {
    let mut mended = program.clone();
    let step = (at < mended.steps.len()).then(|| mended.steps.remove(at))?;
    let only_leads = step.action == Action::Click && step.sends.is_empty();
    (only_leads && program.parameters_of(&[step]).is_empty()).then_some(mended)
}
