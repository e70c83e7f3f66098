//! What each request of the example is. In doubt, one that the task needs is a write.

use scraper::ElementRef;
use serde_json::Value;

use super::draft::{Draft, Verdict};
use super::example::{Seen, origin_of};
use super::parameters::enters;
use super::rows::{for_any_index, sightings};
use super::values::Known;
use crate::fields::{Fields, same_values};
use crate::markup::element_text;
use crate::program::Action;
use crate::read::Node;
use crate::text::fold_case;

fn has_list(value: &Value) -> bool {
    match value {
        Value::Array(_) => true,
        Value::Object(members) => members.values().any(has_list),
        _ => false,
    }
}

/// A table also has rows of headings, of fields to filter by, and of buttons.
fn is_record_like(row: ElementRef, record: ElementRef) -> bool {
    row.html().contains("<td")
        && !element_text(row).is_empty()
        && row.child_elements().count() == record.child_elements().count()
}

impl Seen<'_> {
    fn gives_data(&self) -> bool {
        let is_markup = self.document().markup().is_some()
            && (self.document().html.is_none() || self.exchange.body().contains("</"));
        self.exchange.status() == 200 && (is_markup || has_list(self.document().json()) && !self.echoes())
    }

    /// Whether the reply is mostly what was sent, as that of a write is.
    fn echoes(&self) -> bool {
        let replied = Fields::of_json(self.document().json());
        let has_rows = replied.names().any(|name| for_any_index(name) != name || name.starts_with(char::is_numeric));
        let is_echoed = |(name, values): &(&str, &[String])| {
            replied.iter().any(|(own, theirs)| own.ends_with(name) && same_values(values, theirs))
        };
        !has_rows && 2 * self.fields.iter().filter(is_echoed).count() > self.fields.names().count()
    }

    fn is_like(&self, other: &Self) -> bool {
        let (own, theirs) = (self.request(), other.request());
        own.method == theirs.method
            && own.path() == theirs.path()
            && self.fields.names().eq(other.fields.names())
            && own.procedure() == theirs.procedure()
    }
}

impl Draft<'_> {
    /// The arguments that say what to write, and not which record: all but those by which a row was found.
    pub(super) fn is_content(&self, known: &Known) -> bool {
        let finds = |name: &String| {
            self.program.reads.values().any(|read| {
                read.templates().any(|own| own.uses(name)) && !read.values.is_empty()
                    || read.find && read.filter.values().any(|own| own.uses(name))
            })
        };
        let is_asked_for = || {
            let mut reads =
                self.example.task().filter(|(at, seen)| seen.request().is_safe() && *at < self.first_write());
            reads.any(|(at, seen)| {
                seen.request().navigates && self.carried(at, true).iter().any(|own| own.hole == known.hole)
            })
        };
        !known.is_key() && !finds(&known.hole) && !is_asked_for()
    }

    pub(super) fn first_write(&self) -> usize {
        self.verdicts.iter().position(|verdict| *verdict == Verdict::Write).unwrap_or(0)
    }

    pub(super) fn writes(&self) -> Vec<usize> {
        (0..self.verdicts.len()).filter(|at| self.verdicts[*at] == Verdict::Write).collect()
    }

    /// A search carries only what was typed, and every row of its reply holds that. After a write, other rows stay.
    pub(super) fn is_search(&self, at: usize) -> bool {
        let seen = &self.example.seen[at];
        let typed: Vec<&Known> = self.carried(at, false).into_iter().filter(|own| !own.is_key()).collect();
        let is_typed =
            |known: &Known| self.gestures_of(&known.hole).any(|own| own.action == Action::Fill && enters(own, known));
        let is_picked_next =
            |known: &Known| self.gestures_of(&known.hole).any(|own| own.first_exchange > at && !enters(own, known));
        let fills_all_rows = |known: &Known| {
            let holds = |text: &str| fold_case(text).contains(&fold_case(&known.value));
            sightings(seen.document(), known).iter().any(|sighting| {
                let rows = seen.document().select(sighting.read.rows.as_deref().unwrap_or_default());
                rows.iter().all(|row| match (row, sighting.row) {
                    (Node::Json(row), _) => holds(&row.to_string()),
                    (Node::Element(row), Node::Element(own)) => {
                        holds(&element_text(*row)) || !is_record_like(*row, own)
                    }
                    _ => false,
                })
            })
        };
        let is_used = |known: &Known| {
            is_picked_next(known)
                || self.recurs(at)
                || self.was_shown_before(at, known)
                || self.narrows_a_table(at, known)
        };
        seen.gives_data()
            && !seen.request().declares_a_change()
            && !typed.is_empty()
            && typed.iter().all(|known| is_typed(known) && is_used(known) && fills_all_rows(known))
    }

    fn was_shown_before(&self, at: usize, known: &Known) -> bool {
        let rows =
            |seen: &Seen| sightings(seen.document(), known).into_iter().map(|own| own.read.rows).collect::<Vec<_>>();
        let own = rows(&self.example.seen[at]);
        self.example
            .task()
            .take_while(|(other, _)| *other < at)
            .any(|(_, seen)| rows(seen).iter().any(|rows| own.contains(rows)))
    }

    /// Whether a question's page had more rows in the same table before.
    fn narrows_a_table(&self, at: usize, known: &Known) -> bool {
        let (example, now) = (self.example, self.example.seen[at].document());
        let Some(page) = example.seen[..at].iter().rfind(|seen| seen.request().navigates) else { return false };
        let tables =
            sightings(now, known).into_iter().filter_map(|own| own.read.rows).filter(|rows| rows.ends_with(" tr"));
        example.recording.answer.is_some()
            && tables.into_iter().any(|rows| page.document().select(&rows).len() > now.select(&rows).len())
    }

    /// Whether the page also sends such a request with none of the call's values.
    fn recurs(&self, at: usize) -> bool {
        let own = &self.example.seen[at];
        self.example
            .seen
            .iter()
            .enumerate()
            .any(|(other, seen)| other != at && seen.is_like(own) && !self.carries_any(other))
    }

    /// Whether it draws a form that a later request sends.
    fn leads_to_form(&self, at: usize) -> bool {
        let (own, later) = (&self.example.seen[at], &self.example.seen[at + 1..]);
        let next = later.iter().find(|seen| !seen.request().is_safe() && seen.gesture > own.gesture);
        let sends = |next: &Seen| {
            own.document().forms().iter().any(|form| next.fields.names().any(|name| form.fields.has(name)))
        };
        own.exchange.status() == 200 && next.is_some_and(sends)
    }

    fn carries_content(&self, at: usize) -> bool {
        let is_typed =
            |known: &Known| self.gestures_of(&known.hole).any(|own| enters(own, known) && own.action != Action::Select);
        let whole = self.carried(at, true).into_iter().any(|own| self.is_content(own));
        whole || self.carried(at, false).into_iter().any(|own| self.is_content(own) && is_typed(own))
    }

    /// Whether it followed the loading of a page, and no gesture of its own.
    fn follows_load(&self, at: usize) -> bool {
        let Some(gesture) = self.example.seen[at].gesture else { return true };
        let start = self.example.gestures[gesture].first_exchange;
        let next_address =
            self.example.gestures.get(gesture + 1).map_or(&self.example.recording.address, |next| &next.address);
        // A script draws the next page of a question after it has read the record.
        let has_drawn_page = self.gives_something()
            && *next_address != self.example.gestures[gesture].address
            && (start..at).any(|own| self.example.seen[own].request().is_safe() && self.carries_any(own));
        has_drawn_page || self.example.seen[start..at].iter().any(|seen| seen.request().navigates)
    }

    fn only_reads(&self, at: usize) -> bool {
        let seen = &self.example.seen[at];
        if seen.request().declares_a_change() || seen.exchange.status() != 200 || seen.exchange.body().is_empty() {
            return false;
        }
        let is_last_step = seen.gesture.is_some()
            && self.example.seen[at..].iter().all(|later| later.request().is_safe() || later.gesture == seen.gesture);
        let follows_write = self.example.seen[..at]
            .iter()
            .any(|other| other.gesture == seen.gesture && other.request().declares_a_change());
        match seen.request().navigates {
            _ if self.carries_content(at) => false,
            true => self.leads_to_form(at) && !self.carries_choice(at),
            false if self.recurs(at) => true,
            false => {
                seen.gives_data()
                    && (!is_last_step
                        || follows_write && seen.exchange.body().contains("[{")
                        || self.follows_load(at)
                        || self.example.recording.answer.is_some())
            }
        }
    }

    /// Whether an option was chosen for a parameter on the page that sent it.
    fn carries_choice(&self, at: usize) -> bool {
        let page = self.example.seen[..at].iter().rposition(|seen| seen.request().navigates).unwrap_or(0);
        let on_page = self
            .example
            .gestures
            .iter()
            .zip(&self.applies)
            .filter(|(own, _)| own.first_exchange > page && own.first_exchange <= at);
        on_page.into_iter().any(|(own, applied)| own.action == Action::Select && !applied.is_empty())
    }

    /// The reads are told first. Of the rest, those that the task needs are its writes, and the others stay held.
    pub(super) fn judge_requests(&mut self) {
        let mut verdicts: Vec<Verdict> =
            (0..self.example.seen.len()).map(|at| self.kind_of_read(at).unwrap_or(Verdict::Held)).collect();
        for at in 0..verdicts.len() {
            if verdicts[at] == Verdict::Held && self.is_repeated_preview(at, &verdicts) {
                verdicts[at] = Verdict::Pass;
            }
        }
        let open: Vec<usize> = (0..verdicts.len())
            .filter(|at| verdicts[*at] == Verdict::Held && self.example.seen[*at].gesture.is_some())
            .collect();
        let mut writes = self.needed(&open);
        if writes.is_empty() && !self.gives_something() {
            writes.extend(self.last_resort(&verdicts));
        }
        // A field that saves itself does so for each key, and a list's later items repeat the write of its first.
        let seen = &self.example.seen;
        let is_typed =
            |at: usize| seen[at].gesture.is_some_and(|own| self.example.gestures[own].action == Action::Fill);
        let is_overtaken = |at: usize| {
            is_typed(at)
                && writes.iter().any(|later| {
                    *later > at && seen[*later].gesture == seen[at].gesture && seen[*later].is_like(&seen[at])
                })
        };
        let rounds = self.rounds();
        let is_repeat =
            |at: usize| rounds.iter().flatten().any(|round| seen[at].gesture.is_some_and(|own| round.repeats(own)));
        for &at in writes.iter().filter(|at| !is_overtaken(**at) && !is_repeat(**at)) {
            verdicts[at] = Verdict::Write;
        }
        self.verdicts = verdicts;
    }

    /// Nothing for a request that may write.
    fn kind_of_read(&self, at: usize) -> Option<Verdict> {
        let seen = &self.example.seen[at];
        if seen.request().is_safe() {
            Some(Verdict::Read)
        } else if at < self.example.first || seen.exchange.reply.is_none() && !self.carries_any(at) {
            None
        } else if self.is_search(at) {
            Some(Verdict::Search)
        } else {
            self.only_reads(at).then_some(Verdict::Pass)
        }
    }

    /// A preview is asked for again once there is something to show. The write is then another request.
    fn is_repeated_preview(&self, at: usize, verdicts: &[Verdict]) -> bool {
        let (preview, seen) = (&self.example.seen[at], &self.example.seen);
        if preview.request().navigates || preview.exchange.reply.is_some() && !preview.gives_data() {
            return false;
        }
        let is_same_path = |other: usize| seen[other].request().path() == preview.request().path();
        let was_read = (0..at)
            .any(|other| verdicts[other] == Verdict::Pass && is_same_path(other) && seen[other].is_like(preview));
        let is_other_write =
            |other: usize| verdicts[other] == Verdict::Held && !is_same_path(other) && self.carries_content(other);
        was_read && (0..verdicts.len()).any(is_other_write)
    }

    fn gives_something(&self) -> bool {
        self.example.recording.answer.is_some() || self.example.gestures.iter().any(|own| own.downloads)
    }

    /// Those of the requests that may write which the task needs.
    fn needed(&self, open: &[usize]) -> Vec<usize> {
        let seen = |at: usize| &self.example.seen[at];
        let is_own = |at: usize| origin_of(&seen(at).request().url.replacen("ws", "http", 1)) == self.example.origin;
        let carries_key = |at: usize| !self.carried(at, true).is_empty();
        let is_sure =
            |at: usize| self.carries_content(at) && (is_own(at) || carries_key(at)) || seen(at).request().navigates;
        let is_likely = |at: usize| {
            !self.follows_load(at)
                && !self.recurs(at)
                && (carries_key(at) || seen(at).request().declares_a_change() && is_own(at))
        };
        let is_possible = |at: usize| {
            !self.gives_something() && !self.recurs(at) && (carries_key(at) || is_own(at) && !self.follows_load(at))
        };
        let last = open.iter().rfind(|at| {
            is_sure(**at)
                || is_likely(**at)
                    && (seen(**at).request().declares_a_change() || !open.iter().any(|own| is_sure(*own)))
        });
        let Some(&last) = last.or_else(|| open.iter().rfind(|at| is_possible(**at))) else { return Vec::new() };
        let has_key_in_path = |at: usize| self.request_line(at).literal().is_none();
        let is_part = |at: usize| {
            let is_beside = seen(at).gesture == seen(last).gesture && !self.recurs(at) && !self.follows_load(at);
            let is_deliberate = seen(at).request().declares_a_change() || has_key_in_path(at);
            is_beside && (is_own(at) && (at < last || is_deliberate) || carries_key(at) && is_deliberate)
        };
        let mut writes: Vec<usize> =
            open.iter().copied().filter(|at| *at == last || is_sure(*at) || is_part(*at)).collect();
        for &at in open.iter().rev().filter(|at| **at < last) {
            if !writes.contains(&at) && writes.iter().any(|later| *later > at && self.made_for(at, *later).is_some()) {
                writes.push(at);
            }
        }
        writes
    }

    /// The field of an exchange's reply whose value a later request carries, where nothing before had it.
    pub(super) fn made_for(&self, at: usize, later: usize) -> Option<(String, String)> {
        let fields = crate::fields::Fields::of_json(self.example.seen[at].document().json());
        let is_new = |value: &str| {
            !matches!(value, "" | "true" | "false") && self.example.seen[at].carried.iter().all(|(_, own)| own != value)
        };
        let is_carried = |value: &str| {
            let mut carried = self.example.seen[later].carried.iter();
            carried.any(|(name, own)| own == value && !self.example.was_sent_before(at + 1, name, own))
        };
        let made =
            fields.pairs().filter(|(_, value)| is_new(value) && is_carried(value) && !self.example.is_token(value));
        super::values::best(made, |(name, _)| usize::MAX - name.len())
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
    }

    /// A task that gives nothing has written, if it has sent anything: by a GET, or by what looked like a read.
    fn last_resort(&self, verdicts: &[Verdict]) -> Option<usize> {
        let is_possible = |(at, seen): &(usize, &Seen)| {
            seen.gesture.is_some()
                && !self.follows_load(*at)
                && verdicts[*at] != Verdict::Search
                && !self.read_from.values().any(|own| own == at)
                && (self.carries_any(*at) || self.known.is_empty())
        };
        let possible: Vec<(usize, &Seen)> = self.example.task().filter(is_possible).collect();
        let rank = |(at, seen): &&(usize, &Seen)| {
            let has_content = self.carried(*at, true).into_iter().any(|own| self.is_content(own));
            let is_telling = !seen.request().is_asset || has_content;
            (!seen.request().is_safe(), is_telling, seen.gesture, seen.is_redirected() || !seen.gives_data())
        };
        super::values::best(&possible, rank).map(|(at, _)| *at)
    }
}
