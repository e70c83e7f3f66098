//! A workflow as TOML, for a person to change.
//!
//! The text holds what a person can judge. The rest of a step, such as its hints and its earlier targets, is taken
//! over from the stored step that the text left as it was.

use serde::{Deserialize, Serialize};
use trodden_advice::Workflow;
use trodden_advice::memory::{Step, Target, Version};
use trodden_page::redact::placeholder;
use trodden_page::run::Effect;
use trodden_page::text::{Part, composed, list, quote};
use trodden_page::{Action, Secrets, Template, redact, role};

const MAX_BYTES: usize = 1 << 20;
const MAX_STEPS: usize = 200;

/// Why a text is not taken. A step is counted from 1.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    #[error("the text is of {given}, and the stored workflow is {current}")]
    Outdated { given: String, current: String },
    #[error("a workflow has 1 to {MAX_STEPS} steps, in at most 1 MiB of text")]
    Size,
    #[error("step {0}: {1}")]
    Step(usize, String),
    #[error("no step uses the slot {0}, so a task's value for it would be lost")]
    Unused(String),
}

impl Fault {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Syntax { .. } => "write TOML with the keys that the comment at its top lists",
            Self::Outdated { .. } => "get the workflow's text again, and repeat your change in it",
            Self::Size => "to take a workflow out of use, retire it",
            Self::Step(..) => "the comment at the top of the text says what a step may hold",
            Self::Unused(_) => "keep the slot in a step, or retire the workflow and record a new run",
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Text {
    id: String,
    version: usize,
    description: String,
    #[serde(default)]
    step: Vec<Line>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Line {
    action: String,
    role: Option<String>,
    name: Option<String>,
    beside: Option<String>,
    row: Option<String>,
    section: Option<String>,
    value: Option<String>,
    writes: Option<bool>,
    optional: Option<bool>,
}

/// How each slot is written. Slots that have always been equal share a name, and are numbered apart here.
fn slot_marks(workflow: &Workflow) -> Vec<String> {
    let mut marks: Vec<String> = Vec::new();
    for slot in 0..workflow.slots.len() {
        let name = workflow.slot_name(slot);
        let mark = |name: &str| if workflow.slots[slot].is_secret { placeholder(name) } else { format!("{{{name}}}") };
        let numbered = (2..).map(|number| mark(&format!("{name}#{number}")));
        marks.extend([mark(&name)].into_iter().chain(numbered).find(|mark| !marks.contains(mark)));
    }
    marks
}

fn spelled(template: &Template, marks: &[String]) -> String {
    let spell = |part: &Part| match part {
        Part::Text(text) => text.replace('{', "{{"),
        Part::Slot(slot) => marks[*slot].clone(),
    };
    template.0.iter().map(spell).collect()
}

fn template(text: &str, marks: &[String]) -> Result<Template, String> {
    let (mut plain, mut holes, mut rest) = (String::new(), Vec::new(), text);
    while let Some(brace) = rest.find('{') {
        plain += &rest[..brace];
        rest = &rest[brace..];
        if let Some(after) = rest.strip_prefix("{{") {
            (plain, rest) = (plain + "{", after);
            continue;
        }
        let slot = marks.iter().position(|mark| rest.starts_with(mark)).ok_or_else(|| {
            let mark = rest.split_inclusive('}').next().unwrap_or(rest);
            match redact::placeholder_name(mark) {
                Some(name) => format!("the secret {name} can't stand here, and has not been stored"),
                None if marks.is_empty() => format!("{} is no slot, and this workflow has none", quote(mark)),
                None => format!("{} is no slot; this workflow has {}", quote(mark), list(marks)),
            }
        })?;
        holes.push((plain.len()..plain.len(), slot));
        rest = &rest[marks[slot].len()..];
    }
    Ok(Template::cut(&(plain + rest), holes))
}

impl Line {
    fn of(step: &Step, marks: &[String]) -> Self {
        let given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let target = step.target.as_ref();
        Self {
            action: step.action.to_string(),
            role: target.map(|target| target.role.clone()),
            name: target.and_then(|target| given(&spelled(&target.name, marks))),
            beside: target.and_then(|target| given(&target.caption)),
            row: target.and_then(|target| Some(marks[target.row?].clone())),
            section: target.and_then(|target| given(&target.section)),
            value: step.value.as_ref().map(|value| spelled(value, marks)),
            writes: step.effect.may_write().then_some(true),
            optional: step.is_optional.then_some(true),
        }
    }

    fn element(&self) -> [&Option<String>; 5] {
        [&self.role, &self.name, &self.beside, &self.row, &self.section]
    }

    fn target(&self, marks: &[String]) -> Result<Option<Target>, String> {
        let Some(role) = self.role.as_deref().map(role::canonical) else {
            let is_bare = self.element().iter().all(|part| part.is_none());
            return if is_bare { Ok(None) } else { Err("its element needs a `role`, such as button".to_owned()) };
        };
        let row = self.row.as_ref().map(|row| marks.iter().position(|mark| mark == row.trim()));
        let target = Target {
            role,
            name: template(self.name.as_deref().unwrap_or_default(), marks)?,
            caption: self.beside.clone().unwrap_or_default(),
            row: row.map(|row| row.ok_or("`row` must be one slot")).transpose()?,
            section: self.section.clone().unwrap_or_default(),
            ..Target::default()
        };
        match target.name.slots().count() {
            _ if target.name.is_empty() && target.caption.is_empty() && target.row.is_none() => {
                Err("its element needs a `name`, a text `beside` it or a `row`".to_owned())
            }
            0 | 1 => Ok(Some(target)),
            _ => Err("a `name` may hold one slot at most".to_owned()),
        }
    }

    /// `stored` is a step of the workflow with the same element, if there is one.
    fn step(&self, stored: Option<&Step>, workflow: &Workflow, marks: &[String]) -> Result<Step, String> {
        let mut step = match stored {
            Some(stored) => stored.clone(),
            None => Step { target: self.target(marks)?, ..Step::default() },
        };
        step.action = Action::from(self.action.clone());
        step.value = self.value.as_ref().map(|value| template(value, marks)).transpose()?;
        step.effect = if self.writes == Some(true) { step.effect.max(Effect::Unknown) } else { Effect::Read };
        step.is_optional = self.optional == Some(true);
        let is_secret = |slot: usize| workflow.slots[slot].is_secret;
        let asks_for_secret = step.target.as_ref().and_then(|target| redact::by_label(target.label())).is_some()
            || stored.iter().flat_map(|stored| &stored.value).flat_map(Template::slots).any(is_secret);
        let takes_secret = step.value.iter().flat_map(Template::slots).any(is_secret);
        let is_secret_alone = step.action == Action::Fill && step.value.iter().all(|value| value.0.len() == 1);
        let names_secret = step.target.iter().flat_map(|target| target.name.slots().chain(target.row)).any(is_secret);
        let needs_value =
            step.action.enters_value() || matches!(step.action, Action::Press | Action::Goto | Action::Dialog);
        Err(match &step.action {
            Action::Other(name) => format!("{} is no action", quote(name)),
            action if action.needs_target() && step.target.is_none() => format!("{action} needs an element"),
            action if needs_value && step.value.is_none() => format!("{action} needs a `value`"),
            action if !needs_value && *action != Action::Scroll && step.value.is_some() => {
                format!("{action} takes no `value`")
            }
            _ if names_secret || takes_secret && !is_secret_alone => {
                "a secret can only be the whole value of a fill".to_owned()
            }
            Action::Fill if asks_for_secret && !takes_secret => {
                "its field takes a secret, and no such value is stored; keep the secret's slot".to_owned()
            }
            _ if step.is_optional && !step.may_be_gone() => {
                "only a click that finds the way can be `optional`".to_owned()
            }
            _ => return Ok(step),
        })
    }
}

pub fn write(workflow: &Workflow) -> String {
    let marks = slot_marks(workflow);
    let text = Text {
        id: workflow.id.clone(),
        version: workflow.versions().len(),
        description: workflow.description.clone(),
        step: workflow.steps.iter().map(|step| Line::of(step, &marks)).collect(),
    };
    let slots = if marks.is_empty() { "none".to_owned() } else { marks.join(" ").replace(char::is_control, " ") };
    format!(
        "# Change the description, or change, add, remove and reorder steps. Leave id and version as they are.\n\
         # action: click, fill, select, check, uncheck, press, hover, upload, goto, back, scroll, dialog,\n\
         #   dblclick, drag or prompt\n\
         # its element: role, and name, beside (the text by an unnamed one), row (a slot) and section\n\
         # value: what to enter; writes = true: it changes records; optional = true: the page may lack it\n\
         # Slots: {slots}. Write {{{{ for a brace.\n\n{}",
        toml::to_string(&text).expect("a workflow's text is plain data")
    )
}

/// The version that a changed text describes, with secrets masked.
pub fn read(text: &str, workflow: &Workflow, secrets: &Secrets) -> Result<Version, Fault> {
    let text = Some(text.trim_start_matches('\u{feff}')).filter(|text| text.len() <= MAX_BYTES).ok_or(Fault::Size)?;
    let parsed: Text = toml::from_str(text).map_err(|error| Fault::Syntax {
        line: 1 + text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count(),
        message: error.message().trim().replace('\n', "; "),
    })?;
    let [given, current] = [(&parsed.id, parsed.version), (&workflow.id, workflow.versions().len())]
        .map(|(id, version)| format!("version {version} of {id}"));
    if given != current {
        return Err(Fault::Outdated { given, current });
    } else if !(1..=MAX_STEPS).contains(&parsed.step.len()) {
        return Err(Fault::Size);
    }

    let marks = slot_marks(workflow);
    let stored: Vec<(Line, &Step)> = workflow.steps.iter().map(|step| (Line::of(step, &marks), step)).collect();
    let mut steps = Vec::new();
    for (at, mut line) in parsed.step.into_iter().enumerate() {
        (line.writes, line.optional) = (line.writes.filter(|&is| is), line.optional.filter(|&is| is));
        // Look-alikes have the same text, so the step in the same place is tried first.
        let candidates = || stored.get(at).into_iter().chain(&stored);
        if let Some((_, same)) = candidates().find(|(own, _)| *own == line) {
            steps.push((*same).clone());
            continue;
        }
        let akin = candidates().find(|(own, _)| own.element() == line.element()).map(|(_, step)| *step);
        for text in [&mut line.role, &mut line.name, &mut line.beside, &mut line.section, &mut line.value] {
            *text = text.take().map(|text| if marks.contains(&text) { text } else { secrets.mask(&text) });
        }
        steps.push(line.step(akin, workflow, &marks).map_err(|fault| Fault::Step(at + 1, fault))?);
    }
    let uses = |step: &Step, slot: usize| {
        let of_target = step.target.iter().flat_map(|target| target.name.slots().chain(target.row));
        of_target.chain(step.value.iter().flat_map(Template::slots)).any(|own| own == slot)
    };
    let is_lost = |&slot: &usize| workflow.slots[slot].usual.is_none() && !steps.iter().any(|step| uses(step, slot));
    if let Some(slot) = (0..marks.len()).find(is_lost) {
        return Err(Fault::Unused(marks[slot].clone()));
    }
    let description = composed(parsed.description.trim().to_owned());
    let title = match description {
        same if same == workflow.description => workflow.title.clone(),
        given => Some(secrets.mask(&given)).filter(|title| !title.is_empty()),
    };
    Ok(Version { title, steps })
}
