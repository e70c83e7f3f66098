//! A Playwright script in Python, with a function for each trusted workflow. A whole task signs in first.

use trodden_advice::memory::Step;
use trodden_advice::{AppMemory, Status, Workflow};
use trodden_page::text::Part;
use trodden_page::{Action, Template};

use super::{in_use, slug};

/// JSON's strings are Python's too, so no page text can end one.
fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `label` is that of the step's element.
fn value(workflow: &Workflow, template: &Template, label: &str) -> String {
    let part = |part: &Part| match *part {
        Part::Text(ref text) => literal(text),
        Part::Slot(slot) if workflow.slots[slot].is_secret => {
            format!("secret({})", literal(workflow.secret_for(&workflow.slots[slot].name, label)))
        }
        Part::Slot(slot) => {
            match workflow.constant(slot).or(workflow.slots[slot].usual.as_deref().filter(|_| workflow.signs_in)) {
                Some(usual) => format!("values.get({}, {})", literal(&workflow.slot_name(slot)), literal(usual)),
                None => format!("values[{}]", literal(&workflow.slot_name(slot))),
            }
        }
    };
    if template.is_empty() { literal("") } else { template.0.iter().map(part).collect::<Vec<_>>().join(" + ") }
}

fn line(workflow: &Workflow, step: &Step) -> String {
    let describe = |target: &trodden_advice::memory::Target| {
        let name = target
            .name
            .fixed()
            .map_or_else(|| value(workflow, &target.name, ""), |name| literal(trodden_page::text::bare_name(name)));
        let row =
            target.row.map(|row| format!(", row={}", value(workflow, &Template::slot(row), ""))).unwrap_or_default();
        let beside =
            if target.caption.is_empty() { String::new() } else { format!(", beside={}", literal(&target.caption)) };
        let place = target
            .position
            .filter(|_| target.row.is_none() && target.name.fixed().is_some())
            .map(|(place, _)| format!(".nth({place})"));
        format!("element(page, {}, {name}{row}{beside}){}", literal(&target.role), place.unwrap_or_default())
    };
    let element = step.target.as_ref().map(describe);
    let label = step.target.as_ref().map(|target| target.label()).unwrap_or_default();
    let given = step.value.as_ref().map(|given| value(workflow, given, label)).unwrap_or_default();
    match (&step.action, element) {
        (Action::Select, Some(element)) => format!("choose({element}, {given})"),
        (Action::Upload, Some(element)) => format!("{element}.set_input_files({given})"),
        (Action::Goto, _) => format!("goto(page, {given})"),
        (Action::Back, _) => "page.go_back()".to_owned(),
        (Action::Scroll, _) => "page.mouse.wheel(0, 800)".to_owned(),
        (Action::Dialog, _) => format!(
            "page.once(\"dialog\", lambda dialog: dialog.dismiss() if {given} == \"dismiss\" else dialog.accept())"
        ),
        (Action::Prompt, _) => format!("page.once(\"dialog\", lambda dialog: dialog.accept({given}))"),
        (Action::Drag, Some(element)) => {
            format!("{element}.drag_to({})", step.onto.as_ref().map(describe).unwrap_or_default())
        }
        (Action::Press, None) => format!("page.keyboard.press({given})"),
        (action, element) => format!("{}.{action}({given})", element.unwrap_or_default()),
    }
}

fn lines(workflow: &Workflow) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for step in workflow.steps.iter().filter(|step| !step.is_optional) {
        let opener = step.opener.as_ref().map(|opener| Step { target: Some(opener.clone()), ..Step::default() });
        lines.extend(opener.map(|opener| line(workflow, &opener)));
        // A dialog's answer must be ready before the step that opens it.
        lines.insert(lines.len().saturating_sub(usize::from(step.action.answers_dialog())), line(workflow, step));
    }
    lines
}

pub fn write(memory: &AppMemory) -> String {
    let (mut script, mut names) = (include_str!("script.py").to_owned(), Vec::new());
    for workflow in in_use(memory)
        .into_iter()
        .filter(|workflow| matches!(memory.status(workflow), Status::Trusted | Status::Suspect))
    {
        let parts: Vec<Workflow> =
            memory.callees(workflow).chain(workflow.calls.is_empty().then(|| workflow.clone())).collect();
        if parts.iter().flat_map(|part| &part.steps).any(|step| !step.is_replayable()) {
            continue;
        }
        let words = slug(&memory.description(workflow), 60).replace('-', "_");
        let name = if names.contains(&words) || !words.contains('_') || words.starts_with(|c: char| c.is_ascii_digit())
        {
            format!("{}_{words}", workflow.id.replace('-', "_"))
        } else {
            words
        };
        let slots = workflow.open_slots().filter(|&slot| {
            !(workflow.slots[slot].is_secret || parts[0].signs_in && workflow.slots[slot].usual.is_some())
        });
        let slots: Vec<String> = slots.map(|slot| literal(&workflow.slot_name(slot))).collect();
        let body: String = parts.iter().flat_map(lines).map(|line| format!("    {line}\n")).collect();
        script += &format!(
            "\n\ndef {name}(page: Page, values: Values) -> None:\n    {}\n{body}\n\nWORKFLOWS[{}] = ({name}, [{}])\n",
            literal(&memory.description(workflow)),
            literal(&name),
            slots.join(", ")
        );
        names.push(name);
    }
    script + "\nif __name__ == \"__main__\":\n    main()\n"
}
