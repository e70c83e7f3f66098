//! Agent Workflow Memory's text, in its form for Mind2Web, which names elements and needs no ids.

use trodden_advice::AppMemory;
use trodden_page::Action;

use super::{in_use, one_line};

pub fn write(memory: &AppMemory) -> String {
    let mut text = String::new();
    for workflow in in_use(memory).into_iter().filter(|workflow| workflow.calls.is_empty()) {
        text += &format!("## {}\n", one_line(&workflow.description));
        for step in &workflow.steps {
            let element = step.target.as_ref().map(|target| {
                let name = if target.name.is_empty() { target.caption.clone() } else { workflow.show(&target.name) };
                let row =
                    target.row.map(|row| format!(" in the row of {}", workflow.show_slot(row))).unwrap_or_default();
                format!("[{}]  {name}{row} ", target.role)
            });
            let operation =
                if step.action == Action::Fill { "TYPE".to_owned() } else { step.action.name().to_uppercase() };
            let value = step.value.as_ref().map(|value| format!(": {}", workflow.show(value))).unwrap_or_default();
            text += &(one_line(&format!("{}-> {operation}{value}", element.unwrap_or_default())) + "\n");
        }
        text += "\n";
    }
    text
}
