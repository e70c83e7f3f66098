//! Where a borrowed task leads on the pages of an app that memory has never seen.
//!
//! A scout follows these leads with writes blocked, and so drafts a run. The draft is learned like any other run and
//! then replayed, so a borrowed task passes every check that a known one does.

use super::{meaning, remedies, sign_in};
use crate::learn::Route;
use crate::lexicon::{Words, concept, concepts, is_record_noun, lexicon, names_a_write};
use crate::memory::{AppMemory, Reading, Shown};
use crate::page::{Snapshot, address, role};
use crate::redact::{PASSWORD, Redacted, placeholder};
use crate::run::{Action, Outcome};
use crate::task::{BorrowedClause, BoundTask, Clause, Field, Index, Objection, Purpose};
use crate::text::{name_key, option_for, quote, same_text, words};

/// How many nodes before a field's label the title of its panel may stand.
const PANEL_REACH: usize = 30;

/// A step of a draft.
pub struct DraftStep {
    pub action: Action,
    pub node: usize,
    pub value: Option<String>,
    pub writes: bool,
}

/// How a borrowed clause ends on a page.
pub enum Finish {
    Write(Vec<DraftStep>),
    Answer(String),
}

fn draft_step(action: Action, node: usize, value: Option<&str>) -> DraftStep {
    DraftStep { action, node, value: value.map(str::to_owned), writes: false }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn label(page: &Snapshot, node: usize) -> String {
    meaning::labels(page, node).into_iter().next().unwrap_or_default()
}

/// The steps that sign a user in on this page, if it has the form.
pub fn sign_in_steps(page: &Snapshot, user: &str, is_expected: bool) -> Option<Vec<DraftStep>> {
    let form = sign_in::Form::on(page).or_else(|| sign_in::Form::alone_on(page).filter(|_| is_expected))?;
    let secret = draft_step(Action::Fill, form.password, Some(&placeholder(PASSWORD)));
    let user = form.user.map(|node| draft_step(Action::Fill, node, Some(user)));
    Some(user.into_iter().chain([secret, draft_step(Action::Click, form.button, None)]).collect())
}

impl BorrowedClause {
    fn names_subject(&self, text: &str) -> bool {
        concepts(text).iter().any(|concept| self.subject.contains(concept))
    }

    /// Whether a page lists records of the task's kind. Elsewhere the same name may be another thing's.
    pub fn is_list(&self, page: &Snapshot) -> bool {
        let headline = page.nodes.iter().find(|node| node.role == "heading").map_or("", |node| &node.name);
        [page.title.as_str(), headline, &page.address().path].iter().any(|text| self.names_subject(text))
    }

    /// Whether a search has found records of the task's kind, by what its page or their links are called.
    pub fn has_found_its_kind(&self, page: &Snapshot) -> bool {
        let names_it =
            |node: usize| page.link(node).is_some_and(|link| self.names_subject(&address::Address::parse(&link).path));
        self.is_list(page) || self.record_openers(page).into_iter().all(names_it)
    }

    /// The links with the record's whole name, one for each page that they lead to. Where a list has no links, the
    /// cells with that name.
    pub fn record_openers(&self, page: &Snapshot) -> Vec<usize> {
        let is_named = |&node: &usize| self.record.as_ref().is_some_and(|record| same_text(&page.name(node), record));
        let mut links: Vec<usize> =
            meaning::controls(page).filter(|&node| page.link(node).is_some()).filter(is_named).collect();
        links.dedup_by_key(|node| page.link(*node));
        let is_cell = |&node: &usize| page.nodes[node].role == "cell" && !page.nodes[node].reference.is_empty();
        if links.is_empty() { (0..page.nodes.len()).filter(is_cell).filter(is_named).collect() } else { links }
    }

    /// The links that may lead to the list of such records, the plainest first.
    pub fn list_leads(&self, page: &Snapshot) -> Vec<usize> {
        let rank = |node: usize| {
            let (link, name) = (page.link(node)?, label(page, node));
            let words: Vec<String> =
                words(&name).into_iter().filter(|word| word.contains(char::is_alphabetic)).collect();
            let others =
                words.iter().filter(|word| !lexicon().whole_lists.has(word) && !self.names_subject(word)).count();
            let is_about = self.names_subject(&name)
                || others == 0 && !words.is_empty() && self.names_subject(&address::Address::parse(&link).path);
            let is_safe = !lexicon().partial_lists.is_in(&name) && !names_a_write(&name, true);
            let is_here = address::origin(&link) == address::origin(&page.url);
            (is_about && is_safe && is_here && others <= 4).then_some((others, node))
        };
        let mut ranked: Vec<(usize, usize)> = meaning::controls(page).filter_map(rank).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, node)| node).collect()
    }

    /// The control that opens the form for a new record. A bare "Add" counts where its address names the kind.
    pub fn form_lead(&self, page: &Snapshot) -> Option<usize> {
        let allowed = [self.subject.as_slice(), &[concept("create")]].concat();
        let opens = |&node: &usize| {
            let (name, link) = (label(page, node), page.link(node).unwrap_or_default());
            let path = address::Address::parse(&link).path;
            let kind = words(&path).into_iter().rfind(|word| is_record_noun(word.trim_end_matches('s')));
            let said = Words::of_label(&name, false);
            matches!(page.nodes[node].role.as_str(), "link" | "button")
                && said.concepts.contains(&concept("create"))
                && said.is_among(&allowed)
                && (self.names_subject(&name)
                    || kind.map_or_else(|| self.is_list(page), |kind| self.names_subject(&kind)))
        };
        meaning::controls(page).find(opens)
    }

    /// The controls that may show more of a record's fields, those that say "edit" first.
    pub fn field_leads(&self, page: &Snapshot) -> Vec<usize> {
        let allowed = [self.subject.as_slice(), &[concept("edit")]].concat();
        let edits = |&node: &usize| {
            let name = label(page, node);
            lexicon().editing.is_in(&name)
                && lexicon()
                    .unfolding
                    .iter()
                    .chain(lexicon().form_openers.iter())
                    .any(|word| words(&name).iter().any(|own| own == word))
                && Words::of_label(&name, false).is_among(&allowed)
                && page
                    .link(node)
                    .is_none_or(|link| link.starts_with(page.url.split(['?', '#']).next().unwrap_or_default()))
                && page.look_alikes(node).len() == 1
        };
        let mut leads: Vec<usize> = meaning::controls(page).filter(edits).collect();
        leads.sort_by_key(|&node| !self.names_subject(&label(page, node)));
        let others = self.panel_links(page).chain(remedies::disclosures(page)).chain(remedies::tabs(page));
        leads.extend(others.filter(|node| !leads.contains(node)).collect::<Vec<_>>());
        leads
    }

    /// What the task's fields are called. A deed may be the setting of a status.
    fn field_labels(&self) -> Vec<&str> {
        match &self.purpose {
            Purpose::Enter(fields) => fields.iter().flat_map(|field| &field.labels).map(String::as_str).collect(),
            Purpose::Read(labels) => labels.iter().map(String::as_str).collect(),
            Purpose::Do(_) => lexicon().state_nouns.iter().collect(),
        }
    }

    fn is_field_label(&self, text: &str) -> bool {
        let theirs = Words::of_label(text, true);
        self.field_labels().into_iter().any(|label| Words::of_label(label, true).means(&theirs, &self.subject))
    }

    /// The links that a field names, and the titles of the panels that show a field, which lead to the same record's forms.
    pub fn panel_links(&self, page: &Snapshot) -> impl Iterator<Item = usize> {
        let keys = page.address().keys();
        let other_view = move |node: usize| {
            let link = address::Address::parse(&page.link(node).filter(|_| !page.name(node).is_empty())?);
            let is_of_record = !keys.is_empty() && keys.iter().all(|key| link.local().contains(key));
            (is_of_record && link.path != page.address().path).then_some(link)
        };
        let labelled = page.texts(0..page.nodes.len()).filter(|(_, text)| self.is_field_label(text));
        let is_synonym = |text: &str| self.field_labels().into_iter().all(|label| name_key(label) != name_key(text));
        // "Reply" may mean what "Comment" does on one app, and send a mail on another.
        let labelled = labelled.filter(move |&(node, text)| page.nodes[node].role != "link" || !is_synonym(text));
        labelled.filter_map(move |(node, _)| match (&self.purpose, page.nodes[node].role.as_str()) {
            // A link can't enter a value by itself, but its address may do a deed.
            (Purpose::Enter(_), "link") => other_view(node).map(|_| node),
            // A panel with a field of that name is a form for something else.
            _ if page.nodes[node..].iter().take(4).any(|next| role::is_field(&next.role)) => None,
            _ => (node.saturating_sub(PANEL_REACH)..node)
                .rfind(|&title| other_view(title).is_some_and(|link| link.query == page.address().query)),
        })
    }

    /// The rest of the task on this page, or what the page lacks for it.
    pub fn finish(&self, page: &Snapshot) -> Result<Finish, String> {
        if let Some(record) = self.record.as_ref().filter(|record| Shown::find(page, 0, record).is_empty()) {
            return Err(format!("the page doesn't show that it is about {}", quote(record)));
        }
        let (mut steps, deeds) = match &self.purpose {
            Purpose::Read(_) => {
                let reading = Reading::only(page, None, |label| self.is_field_label(label));
                let answer =
                    reading.and_then(|reading| reading.read_as_text(page).or_else(|| reading.read(page, None)));
                return answer.map(Finish::Answer).ok_or("the page has no single value with that meaning".to_owned());
            }
            Purpose::Do(verb) => (vec![self.deed(page, verb)?], Vec::new()),
            Purpose::Enter(fields) => {
                let is_comment = fields.iter().any(|field| field.means(concept("comment")));
                let deeds = [("create", self.record.is_none() || is_comment), ("comment", is_comment)];
                let steps = fields.iter().map(|field| self.entry(page, field)).collect::<Result<Vec<_>, _>>()?;
                (steps, deeds.into_iter().filter(|(_, applies)| *applies).map(|(deed, _)| concept(deed)).collect())
            }
        };
        steps.sort_by_key(|draft_step| draft_step.node);
        let last = &steps[steps.len() - 1];
        if steps.windows(2).any(|pair| pair[0].node == pair[1].node) {
            return Err("two values would go into one field".to_owned());
        } else if !last.writes {
            let button = meaning::sender(page, last.node, &deeds, &self.subject);
            let button = button.ok_or("the form has no single button that only sends it")?;
            steps.push(DraftStep { writes: true, ..draft_step(Action::Click, button, None) });
        }
        Ok(Finish::Write(steps))
    }

    fn entry(&self, page: &Snapshot, field: &Field) -> Result<DraftStep, String> {
        let called = field.labels.iter().map(|label| meaning::fields_called(page, label, &self.subject));
        let node = called.into_iter().find(|found| !found.is_empty()).and_then(|found| only(found.into_iter()));
        let node = node.filter(|&node| !page.nodes[node].state.disabled);
        let node =
            node.ok_or_else(|| format!("the page has no single field for the {}", field.labels[0].replace('_', " ")))?;
        // A record's page may have a form for something else, whose field of this name holds another value.
        let shown =
            Reading::only(page, None, |own| same_text(own, &label(page, node))).and_then(|own| own.read_as_text(page));
        if shown.is_some_and(|shown| page.nodes[node].role == "combobox" && !same_text(&shown, &page.nodes[node].value))
        {
            return Err(format!("the field {} doesn't hold the record's value", quote(&label(page, node))));
        }
        let options: Vec<&str> = page.options(node).collect();
        match page.nodes[node].role.as_str() {
            "combobox" => option_for(&options, &field.value)
                .map(|option| draft_step(Action::Select, node, Some(option)))
                .ok_or_else(|| format!("{} has no single option {}", quote(&label(page, node)), quote(&field.value))),
            // A comment is added, so a box that holds one already is an older comment's.
            _ if field.means(concept("comment")) && !page.nodes[node].value.is_empty() => {
                Err("the page has no empty field for the comment".to_owned())
            }
            _ => Ok(draft_step(Action::Fill, node, Some(&field.value))),
        }
    }

    /// The one button, choice or status that says the verb. A bare "Close" only puts something away.
    fn deed(&self, page: &Snapshot, verb: &str) -> Result<DraftStep, String> {
        let wanted = Words::of_label(verb, false);
        let says_it = |text: &str| Words::of_label(text, false).means(&wanted, &self.subject);
        let by_name = meaning::controls(page).filter(|&node| !page.nodes[node].state.disabled).filter_map(|node| {
            let name = Some(label(page, node)).filter(|name| says_it(name))?;
            match page.nodes[node].role.as_str() {
                "radio" => Some(draft_step(Action::Check, node, None)),
                "button" | "menuitem" if !crate::lexicon::names_a_dismissal(&name) => {
                    Some(DraftStep { writes: true, ..draft_step(Action::Click, node, None) })
                }
                _ => None,
            }
        });
        let statuses =
            lexicon().state_nouns.iter().flat_map(|label| meaning::fields_called(page, label, &self.subject));
        let by_status = statuses.flat_map(|node| {
            page.options(node)
                .filter(|option| says_it(option))
                .map(move |option| draft_step(Action::Select, node, Some(option)))
        });
        only(by_name.chain(by_status)).ok_or_else(|| format!("the page has no single way to {verb} it"))
    }
}

impl BoundTask {
    /// The task that takes the steps of drafted runs, a clause for each.
    pub fn of_drafts(drafts: &[Redacted]) -> Result<Self, Objection> {
        let mut bound = Self::default();
        for draft in drafts {
            let route = Route::of(draft, Outcome::default(), 0, Vec::new());
            let mut memory = AppMemory::new(draft.app(), []);
            route.items().iter().for_each(|item| memory.absorb(item, &route));
            let found = std::sync::Arc::new(Index::new(memory)).successes().next().ok_or(Objection::NoSteps)?;
            bound.sign_in = crate::task::sign_in::of(&found);
            bound.clauses.push(Clause::new(&found)?);
        }
        Ok(bound)
    }
}
