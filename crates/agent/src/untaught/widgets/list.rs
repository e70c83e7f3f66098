//! A list that the page draws itself: open it, narrow it, pick the one entry with the name, and see that it holds.

use trodden_advice::ground::{Miss, lists};
use trodden_advice::task::BoundStep;
use trodden_browser::Obstacle;
use trodden_page::run::Effect;
use trodden_page::text::{plain, quote, words};
use trodden_page::{Action, RunStep, Snapshot};
use trodden_tool::StopKind;

use super::control::{Control, run_step};
use crate::untaught::halt::{Halt, OrHalt, stop};
use crate::untaught::step_failure::{StepFailure, Try};
use crate::untaught::tab::Tab;

/// How often the page may change before its entries count as complete, and how often a moving entry is aimed at.
const MAX_LOOKS: usize = 6;
const MAX_TRIES: usize = 30;
const ENTRY_ROLES: [&str; 4] = ["option", "menuitem", "button", "listitem"];

/// A list under way.
struct Choice<'c> {
    control: &'c Control<'c>,
    /// The page before it was opened.
    closed: Snapshot,
    /// The role of the example's entry.
    role: &'c str,
}

pub fn choose(control: &Control, tab: &mut Tab) -> Try<()> {
    let (step, list) = (control.step, control.step.list.as_ref());
    let picks = list.and_then(|list| step.workflow.steps[list.picks].target.as_ref());
    let choice = Choice { control, closed: tab.page.clone(), role: picks.map_or("option", |target| &target.role) };
    let types_first = step.step().action == Action::Fill;
    let is_open = control.node(tab).is_some_and(|node| tab.page.nodes[node].state.expanded == Some(true));
    // A list's field may take text only while the list is open.
    let is_locked = control.node(tab).is_some_and(|node| tab.page.nodes[node].state.is_read_only);
    if (!types_first || is_locked) && !is_open {
        if let Err(obstacle) = tab.act(&Action::Click, control.reference, "")? {
            return Ok(Err(StepFailure::Obstacle(obstacle)));
        }
        tab.record(
            RunStep { action: Action::Click, value: None, effect: Some(Effect::Read), ..control.run_step() },
            &format!("open {}", step.target_in_words()),
        );
        tab.observe()?;
    }
    let entry = match choice.find(tab, types_first)? {
        Ok(entry) => entry,
        Err(StepFailure::Miss(miss)) => {
            return stop(StopKind::NoOption, format!("can't {step}: {miss}"));
        }
        Err(step_failure) => return Ok(Err(step_failure)),
    };
    let name = tab.page.name(entry).into_owned();
    let pick = RunStep {
        action: Action::Click,
        workflow_step: Some(list.map_or(step.index, |list| list.picks) + 1),
        ..run_step(step, control.writes)
    };
    choice.click(tab, entry, pick, &step.to_string())?;
    if let Some(confirms) = list.and_then(|list| list.confirms.as_deref()) {
        let node = choice.locate(tab, confirms)?;
        choice.click(tab, node, run_step(confirms, control.writes), &confirms.to_string())?;
    }
    let is_shown = |page: &Snapshot| {
        let holds = |text: &str| [&name, control.value].iter().any(|wanted| plain(text).contains(&plain(wanted)));
        page.nodes.iter().any(|node| {
            (node.role != "option" || node.state.selected || node.state.checked)
                && (holds(&node.name) || holds(&node.value))
        })
    };
    if control.writes
        || tab.page.url != choice.closed.url
        || is_shown(&tab.page)
        || tab.observe_change()? && is_shown(&tab.page)
    {
        return Ok(Ok(()));
    }
    Err(choice.fault(&format!("it doesn't show {} after the pick", quote(&name))))
}

impl Choice<'_> {
    fn fault(&self, what: &str) -> Halt {
        Halt::misfit(&self.control.step.workflow.id, format!("can't {}: {what}", self.control.step))
    }

    fn pick(&self, page: &Snapshot, accepts_part: bool) -> Result<usize, Miss> {
        lists::pick(page, &lists::offered(page, &self.closed, self.role), &self.control.step.entry, accepts_part)
    }

    /// Whether the entries are those of a list of the browser's own that the page had before, so that no more are to come.
    fn is_complete(&self, page: &Snapshot) -> bool {
        let offered = lists::offered(page, &self.closed, self.role);
        let is_drawn = |list: usize| self.closed.options(list).eq(offered.iter().map(|&entry| page.name(entry)));
        offered.len() > 1
            && (0..self.closed.nodes.len()).filter(|&node| self.closed.nodes[node].role == "combobox").any(is_drawn)
    }

    /// An entry with only part of the name counts once no more entries come.
    fn await_entry(&self, tab: &mut Tab) -> OrHalt<Result<usize, Miss>> {
        for _ in 0..MAX_LOOKS {
            if self.pick(&tab.page, self.is_complete(&tab.page)).is_ok() || !tab.observe_change()? {
                break;
            }
        }
        Ok(self.pick(&tab.page, true))
    }

    fn find(&self, tab: &mut Tab, types_first: bool) -> Try<usize> {
        let (control, narrows) =
            (self.control, self.control.step.list.as_ref().and_then(|list| list.narrows.as_deref()));
        if !types_first
            && narrows.is_none()
            && let Ok(entry) =
                self.await_entry(tab)?.and_then(|_| self.pick(&tab.page, lists::focused_field(&tab.page).is_none()))
        {
            return Ok(Ok(entry));
        }
        let field = match narrows {
            _ if types_first => control.node(tab),
            Some(narrows) => lists::focused_field(&tab.page).map_or_else(|| self.locate(tab, narrows), Ok).map(Some)?,
            None => lists::focused_field(&tab.page),
        };
        // Some lists search only by the start of one word.
        let first_word = words(control.value).into_iter().next().filter(|word| word.len() < control.value.len());
        for (attempt, text) in [control.value.to_owned()].into_iter().chain(first_word).enumerate() {
            let Some(reference) = field
                .and_then(|field| tab.page.nodes.get(field))
                .map(|node| node.reference.clone())
                .filter(|_| attempt == 0)
                .or_else(|| tab.steps.last()?.reference.clone().filter(|_| field.is_some()))
            else {
                break;
            };
            match tab.act(&Action::Fill, Some(&reference), &text)? {
                // The list's own button has the cursor, so all its entries are on offer.
                Err(Obstacle::NotEditable) if !types_first => {
                    return Ok(self.pick(&tab.page, true).map_err(StepFailure::Miss));
                }
                Err(obstacle) => return Ok(Err(StepFailure::Obstacle(obstacle))),
                Ok(()) => {}
            }
            let typed = RunStep {
                action: Action::Fill,
                reference: Some(reference),
                value: Some(text.clone()),
                ..run_step(narrows.unwrap_or(control.step), false)
            };
            tab.record(typed, &format!("type {} to narrow the list", quote(&text)));
            tab.observe()?;
            if let Ok(entry) = self.await_entry(tab)? {
                return Ok(Ok(entry));
            }
        }
        if field.is_none() {
            tab.scroll_through("its entries", false, &mut |page, _| self.pick(page, false).is_ok())?;
        }
        Ok(self.pick(&tab.page, field.is_none()).map_err(StepFailure::Miss))
    }

    fn locate(&self, tab: &mut Tab, step: &BoundStep) -> OrHalt<usize> {
        for _ in 0..MAX_LOOKS {
            match self.control.clause.locate(step, &tab.page, None) {
                Ok(node) => return Ok(node),
                Err(_) if tab.observe_change()? => {}
                Err(miss) => return Err(self.fault(&format!("{}: {miss}", step.target_in_words()))),
            }
        }
        Err(self.fault("the page keeps changing"))
    }

    fn click(&self, tab: &mut Tab, node: usize, step: RunStep, words: &str) -> OrHalt {
        let reference = tab.page.nodes[node].reference.clone();
        for tries in 1.. {
            match tab.act(&Action::Click, Some(&reference), "")? {
                Ok(()) => break,
                Err(obstacle) if tries == MAX_TRIES => return Err(self.fault(&obstacle.to_string())),
                Err(_) => drop(tab.browser.await_change(std::time::Duration::from_millis(30))?),
            }
        }
        tab.record(RunStep { reference: Some(reference), ..step }, words);
        tab.observe()
    }
}

/// For a step that no run has shown: opens the list at a node, and gives the ref of its one entry with a name.
pub fn reveal(tab: &mut Tab, node: usize, label: &str) -> OrHalt<Result<String, Miss>> {
    let closed = tab.page.clone();
    // No run has shown what role the entries have.
    let pick_as = |page: &Snapshot, may_be_part: bool| {
        let wanted = trodden_advice::task::Entry::Option { label: label.to_owned(), may_be_part };
        let picks =
            ENTRY_ROLES.map(|role| lists::pick(page, &lists::offered(page, &closed, role), &wanted, may_be_part));
        picks
            .into_iter()
            .reduce(|first, later| first.or_else(|miss| later.map_err(|_| miss)))
            .unwrap_or(Err(Miss::Absent))
    };
    let pick = |page: &Snapshot| pick_as(page, lists::focused_field(page).is_none());
    if closed.nodes[node].state.expanded != Some(true) {
        tab.explore(Action::Click, Some(node), "", ", to open it")?;
    }
    if let Some(field) = lists::focused_field(&tab.page).filter(|_| pick(&tab.page).is_err()) {
        tab.explore(Action::Fill, Some(field), label, ", to narrow the list")?;
    }
    for _ in 0..MAX_LOOKS {
        if pick(&tab.page).is_ok() || !tab.observe_change()? {
            break;
        }
    }
    Ok(pick_as(&tab.page, true).map(|entry| tab.page.nodes[entry].reference.clone()))
}
