//! A recorded run as a test: what memory is shown at each step, and what counts as the right answer.

use std::collections::HashMap;

use trodden_advice::suggest::Suggestion;
use trodden_page::run::{Run, RunStep};
use trodden_page::text::{hash, same_text};
use trodden_page::{Element, Page, Snapshot};

/// How many elements stand on a page that is made up for a step that has none.
const LINEUP: usize = 50;

/// The elements that each app's runs have named, from which pages are made up.
#[derive(Default)]
pub struct Pool(HashMap<String, Vec<Element>>);

impl Pool {
    pub fn add(&mut self, app: &str, run: &Run) {
        let known = self.0.entry(app.to_owned()).or_default();
        for target in run.steps.iter().filter(|step| step.page.is_none()).filter_map(|step| step.target.as_ref()) {
            if known.iter().all(|other| other.role != target.role || other.name != target.name) {
                known.push(target.clone());
            }
        }
    }

    /// Gives each step without a page one that holds its target among others of the app, or else of other apps.
    /// The choice is the same every time.
    pub fn with_pages(&self, app: &str, mut run: Run) -> Run {
        for (position, step) in run.steps.iter_mut().enumerate().filter(|(_, step)| step.page.is_none()) {
            let Some(target) = &step.target else { continue };
            let order = |element: &Element| hash(&(&run.task, position, &element.role, &element.name));
            let is_other = |element: &&Element| element.role != target.role || element.name != target.name;
            let mut others: Vec<&Element> = self.0.get(app).into_iter().flatten().filter(is_other).collect();
            others.sort_by_cached_key(|element| order(element));
            if others.len() < LINEUP - 1 {
                let mut foreign: Vec<&Element> = self
                    .0
                    .iter()
                    .filter(|(other, _)| *other != app)
                    .flat_map(|(_, elements)| elements)
                    .filter(is_other)
                    .collect();
                foreign.sort_by_cached_key(|element| order(element));
                others.extend(foreign);
            }
            let mut elements: Vec<Element> = [target]
                .into_iter()
                .chain(others)
                .take(LINEUP)
                .enumerate()
                .map(|(index, element)| Element { reference: format!("e{index}"), ..element.clone() })
                .collect();
            elements.sort_by_cached_key(|element| hash(&order(element)));
            (step.page, step.reference) = (Some(Page { elements, ..Page::default() }), Some("e0".to_owned()));
        }
        run
    }
}

/// A step as an agent's history keeps it: the target by name, and the page by its address.
pub fn as_history(step: &RunStep, page: &Snapshot, node: Option<usize>) -> RunStep {
    let target = node.map(|node| Element {
        role: page.nodes[node].role.clone(),
        name: page.nodes[node].name.clone(),
        ..Element::default()
    });
    let page =
        (!page.url.is_empty()).then(|| Page { url: page.url.clone(), title: page.title.clone(), ..Page::default() });
    RunStep {
        page,
        target,
        action: step.action.clone(),
        value: step.value.clone(),
        error: step.error.clone(),
        ..RunStep::default()
    }
}

/// Mind2Web's operation F1: over the tokens of the action and its value.
pub fn operation_f1(suggestion: &Suggestion, step: &RunStep) -> f32 {
    let tokens = |action: &trodden_page::run::Action, value: &Option<String>| {
        let mut tokens: Vec<String> = [action.name()]
            .into_iter()
            .chain(value.iter().flat_map(|value| value.split_whitespace()))
            .map(str::to_lowercase)
            .collect();
        tokens.sort();
        tokens.dedup();
        tokens
    };
    trodden_page::text::overlap(&tokens(&suggestion.action, &suggestion.value), &tokens(&step.action, &step.value))
}

/// Whether an action and a value are the recorded ones.
pub fn is_operation(action: &trodden_page::run::Action, value: Option<&str>, step: &RunStep) -> bool {
    *action == step.action && same_text(value.unwrap_or_default(), step.value.as_deref().unwrap_or_default())
}
