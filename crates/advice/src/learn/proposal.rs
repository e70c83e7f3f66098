//! What a model says of a run, and the checks that it must pass against that run. Whatever fails is dropped, and the
//! rules' result stands in its place.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use trodden_page::Snapshot;
use trodden_page::run::{Action, Run};
use trodden_page::text::{Template, find_whole, name_key, quote, same_text, shorten, tidy};

use super::{Observed, cleaned, pages_of, segment};
use crate::lexicon::content_stems;
use crate::lexicon::form::Form;
use crate::memory::{Call, Condition, TaskSlot, Worded, Workflow, as_tool_name, holds_value};

const MAX_WORDS: usize = 160;
const MAX_LESSON: usize = 300;
/// How many of a page's headings and controls a model is shown.
const SHOWN_LANDMARKS: usize = 12;

/// A model's reply about a successful run. Steps count from 1.
#[derive(Clone, Debug, Deserialize)]
pub struct Induction {
    #[serde(default)]
    pub tool: String,
    /// Whether the run decided something by what it saw.
    #[serde(default)]
    pub decides: bool,
    pub intent: String,
    pub slots: Vec<TaskSlot>,
    pub stages: Vec<InducedStage>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct InducedStage {
    pub first: usize,
    pub last: usize,
    pub description: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// A model's reply about a failed run.
#[derive(Clone, Debug, Deserialize)]
pub struct Condensation {
    /// The step at which it went wrong, from 1.
    pub step: usize,
    /// The name of that step's element, which shows that the model means that step.
    pub element: String,
    pub lesson: String,
}

/// What is left of a reply once it has been checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) tool: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) decides: bool,
    intent: Option<String>,
    pub slots: Vec<TaskSlot>,
    stages: Vec<Stage>,
    /// Whether the run is cut into these stages. If not, they only describe the equal ones of the rules.
    pub segments: bool,
    lesson: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stage {
    steps: Range<usize>,
    description: Option<String>,
    before: Vec<String>,
    after: Vec<String>,
}

fn step_line(step: &Observed) -> String {
    let element = if step.node.is_some() {
        format!(" {} {}", step.role, quote(&shorten(&step.label, 80)))
    } else {
        String::new()
    };
    let value =
        if step.value().is_empty() { String::new() } else { format!(" with {}", quote(&shorten(step.value(), 200))) };
    let mark = if step.signs_in {
        " (signs in)"
    } else if step.effect.may_write() {
        " (may write)"
    } else {
        ""
    };
    let cells =
        step.node.and_then(|node| step.before.card(node)).into_iter().flat_map(|row| step.before.children(row.start));
    let mut row: Vec<String> = cells.map(|cell| shorten(&tidy(&step.before.name(cell)), 80)).collect();
    row.retain(|cell| !cell.is_empty());
    let row =
        if row.len() > 1 { format!(" in the row {}", quote(&shorten(&row.join(" | "), 300))) } else { String::new() };
    format!("{}{element}{row}{value}{mark}", step.action())
}

fn page_line(page: &Snapshot) -> String {
    let Condition { page: name, pattern, elements, .. } = Condition::of(page, &[]);
    format!("page {} at {pattern}: {}", quote(&name), elements[..elements.len().min(SHOWN_LANDMARKS)].join(", "))
}

/// A run's steps, numbered, with a line for each new page. It leaves out what the agent thought and said.
pub fn listing(run: &Run, is_cleaned: bool) -> String {
    let pages = pages_of(run);
    let steps = if is_cleaned { cleaned(run, &pages).0 } else { all_steps(run, &pages) };
    let (mut lines, mut shown) = (Vec::new(), String::new());
    // An action of the agent's own with no element, such as its last word, is its account and no deed.
    let is_deed = |(step, _): &(&Observed, usize)| step.node.is_some() || !matches!(step.action(), Action::Other(_));
    for (step, number) in steps.iter().zip(1..).filter(is_deed) {
        let page = page_line(step.before);
        if !step.before.url.is_empty() && std::mem::replace(&mut shown, page.clone()) != page {
            lines.push(page);
        }
        lines.push(format!("{number}. {}", step_line(step)));
    }
    lines.extend(run.final_page.is_some().then(|| format!("final {}", page_line(&pages[run.steps.len()].0))));
    lines.join("\n")
}

fn all_steps<'a>(run: &'a Run, pages: &'a [(Snapshot, Option<usize>)]) -> Vec<Observed<'a>> {
    super::understood(run, pages).0
}

/// The names in braces, or nothing if a brace is left open.
fn names_in(text: &str) -> Option<Vec<(Range<usize>, &str)>> {
    let name = |(start, _)| {
        let end = start + text[start..].find('}')?;
        Some((start..end + 1, &text[start + 1..end]))
    };
    text.match_indices('{').map(name).collect()
}

impl Proposal {
    /// Nothing if no part of the reply is borne out.
    pub fn of_induction(run: &Run, reply: Induction, prompt: String) -> Option<Self> {
        let pages = pages_of(run);
        let (steps, ..) = cleaned(run, &pages);
        let is_used = |value: &str| {
            let mut texts = steps.iter().flat_map(|step| [step.value(), &step.name, &step.after.url]);
            texts.any(|text| holds_value(text, &[value]))
                || steps.iter().any(|step| step.before.lists(value) || Form::of_units(value, step.value()).is_some())
        };
        let is_slot = |slot: &TaskSlot| {
            (1..=40).contains(&slot.name.len())
                && slot.name.chars().all(|c| c.is_alphanumeric() || c == '_')
                && find_whole(&run.task, &slot.value).iter().any(|found| found.len() < run.task.len() * 4 / 5)
                && is_used(&slot.value)
        };
        let slots: Vec<TaskSlot> = reply.slots.into_iter().filter(is_slot).collect();
        let task = crate::lexicon::wording::Task::new(&run.task);
        let quoted = task.quotes.iter().map(|quote| &run.task[quote.clone()]);
        let values: Vec<&str> = slots.iter().map(|slot| slot.value.as_str()).chain(quoted).collect();
        // Words are general if they hold no value, name only slots, and have to do with what they describe.
        let general = |text: &str, about: &str| {
            let (text, about) = (tidy(text), content_stems(about));
            let is_known = |(_, name): &(Range<usize>, &str)| slots.iter().any(|slot| slot.name == *name);
            let is_sound = text.len() <= MAX_WORDS && !holds_value(&text, &values) && !text.contains("://");
            (is_sound
                && names_in(&text)?.iter().all(is_known)
                && content_stems(&text).iter().any(|stem| about.contains(stem)))
            .then_some(text)
        };
        let stage = |stage: &InducedStage| {
            let range = stage.first.checked_sub(1)?..stage.last;
            let own = steps.get(range.clone()).filter(|own| !own.is_empty())?;
            let on = |page: &Snapshot, named: &[String]| {
                let elements = Condition::of(page, &values).elements.into_iter();
                let is_named = |element: &String| {
                    named.iter().any(|name| {
                        *element == name_key(name)
                            || element.split_once(' ').is_some_and(|(_, own)| own == name_key(name))
                    })
                };
                elements.filter(is_named).collect()
            };
            let about: Vec<&str> = own
                .iter()
                .flat_map(|step| [step.label.as_str(), &step.after.title])
                .chain([run.task.as_str()])
                .collect();
            Some(Stage {
                description: general(&stage.description, &about.join(" ")),
                before: on(own[0].before, &stage.before),
                after: on(own[own.len() - 1].after, &stage.after),
                steps: range,
            })
        };
        let stages: Vec<Stage> = reply.stages.iter().filter_map(stage).collect();
        // A sign-in and a write stay as the rules cut them, since what guards a write begins with its stage.
        let is_guarded =
            |stage: &Range<usize>| steps[stage.clone()].iter().any(|step| step.signs_in || step.effect.may_write());
        let keeps_guards = segment::segment(&steps)
            .into_iter()
            .filter(is_guarded)
            .all(|ours| stages.iter().any(|theirs| theirs.steps == ours));
        let intent = general(&reply.intent, &run.task);
        let tool = Some(as_tool_name(&reply.tool, ""))
            .filter(|name| !name.is_empty() && !holds_value(&name.replace('_', " "), &values));
        let mut proposal =
            Self { prompt, tool, decides: reply.decides, intent, slots, stages, segments: keeps_guards, lesson: None };
        proposal.segments = proposal.stages(steps.len()).is_some();
        (proposal.intent.is_some()
            || proposal.tool.is_some()
            || proposal.decides
            || proposal.stages.iter().any(|stage| stage.description.is_some()))
        .then_some(proposal)
    }

    /// Nothing unless it cites a step of the run, and names only what the run's pages or its task hold.
    pub fn of_condensation(run: &Run, reply: Condensation, prompt: String) -> Option<Self> {
        let pages = pages_of(run);
        let steps = all_steps(run, &pages);
        let (step, lesson) = (steps.get(reply.step.checked_sub(1)?)?, tidy(&reply.lesson));
        let is_held = |quote: &Range<usize>| {
            let text = &lesson[quote.clone()];
            holds_value(&run.task, &[text])
                || pages.iter().any(|(page, _)| page.nodes.iter().any(|node| holds_value(&node.name, &[text])))
        };
        let is_sound = (step.label.is_empty() || same_text(&shorten(&step.label, 80), &reply.element))
            && (12..=MAX_LESSON).contains(&lesson.len())
            && !lesson.contains("://")
            && crate::lexicon::wording::Task::new(&lesson).quotes.iter().all(is_held);
        is_sound.then(|| Self { prompt, lesson: Some(lesson), ..Self::default() })
    }

    /// The stages, if they cover this many steps in order.
    pub(super) fn stages(&self, steps: usize) -> Option<Vec<Range<usize>>> {
        let end = self.stages.iter().try_fold(0, |end, stage| (stage.steps.start == end).then_some(stage.steps.end))?;
        (self.segments && end == steps).then(|| self.stages.iter().map(|stage| stage.steps.clone()).collect())
    }

    /// Gives the workflow of a stage the model's words, and narrows its conditions to what the model found telling.
    pub(super) fn describe(&self, steps: &Range<usize>, workflow: &mut Workflow, call: &Call, slots: &[TaskSlot]) {
        let Some(stage) = self.stages.iter().find(|stage| stage.steps == *steps) else { return };
        let hole = |(range, name): (Range<usize>, &str)| {
            let value = &self.slots.iter().find(|slot| slot.name == name)?.value;
            let is_fed = |argument: &crate::memory::Argument| {
                argument.task_slots().any(|slot| same_text(&slots[slot].value, value))
            };
            Some((range, call.arguments.iter().position(is_fed)?))
        };
        let template = stage
            .description
            .as_ref()
            .and_then(|text| Some(Template::cut(text, names_in(text)?.into_iter().map(hole).collect::<Option<_>>()?)));
        workflow.proposed = template.map(|words| Worded { words, prompt: self.prompt.clone() });
        for (condition, telling) in [(&mut workflow.before, &stage.before), (&mut workflow.after, &stage.after)] {
            condition.telling =
                telling.iter().filter(|element| condition.elements.contains(element)).cloned().collect();
        }
        workflow.describe();
    }

    /// Gives each slot the name that the model has for its value, if it named its tool too and no two are then alike.
    pub(super) fn name_slots(&self, slots: &mut [TaskSlot]) {
        let name = |slot: &TaskSlot| {
            self.slots.iter().find(|own| same_text(&own.value, &slot.value)).unwrap_or(slot).name.clone()
        };
        let names: Vec<String> = slots.iter().map(name).collect();
        if self.tool.is_some() && (0..names.len()).all(|at| !names[..at].contains(&names[at])) {
            slots.iter_mut().zip(names).for_each(|(slot, name)| slot.name = name);
        }
    }

    pub(super) fn intent(&self) -> Option<Worded<String>> {
        self.intent.clone().map(|words| Worded { words, prompt: self.prompt.clone() })
    }

    pub(super) fn lesson(&self) -> Option<Worded<String>> {
        self.lesson.clone().map(|words| Worded { words, prompt: self.prompt.clone() })
    }
}
