//! A one-time code, in one field or in a box for each digit.

use trodden_page::{Action, role};

use super::control::Control;
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::Tab;

pub fn enter(control: &Control, tab: &mut Tab) -> Try<()> {
    let fields = tab.page.nodes[control.node(tab).unwrap_or(0)..].iter().filter(|node| role::is_field(&node.role));
    let boxes: Vec<String> = fields.map(|node| node.reference.clone()).collect();
    if boxes.len() != control.value.chars().count() {
        return control.act(tab);
    }
    for (reference, digit) in boxes.iter().zip(control.value.chars()) {
        if let Err(obstacle) = tab.act(&Action::Fill, Some(reference), &digit.to_string())? {
            return Ok(Err(StepFailure::Obstacle(obstacle)));
        }
    }
    tab.record(control.run_step(), &control.step.to_string());
    Ok(Ok(()))
}
