//! Drag and drop.

use trodden_page::{Action, RunStep};
use trodden_tool::StopKind;

use super::control::Control;
use crate::untaught::halt::stop;
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::Tab;

pub fn drag(control: &Control, tab: &mut Tab) -> Try<()> {
    let dragged = control.node(tab);
    let Some(onto) = dragged.and_then(|node| control.clause.drop_place(control.step, &tab.page, node)) else {
        return Ok(Err(StepFailure::Doubt("the place to drop it is not on the page".to_owned())));
    };
    let (reference, before) = (tab.page.nodes[onto].reference.clone(), tab.page.fingerprint());
    if dragged == Some(onto) {
        return Ok(Ok(()));
    } else if let Err(obstacle) = tab.act(&Action::Drag, control.reference, &reference)? {
        return Ok(Err(StepFailure::Obstacle(obstacle)));
    }
    tab.record(RunStep { onto: Some(reference), ..control.run_step() }, &control.step.to_string());
    tab.observe()?;
    if tab.page.fingerprint() == before && !tab.observe_change()? {
        // A busy page may miss a drag, and one that writes nothing can be tried again.
        return if control.writes {
            stop(StopKind::Element, format!("can't {}: the page stayed as it was", control.step))
        } else {
            Ok(Err(StepFailure::Obstacle(trodden_browser::Obstacle::Moving)))
        };
    }
    Ok(Ok(()))
}
