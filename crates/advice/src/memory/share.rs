//! A route as a run that is fit for another tenant.
//!
//! It is written afresh from a short list of parts: the wording of the task, and each step's action, role and label.
//! Every value is replaced by an example. No address, condition, hint or other text of a page is looked at.

use trodden_page::Element;
use trodden_page::redact::placeholder;
use trodden_page::run::{Action, Run, RunStep};
use trodden_page::text::{quote, words};

use crate::lexicon::is_general;
use crate::memory::{AppMemory, Call, Phrasing, Source, Step, Workflow};

/// What stands for every value, with a letter after it.
const EXAMPLE: &str = "Example";

/// Or why it can't be shared.
pub fn example_run(memory: &AppMemory, phrasing: &Phrasing) -> Result<Run, &'static str> {
    let mut examples = vec![String::new(); phrasing.slots.len()];
    for (slot, letter) in phrasing.template.slots().zip('A'..) {
        examples[slot] = format!("{EXAMPLE} {letter}");
    }
    let mut steps = Vec::new();
    for call in &phrasing.calls {
        let workflow = memory.workflows.get(&call.workflow).ok_or("a workflow of its route has been forgotten")?;
        for step in &workflow.steps {
            steps.push(example_step(workflow, step, call, &examples)?);
        }
    }
    let task = phrasing.template.render(|slot| quote(&examples[slot]));
    // A value that was in quotes has them twice now.
    let task = ["\"\"", "'\"", "\"'", "“\"", "\"”"].iter().fold(task, |task, doubled| task.replace(doubled, "\""));
    Ok(Run { task, steps, ..Run::default() })
}

fn example_step(workflow: &Workflow, step: &Step, call: &Call, examples: &[String]) -> Result<RunStep, &'static str> {
    let value = |slot: usize| match call.arguments.get(slot).map(|argument| (&argument.source, &argument.seen))? {
        (Source::Task { template, .. }, _) => template.try_render(|slot| examples.get(slot).cloned()),
        (Source::Secret(name), _) => Some(placeholder(name)),
        (Source::Unexplained, _) if workflow.signs_in => Some("user".to_owned()),
        // An option that no task named is a word of the interface.
        (Source::Unexplained, option) if step.action == Action::Select => Some(option.clone()),
        _ => None,
    };
    let unexplained = "a step takes a value that its task doesn't give";
    let types_own_text = matches!(step.action, Action::Fill | Action::Upload)
        && step.value.iter().any(|text| text.wording().contains(char::is_alphanumeric));
    if step.action == Action::Goto {
        return Err("a step goes to an address");
    } else if types_own_text || !step.is_replayable() {
        return Err(unexplained);
    }
    let target = step.target.as_ref().map(|target| {
        let name = if target.name.is_empty() { target.caption.clone() } else { target.name.try_render(value)? };
        let near = target.row.map_or(Some(String::new()), value)?;
        Some(Element { role: target.role.clone(), name, near, ..Element::default() })
    });
    Ok(RunStep {
        action: step.action.clone(),
        target: target.map(|target| target.ok_or(unexplained)).transpose()?,
        value: step.value.as_ref().map(|text| text.try_render(value).ok_or(unexplained)).transpose()?,
        effect: Some(step.effect),
        ..RunStep::default()
    })
}

/// The words of an example run that are not those of web interfaces in general, each once.
pub fn own_words(run: &Run) -> Vec<String> {
    let of_step = |step: &RunStep| {
        let value = step.value.iter().filter(|_| matches!(step.action, Action::Fill | Action::Select | Action::Upload));
        step.target
            .iter()
            .flat_map(|target| [&target.name, &target.near])
            .chain(value)
            .flat_map(|text| words(text))
            .collect::<Vec<_>>()
    };
    let mut found: Vec<String> = run.steps.iter().flat_map(of_step).chain(words(&run.task)).collect();
    let is_example = |word: &str| {
        crate::memory::holds_value(&format!("{EXAMPLE} {}", placeholder(trodden_page::redact::PASSWORD)), &[word])
            || word.len() == 1 && word.contains(char::is_alphabetic)
    };
    found.retain(|word| !is_general(word) && !is_example(word));
    found.sort();
    found.dedup();
    found
}
