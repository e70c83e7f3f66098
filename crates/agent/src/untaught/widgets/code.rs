//! A one-time code, in one field or in a box for each digit.

use trodden_page::{Action, role};

use super::control::Control;
use crate::untaught::session::Session;
use crate::untaught::step_failure::{StepFailure, Try};

pub fn enter(control: &Control, session: &mut Session) -> Try<()> {
    let fields =
        session.page.nodes[control.node(session).unwrap_or(0)..].iter().filter(|node| role::is_field(&node.role));
    let boxes: Vec<String> = fields.map(|node| node.reference.clone()).collect();
    if boxes.len() != control.value.chars().count() {
        return control.act(session);
    }
    for (reference, digit) in boxes.iter().zip(control.value.chars()) {
        if let Err(obstacle) = session.act(&Action::Fill, Some(reference), &digit.to_string())? {
            return Ok(Err(StepFailure::Obstacle(obstacle)));
        }
    }
    session.record(control.run_step(), &control.step.to_string());
    Ok(Ok(()))
}
