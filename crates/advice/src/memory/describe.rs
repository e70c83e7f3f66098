//! Words for a workflow and its steps, made from what the pages did and never from an example's values.

use trodden_page::run::{Action, Effect};
use trodden_page::text::{self, Template, list, quote, shorten, with_initial};

use super::{Condition, Step, Target, Workflow};
use crate::lexicon::{is_vague, lexicon, names_a_dismissal, names_a_search};
use crate::memory::place;

const MAX_LABEL: usize = 40;
const MAX_LISTED_FIELDS: usize = 4;

impl Workflow {
    /// Words the description, and each step's state and reason, from the steps and conditions as they are now.
    pub fn describe(&mut self) {
        let proposed = self.proposed.as_ref().map(|proposed| with_initial(&self.show(&proposed.words), true));
        self.description = self.title.clone().or(proposed).unwrap_or_else(|| with_initial(&self.summary(), true));
        for index in 0..self.steps.len() {
            (self.steps[index].state, self.steps[index].reason) = (self.state(index), self.reason(index));
        }
    }

    /// A slot as its constant or as `{name}`.
    pub fn show_slot(&self, slot: usize) -> String {
        match self.constant(slot) {
            _ if self.slots[slot].is_secret => trodden_page::redact::placeholder(&self.slots[slot].name),
            Some(constant) => constant.to_owned(),
            None => format!("{{{}}}", self.slot_name(slot)),
        }
    }

    pub fn show(&self, template: &Template) -> String {
        template.render(|slot| self.show_slot(slot))
    }

    /// A step's action in words, with whatever came from a page in quotes.
    pub fn action_text(&self, step: &Step) -> String {
        let quoted = |template: &Template| quote(&shorten(&self.show(template), 100));
        let target = step.target.as_ref().map(|target| self.target_text(target));
        let action = one_word(step.action.name());
        match (target, step.value.as_ref().map(quoted)) {
            (Some(target), Some(value)) if step.action == Action::Fill => format!("fill {target} with {value}"),
            (Some(target), Some(value)) => format!("{action} {value} in {target}"),
            (Some(object), None) | (None, Some(object)) => format!("{action} {object}"),
            (None, None) => action,
        }
    }

    pub fn target_text(&self, target: &Target) -> String {
        let quoted = |template: &Template| quote(&shorten(&self.show(template), 100));
        let name = match target.name.is_empty() {
            false => format!(" {}", quoted(&target.name)),
            true if target.caption.is_empty() => String::new(),
            true => format!(" beside {}", quote(&target.caption)),
        };
        let place = match (target.row, target.position) {
            (Some(row), _) => format!(" in the row of {}", quoted(&Template::slot(row))),
            (None, Some((index, _))) if index > 0 => format!(" (no. {})", index + 1),
            _ => String::new(),
        };
        format!("{}{name}{place}", one_word(&target.role))
    }

    /// A step's action with what repairs have shown of it.
    pub fn step_text(&self, step: &Step) -> String {
        let opener = step.opener.as_ref().map(|opener| format!(" (behind {})", self.target_text(opener)));
        let optional = if step.is_optional { " (if it is there)" } else { "" };
        format!("{}{}{optional}", self.action_text(step), opener.unwrap_or_default())
    }

    fn label(&self, target: &Target) -> String {
        let name = if target.name.is_empty() { target.caption.clone() } else { self.show(&target.name) };
        let name = text::bare_name(&name);
        let name = name.split(['(', ';']).next().filter(|head| !head.trim().is_empty()).unwrap_or(name);
        let name = name.split(": ").next().unwrap_or(name).trim();
        let is_shouted = name.len() > 4 && !name.contains(char::is_lowercase) && !name.contains('{');
        shorten(&if is_shouted { with_initial(&name.to_lowercase(), true) } else { name.to_owned() }, MAX_LABEL)
    }

    fn step_label(&self, step: &Step) -> String {
        step.target.as_ref().map(|target| self.label(target)).unwrap_or_default()
    }

    /// What the page before is about: "ticket" on a ticket's page.
    fn subject(&self) -> Option<String> {
        subject_of(&self.before)
    }

    fn summary(&self) -> String {
        let Some(last) = self.steps.iter().rfind(|step| step.action != Action::Dialog).or(self.steps.last()) else {
            return self.description.clone();
        };
        if self.signs_in {
            return "Sign in".to_owned();
        }
        let edits: Vec<&Step> = self.steps.iter().filter(|step| step.edits()).collect();
        if edits.is_empty() {
            self.summary_of_clicks(last)
        } else if !self.may_write() && (self.is_search(last) || edits.iter().any(|step| self.is_search(step))) {
            self.summary_of_search(&edits, last)
        } else {
            self.summary_of_form(&edits, last)
        }
    }

    fn is_search(&self, step: &Step) -> bool {
        names_a_search(&self.step_label(step)) || step.target.as_ref().is_some_and(|target| target.role == "searchbox")
    }

    fn values(&self, edits: &[&Step]) -> String {
        let mut values: Vec<String> = Vec::new();
        for step in edits {
            let value = match &step.value {
                Some(value) if self.show(value).contains('{') || self.show(value).is_empty() => self.show(value),
                Some(value) => {
                    format!("{} {}", lowered(&self.step_label(step)), quote(&shorten(&self.show(value), MAX_LABEL)))
                        .trim()
                        .to_owned()
                }
                None => self.step_label(step),
            };
            if !value.is_empty() && !values.contains(&value) {
                values.push(value);
            }
        }
        if values.len() > MAX_LISTED_FIELDS + 1 {
            values.truncate(MAX_LISTED_FIELDS);
            values.push("more".to_owned());
        }
        list(&values)
    }

    fn summary_of_search(&self, edits: &[&Step], last: &Step) -> String {
        let (values, button) = (self.values(edits), self.step_label(last));
        let listed = Some(&self.before.page)
            .filter(|page| self.before.pattern == self.after.pattern || **page == self.after.page);
        let listed =
            listed.filter(|page| !page.is_empty() && !page.ends_with(" page") && !lexicon().search_verbs.is_in(page));
        let listed = listed.map(|page| format!(" {page}")).unwrap_or_default();
        let field = Some(self.step_label(edits[0]))
            .filter(|field| names_a_search(field) && !lexicon().querying.is_in(field))
            .unwrap_or_default();
        let sorts = edits.iter().all(|step| lexicon().sorting.is_in(&self.step_label(step)));
        match last.action {
            _ if values.is_empty() => format!("Clear the search{}", listed.replacen(' ', " of ", 1)),
            _ if sorts => format!("Sort{listed} by {values}"),
            Action::Click if button.contains('{') => format!("Search{listed} for {values} and open {button}"),
            _ if lexicon().showing.is_in(&button) && (!listed.is_empty() || button.contains(' ')) => {
                if listed.is_empty() { format!("{button} for {values}") } else { format!("Show{listed} for {values}") }
            }
            _ if edits.len() > 1 || lexicon().filtering.is_in(&button) => format!("Filter{listed} by {values}"),
            _ if listed.is_empty() && field.contains(' ') => format!("Search for {values} with {}", quote(&field)),
            _ if last.action == Action::Fill => {
                format!("Type {values} into the search{}", listed.replacen(' ', " of ", 1))
            }
            _ => format!("Search{listed} for {values}"),
        }
    }

    fn summary_of_form(&self, edits: &[&Step], last: &Step) -> String {
        let button = if last.action == Action::Click && !last.edits() { self.step_label(last) } else { String::new() };
        let row = self.steps.iter().find_map(|step| step.target.as_ref()?.row).map(|row| self.show_slot(row));
        let form =
            self.before.dialog.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| self.before.page.clone());
        let of = match (&row, self.subject()) {
            (Some(row), _) => format!(" for {row}"),
            (None, _) if self.before.dialog.is_some() && !form.is_empty() => format!(" in {form}"),
            (None, Some(subject)) if place::of(&self.before.pattern).contains('*') => format!(" of the {subject}"),
            _ if form.is_empty() || form.ends_with(" page") => String::new(),
            _ => format!(" in {form}"),
        };
        let valued: Vec<&Step> = edits
            .iter()
            .copied()
            .filter(|step| step.value.is_some() || self.step_label(step).starts_with('{'))
            .collect();
        // A name without a capital or a space is mostly that of an icon in a font.
        let is_icon = button.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && self.is_watched;
        let is_telling = last.effect.may_write() && !is_icon && !is_vague(&button) && !button.contains('{');
        let opens_with_verb = |form: &str| text::words(form).first().is_some_and(|verb| lexicon().creating.is_in(verb));
        match valued.as_slice() {
            [] => {
                let mut ticked = edits
                    .iter()
                    .map(|step| self.step_label(step))
                    .filter(|label| !label.is_empty())
                    .collect::<Vec<_>>();
                ticked.truncate(MAX_LISTED_FIELDS);
                let verb = if edits[0].action == Action::Uncheck { "Untick" } else { "Choose" };
                let then = if button.is_empty() { String::new() } else { format!(" and {}", lowered(&button)) };
                format!(
                    "{verb} {}{}{then}",
                    if ticked.is_empty() { "the box".to_owned() } else { list(&ticked) },
                    of.replacen(" of ", " on ", 1)
                )
            }
            _ if is_telling && lexicon().transitive.is_in(&button) && !button.contains(' ') => {
                format!("{button} {}", self.values(&valued))
            }
            _ if is_telling => format!("{button} with {}", self.values(&valued)),
            _ if opens_with_verb(&form) && last.effect.may_write() => format!("{form} with {}", self.values(&valued)),
            [only] => {
                let value = only.value.as_ref().map_or_else(|| self.step_label(only), |value| self.show(value));
                let field = lowered(&self.step_label(only));
                match (value.contains('{'), row.is_some()) {
                    (false, true) => format!("{value}{of}"),
                    (true, _) if only.value.is_none() => format!("Choose {value}{of}"),
                    (true, _)
                        if field.len() < 3
                            || lexicon().plain_labels.has(&field)
                            || field.rsplit_once(' ').is_some_and(|(_, last)| lexicon().directions.has(last))
                            || field.split(' ').count() > 3 =>
                    {
                        format!("Enter {value}{}", of.replacen(" of ", " on ", 1))
                    }
                    (true, _) => format!("Set {field}{of} to {value}"),
                    (false, false) => format!("Set {field}{of} to {}", quote(&shorten(&value, MAX_LABEL))),
                }
            }
            _ => format!("{} {}{of}", if last.effect.may_write() { "Set" } else { "Enter" }, self.values(&valued)),
        }
    }

    fn summary_of_clicks(&self, last: &Step) -> String {
        let mut labels: Vec<String> =
            self.steps.iter().map(|step| self.step_label(step)).filter(|label| !label.is_empty()).collect();
        labels.dedup();
        let is_record = place::of(&self.after.pattern).contains('*') && self.after.pattern != self.before.pattern;
        let arrives = subject_of(&self.after).filter(|_| is_record);
        let on = self.subject().filter(|_| place::of(&self.before.pattern).contains('*'));
        let label = self.step_label(last);
        let row = last.target.as_ref().and_then(|target| target.row).map(|row| self.show_slot(row));
        let path = match labels.as_slice() {
            [first, _, _, .., last] => format!("{first} › … › {last}"),
            _ => labels.join(" › "),
        };
        let reached = Some(self.after.page.as_str()).filter(|page| !page.is_empty() && *page != self.before.page);
        match (&last.action, row) {
            (Action::Goto, _) => {
                format!("Go to {}", last.value.as_ref().map(|value| shorten(&self.show(value), 70)).unwrap_or_default())
            }
            (Action::Back, _) => "Go back".to_owned(),
            (Action::Other(name), _) => format!("Do {}, which can't be replayed", trodden_page::text::quote(name)),
            (_, Some(row)) if label.is_empty() => format!("Open {row}"),
            (action, _) if labels.is_empty() => match reached {
                Some(page) => format!("Open {page}"),
                None => format!(
                    "{action} {}",
                    last.target.as_ref().map_or("the page".to_owned(), |target| format!("the unnamed {}", target.role))
                ),
            },
            (_, Some(row)) if !label.is_empty() && !label.contains('{') => match arrives {
                Some(subject) if is_vague(&label) && !row.contains(&subject) => format!("{label} {subject} {row}"),
                _ if last.effect.may_write() || text::words(&label).first().is_some_and(|verb| is_vague(verb)) => {
                    format!("{label} {row}")
                }
                _ => format!("Open the {} of {row}", lowered(&label)),
            },
            _ if self.may_write() && last.effect == Effect::Write || names_a_dismissal(&label) => match on {
                Some(subject) if !super::holds_value(&path, &[&subject]) => format!("{path} on the {subject} page"),
                None if is_vague(&path) && !self.before.page.is_empty() => format!(
                    "{path} in {}",
                    self.before.dialog.as_ref().filter(|name| !name.is_empty()).unwrap_or(&self.before.page)
                ),
                _ => path,
            },
            _ if label.starts_with('{') && labels.len() == 1 => match arrives {
                Some(subject) if !label.contains(&subject) => format!("Open {subject} {label}"),
                _ if !self.before.page.is_empty() && !self.before.page.ends_with(" page") => {
                    format!("Open {label} from {}", self.before.page)
                }
                _ => format!("Open {label}"),
            },
            _ if label.contains('{') && labels.len() == 1 && !label.starts_with("Page") => label,
            _ if labels.len() == 3 && labels[1].starts_with('{') && self.may_write() => {
                format!(
                    "Choose {} under {}{}",
                    labels[1],
                    labels[0],
                    on.map(|subject| format!(" of the {subject}")).unwrap_or_default()
                )
            }
            _ if self.after.dialog.is_some() && self.before.dialog.is_none() => format!("Open the {path} dialog"),
            _ if labels.len() == 1
                && label.split_once(' ').is_some_and(|(verb, _)| lexicon().leading_verbs.is_in(verb)) =>
            {
                label
            }
            _ if is_vague(&path) => match (reached, on) {
                (Some(page), _) => format!("Go to {}{page}", if page.ends_with(" page") { "the " } else { "" }),
                (None, Some(subject)) => format!("{path} on the {subject} page"),
                (None, None) if self.before.page.is_empty() => path,
                (None, None) => format!("{path} in {}", self.before.page),
            },
            _ if self.after.pattern != self.before.pattern
                || last.target.as_ref().is_some_and(|target| target.role == "link") =>
            {
                format!("Go to {path}")
            }
            _ if self.before.page.is_empty() || self.before.page.ends_with(" page") => format!("Choose {path}"),
            _ => format!("Choose {path} in {}", self.before.page),
        }
    }

    fn state(&self, index: usize) -> String {
        let Some(before) = index.checked_sub(1).map(|before| &self.steps[before]) else {
            return match (self.before.dialog.as_deref(), self.before.page.as_str()) {
                (Some(""), _) => "in a dialog".to_owned(),
                (Some(dialog), _) => format!("in dialog {}", quote(dialog)),
                (None, "") => "on any page".to_owned(),
                (None, page) => format!("on {}", quote(page)),
            };
        };
        match before.action {
            _ if self.steps[index].action == Action::Dialog => "asked to confirm",
            Action::Fill | Action::Upload => "filled",
            Action::Select | Action::Check | Action::Uncheck => "chosen",
            Action::Hover => "menu open",
            Action::Click if before.edits() => "chosen",
            Action::Click if self.steps[index].edits() => "form shown",
            Action::Click => "expanded",
            _ => "same page",
        }
        .to_owned()
    }

    fn reason(&self, index: usize) -> String {
        let step = &self.steps[index];
        let is_last = index + 1 == self.steps.len();
        let follows_edit = self.steps[..index].iter().any(|step| step.edits());
        let reason = match step.action {
            _ if self.signs_in => {
                if is_last {
                    "to sign in"
                } else {
                    "to identify"
                }
            }
            Action::Dialog => "to answer it",
            Action::Fill if self.is_search(step) => "to search",
            Action::Check | Action::Uncheck | Action::Select => "to choose",
            Action::Fill | Action::Upload => "to enter it",
            _ if step.effect == Effect::Write || step.effect.may_write() && is_last && follows_edit => "to submit",
            _ if step.edits() || follows_edit && self.step_label(step).starts_with('{') && !is_last => "to choose",
            _ if !is_last => "to reveal more",
            _ if follows_edit => "to see results",
            _ if self.after.dialog.is_some() && self.before.dialog.is_none() => "to open a dialog",
            _ if self.after.page.is_empty() || self.after.page == self.before.page => "to go on",
            _ if text::name_key(&self.after.page) == text::name_key(&self.step_label(step)) => "to open it",
            _ => return format!("to reach {}", quote(&self.after.page)),
        };
        reason.to_owned()
    }
}

/// A label as it reads inside a sentence. Abbreviations keep their capitals.
fn lowered(label: &str) -> String {
    label.split(' ').map(|word| with_initial(word, false)).collect::<Vec<_>>().join(" ")
}

fn subject_of(condition: &Condition) -> Option<String> {
    place::subject(&condition.pattern).filter(|subject| subject.split(' ').count() <= 2)
}

/// A role or an action's name, which is printed without quotes and so must not hold a sentence.
fn one_word(name: &str) -> String {
    let word: String = name.chars().take_while(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(24).collect();
    if word.is_empty() { "element".to_owned() } else { word }
}
