//! The workflow files of Agent Workflow Memory. Each workflow is a run that a model claims, with its placeholders as
//! its values. A model wrote these files, so headings and steps are read in all the ways that it tends to.

use std::sync::LazyLock;

use regex::Regex;
use trodden_page::text::{quote, tidy};
use trodden_page::{Action, Element, RunStep};

use super::Entry;

fn pattern(expression: &str) -> Regex {
    Regex::new(expression).expect("a fixed pattern")
}

static OPERATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[\s*\d.)-]*(?:\[([^\]]*)\])?\s*(.*?)\s*(?:->|→)\s*([A-Z]{3,}|(?i:click|type|select|hover))\b(?:[A-Z /]*:\s*(.*))?",
    )
});

/// A call as an entry of a list, perhaps after a remark in brackets.
static LISTED_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*(?:[-*]|\d+[.)])\s*(?:\([^)]*\)\s*)?`?[a-z_]+\(['"]"#));

pub fn is_one(head: &str) -> bool {
    head.contains("<action>") || head.lines().any(|line| OPERATION.is_match(line) || LISTED_CALL.is_match(line))
}

/// A line such as `[textbox]  From -> TYPE: {origin}`.
pub fn step(line: &str) -> Option<RunStep> {
    let found = OPERATION.captures(line)?;
    let value =
        found.get(4).map(|value| value.as_str().trim().trim_matches('"').to_owned()).filter(|value| !value.is_empty());
    let (action, value) = match found[3].to_uppercase().as_str() {
        "TYPE" => (Action::Fill, value),
        "SELECT" if value.is_some() => (Action::Select, value),
        "CLICK" | "SELECT" => (Action::Click, None),
        "ENTER" => (Action::Press, Some("Enter".to_owned())),
        other => (Action::from(other.to_owned()), value),
    };
    let role = found.get(1).and_then(|role| role.as_str().split([' ', '/']).next()).unwrap_or_default();
    let named = Element {
        role: trodden_page::role::canonical(role),
        name: found[2].trim_matches('"').to_owned(),
        ..Element::default()
    };
    let has_element = action.needs_target() || !named.name.is_empty();
    Some(RunStep {
        target: has_element.then(|| super::element::merged([named], &action)),
        action,
        value,
        ..RunStep::default()
    })
}

/// A call such as `fill('147', 'Pittsburgh')`, whose id meant something only on its page.
fn call(entry: &mut Entry, line: &str, thought: &str) {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"([a-z_]+)\(((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^)])*)\)(?:\s*(?://|#)[^"(]*"([^"]+)")?"#)
    });
    static ARGUMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,\s\[\]]+)"#));
    let Some(found) = CALL.captures(line) else { return };
    let mut arguments = ARGUMENT
        .captures_iter(&found[2])
        .filter_map(|argument| Some(argument.iter().skip(1).flatten().next()?.as_str().to_owned()));
    let (first, second) = (arguments.next(), arguments.next());
    let (action, id, value) = match &found[1] {
        "click" | "hover" => (Action::from(found[1].to_owned()), first, None),
        "fill" | "clear" => (Action::Fill, first, second.or(Some(String::new()))),
        "select_option" => (Action::Select, first, second),
        "press" => (Action::Press, first, second),
        "keyboard_press" => (Action::Press, None, first),
        "goto" => (Action::Goto, None, first),
        "go_back" => (Action::Back, None, None),
        name @ ("scroll" | "noop" | "send_msg_to_user" | "report_infeasible") => return entry.pass_over(name),
        name => return entry.cannot_carry(name, None),
    };
    // Only a placeholder in the id's place, or a comment after the call, names the element.
    let name = id.as_deref().filter(|id| id.contains(char::is_alphabetic)).map(|id| {
        tidy(&id.trim_end_matches("_id}").trim_end_matches("_id").replace(['{', '}', '_', '-', '<', '>'], " "))
    });
    let name = found.get(3).map(|quoted| quoted.as_str().to_owned()).or(name);
    let target =
        id.is_some().then(|| super::element::merged(name.map(|name| Element { name, ..Element::default() }), &action));
    let step = entry.push(action, target, value);
    step.thought = Some(tidy(thought)).filter(|thought| !thought.is_empty());
}

/// A line cut at its tags, each of which is a piece of its own.
fn pieces(line: &str) -> Vec<&str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"</?(?:think|action)>"));
    let edges = TAG.find_iter(line).flat_map(|tag| [tag.start(), tag.end()]);
    let edges: Vec<usize> = [0].into_iter().chain(edges).chain([line.len()]).collect();
    edges.windows(2).map(|edge| &line[edge[0]..edge[1]]).collect()
}

/// Each workflow that has a step, with the line of its heading.
pub fn read(text: &str) -> Vec<(usize, Entry)> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:#+\s*(?:Workflow[ \d]*:)?|[*\d.) ]*(?:Query|Workflow[ \d]*(?:name)?)\s*[:—-]|\d+\)\s)\s*(.*\w.*)")
    });
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{([^{}]+)\}"));
    let (mut entries, mut thought, mut block) = (vec![(1, Entry::default())], String::new(), "");
    for (whole, number) in text.lines().zip(1..) {
        for line in pieces(whole) {
            let Some((_, entry)) = entries.last_mut() else { break };
            match (line.trim(), block) {
                ("<think>", _) => (block, thought) = ("think", String::new()),
                ("<action>", _) => block = "action",
                ("</think>" | "</action>", _) => block = "",
                (_, "think") => thought.extend([line, " "]),
                (line, "action") if !line.is_empty() => call(entry, line, &std::mem::take(&mut thought)),
                (line, _) if LISTED_CALL.is_match(line) && !entry.run.task.is_empty() => call(entry, line, ""),
                (line, _) => match (step(line), HEADING.captures(line)) {
                    (Some(RunStep { action: Action::Other(name), .. }), _) if name == "wait" => entry.pass_over(&name),
                    (Some(RunStep { action: Action::Other(name), target, .. }), _) => entry.cannot_carry(&name, target),
                    (Some(step), _) => entry.run.steps.push(step),
                    (None, Some(heading)) => {
                        let mut next = Entry::default();
                        next.run.task = tidy(heading[1].trim_matches(['*', '`', ' ']).replace('_', " ").as_str());
                        entries.push((number, next));
                    }
                    (None, None)
                        if line.contains("->")
                            || !entry.run.steps.is_empty()
                                && line.starts_with(['-', '['])
                                && line.contains(char::is_alphabetic) =>
                    {
                        entry.notes.push(format!("line {number} names no operation, and is left out"));
                    }
                    (None, None) => {}
                },
            }
        }
    }
    entries.retain(|(_, entry)| !entry.run.steps.is_empty());
    for (_, Entry { run, .. }) in &mut entries {
        let mut values = Vec::new();
        let texts = run
            .steps
            .iter_mut()
            .flat_map(|step| step.value.iter_mut().chain(step.target.iter_mut().map(|target| &mut target.name)));
        for text in texts.filter(|text| !text.starts_with("{secret:")) {
            values.extend(PLACEHOLDER.captures_iter(text).map(|found| found[1].to_owned()));
            *text = PLACEHOLDER.replace_all(text, "$1").into_owned();
        }
        run.task = PLACEHOLDER.replace_all(&run.task, "\"$1\"").into_owned();
        for value in values.iter().filter(|_| !run.task.is_empty()).cloned().collect::<Vec<_>>() {
            if !run.task.contains(&value) {
                run.task += &format!(" {}", quote(&value));
            }
        }
    }
    entries
}
