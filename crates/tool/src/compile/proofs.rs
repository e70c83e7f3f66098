//! What showed, in the example, that the write had worked.

use super::draft::{Draft, Sources, Verdict};
use super::example::Seen;
use super::rows::{is_as_declared, showing, sightings};
use super::served::{Served, shapes};
use super::values::{Known, best, with_holes};
use crate::fields::same_values;
use crate::program::{Hole, Kind, Proof, Read, Rows, SCREEN, Source, Template};
use crate::read::{Document, Item, next_page};
use crate::traffic::Request;

/// A proof that may be taken.
struct Offer {
    read: Read,
    at: usize,
    proof: Proof,
    /// The parameters that it shows.
    covers: Vec<String>,
}

impl Draft<'_> {
    pub(super) fn add_proofs(&mut self) {
        let Some(&last) = self.writes().last() else { return self.add_proof_by_screen() };
        if self.example.recording.is_rehearsal {
            self.program.proofs.push(Proof { traced: true, ..Proof::default() });
            return self.name_the_record();
        }
        let changed = best(self.changed_records(), |own| {
            (own.covers.len(), own.proof.templates().any(|own| !own.0.is_empty()), !own.read.find)
        });
        let is_gone = self.gone_row();
        let grown = |covered: &[String]| {
            let offers = self.made_records(last).into_iter().chain(self.grown_lists(last));
            let adds = |offer: &Offer| offer.covers.iter().filter(|own| !covered.contains(own)).count();
            best(offers.filter(|offer| adds(offer) > 0), |offer| {
                (
                    adds(offer),
                    self.is_for_any_call(offer),
                    offer.read.request.literal().is_none(),
                    offer.read.filter.values().all(|own| own.only_hole().is_some()),
                )
            })
        };
        let offers: Vec<Offer> = match changed {
            Some(changed) if !changed.covers.is_empty() => {
                // An argument by which the changed record was asked for needs no row of its own.
                let asked = self.covered_by([&changed.read.request].into_iter());
                grown(&[changed.covers.clone(), asked].concat()).into_iter().chain([changed]).rev().collect()
            }
            changed => grown(&[])
                .or(changed)
                .or(is_gone)
                .or_else(|| self.assumed())
                .or_else(|| self.reply(last))
                .into_iter()
                .collect(),
        };
        for Offer { read, at, proof, .. } in offers {
            let read = self.add_read(if read.overheard { "reply" } else { "after" }, read, at);
            self.program.proofs.push(Proof { read: Some(read), ..proof });
        }
        if self.program.proofs.is_empty() {
            self.add_proof_by_answer(last);
        }
        self.name_the_record();
    }

    /// No record shows the write. A page has the same status whether it reports a success or an error, so its words count.
    fn add_proof_by_answer(&mut self, last: usize) {
        let seen = &self.example.seen[last];
        if let Some(proof) = self.message(last) {
            self.program.proofs.push(proof);
        } else if seen.document().html.is_some() && seen.request().navigates {
            let says = |line: &String| Proof { message: Some(self.said(line)), ..Proof::default() };
            self.program.proofs = self.lines_only_after(last).iter().map(says).collect();
            if self.program.proofs.is_empty() {
                self.problem(
                    "nothing shows that the write worked; record it again, and end on a page that shows the change"
                        .to_owned(),
                );
            }
        } else {
            let mut read = Read { request: self.request_line(last), overheard: true, ..Read::default() };
            let shows = self.codes_in_reply(last, &mut read);
            let read = Some(self.add_read("reply", read, last));
            self.program.proofs.push(Proof { read, shows, ..Proof::default() });
        }
    }

    /// An address that only came up after the write may hold the example's own key, unless that has been traced.
    fn is_for_any_call(&self, offer: &Offer) -> bool {
        let (seen, is_traced) = (
            &self.example.seen,
            offer.read.request.holes().any(|hole| hole.name.contains('.') && !hole.name.starts_with('@')),
        );
        is_traced
            || seen[..self.first_write()].iter().any(|own| own.last_request().url == seen[offer.at].last_request().url)
    }

    fn name_the_record(&mut self) {
        let program = &self.program;
        let is_record = |name: &&String| {
            let is_proven_by =
                |read: &String| read == *name || program.reads[read].is_own() && program.asks_by(read, name);
            program.proofs.iter().flat_map(|proof| &proof.read).any(is_proven_by)
                || program.writes.values().any(|write| program.depends_on(&write.request, name))
                || program.proofs.iter().any(|proof| proof.traced)
                    && program.writes.values().flat_map(|write| &write.kept).any(is_proven_by)
        };
        self.program.record =
            program.reads.iter().filter(|(_, read)| read.find).map(|(name, _)| name).rfind(is_record).cloned();
    }

    /// What was written is an argument that isn't the record's name, or the key of one.
    pub(super) fn is_written(&self, known: &Known) -> bool {
        let program = &self.program;
        let is_beside_record = |name: &String| {
            !program.names_record(name) && program.parameters.keys().any(|other| program.names_record(other))
        };
        self.is_content(known)
            || known.is_key() && self.is_option_key(known)
            || known.parameter.as_ref().is_some_and(is_beside_record)
    }

    fn covered_by<'t>(&self, templates: impl Iterator<Item = &'t Template>) -> Vec<String> {
        let holes: Vec<&Hole> = templates.flat_map(Template::holes).collect();
        let is_shown = |known: &&Known| holes.iter().any(|hole| hole.name == known.hole);
        let mut covered: Vec<String> =
            self.known.iter().filter(is_shown).filter_map(|known| known.parameter.clone()).collect();
        covered.sort();
        covered.dedup();
        covered
    }

    /// The same reply after the example: read again by the recorder, or else by the page.
    fn later_replies(&self, at: usize) -> Vec<&Seen<'_>> {
        let (repeats, asked) = (self.example.repeats(at), self.example.seen[at].last_request());
        let last = self.writes().last().copied().unwrap_or(0);
        let is_same = |seen: &&Seen| {
            seen.last_request().url == asked.url
                && seen.last_request().body == asked.body
                && seen.exchange.reply.is_some()
        };
        if repeats.is_empty() { self.example.seen[last..].iter().rfind(is_same).into_iter().collect() } else { repeats }
    }

    /// The forms, objects and rows that were read before the write and differ after it.
    fn changed_records(&self) -> Vec<Offer> {
        let served = self.served_before(self.first_write());
        let has_record = served.iter().any(|own| own.is_keyed);
        let offer = |served: &Served| {
            let later: Vec<Item> = self
                .later_replies(served.at)
                .into_iter()
                .filter(|seen| seen.has_reply())
                .filter_map(|seen| self.rows_of(&served.shape, seen).pop())
                .collect();
            let proof = self.difference(&served.item, later.first()?, later.last()?)?;
            if !served.is_keyed && self.is_blank_again(served, &proof) {
                return None;
            }
            let read = if served.shape.find {
                served.shape.clone()
            } else {
                Read { form: served.shape.form.clone(), object: served.shape.object.clone(), ..self.read_at(served.at) }
            };
            let covers = self.covered_by(proof.templates());
            read.is_own().then_some(Offer { read, at: served.at, proof, covers })
        };
        let is_kept = |own: &&Served| {
            self.program.reads.iter().any(|(name, read)| {
                self.read_from[name] == own.at && read.form == own.shape.form && read.object == own.shape.object
            })
        };
        let (kept, others): (Vec<&Served>, Vec<&Served>) =
            served.iter().filter(|own| own.is_keyed || !has_record).partition(is_kept);
        // A form that no argument leads to is some other record's, unless it is the one that was sent.
        kept.into_iter().chain(others.into_iter().filter(|own| own.is_keyed)).filter_map(offer).collect()
    }

    /// Whether a form has lost an argument that was put into it. It is then one for new records, whatever else it remembers.
    fn is_blank_again(&self, form: &Served, proof: &Proof) -> bool {
        let is_shown_kind =
            |hole: &Hole| self.known.iter().any(|own| own.hole == hole.name && own.kind != Kind::Secret);
        let is_argument = |source: &Source| source.templates().iter().flat_map(|own| own.holes()).any(is_shown_kind);
        let mut sent = self.program.writes.values().flat_map(|write| write.fields.iter().flatten());
        sent.any(|(field, source)| {
            form.item.fields.has(field) && is_argument(source) && !proof.shows.contains_key(field)
        })
    }

    /// The exchanges that gave those.
    pub(super) fn changed_replies(&self) -> Vec<usize> {
        self.changed_records().iter().map(|offer| offer.at).collect()
    }

    /// If the app could not be read after the example, the record's form is taken to show what is put into it.
    fn assumed(&self) -> Option<Offer> {
        let write = self.program.writes.values().last().filter(|_| self.example.afterwards.is_empty())?;
        let name = write.kept.as_ref()?;
        let (read, at) = (&self.program.reads[name], self.read_from[name]);
        let before = self
            .rows_of(read, &self.example.seen[at])
            .pop()
            .filter(|_| read.is_own() && read.request.literal().is_none())?;
        // A field that was blank may be blank again, as that for a comment is.
        let is_lasting =
            |field: &str| before.options.contains_key(field) || !same_values(before.fields.get(field), &[]);
        let is_argument = |source: &Source| {
            source
                .templates()
                .iter()
                .flat_map(|own| own.holes())
                .any(|hole| self.known.iter().any(|own| own.hole == hole.name && self.is_written(own)))
        };
        let fields = write.fields.iter().flatten().filter(|(field, source)| is_lasting(field) && is_argument(source));
        let shows: Sources = fields.map(|(field, source)| (field.clone(), source.clone())).collect();
        let proof = Proof { shows, may_change: vec!["*".to_owned()], ..Proof::default() };
        (!proof.shows.is_empty()).then(|| Offer { read: read.clone(), at, covers: Vec::new(), proof })
    }

    fn gone_row(&self) -> Option<Offer> {
        let is_gone = |(name, read): &(&String, &Read)| {
            let later = self.later_replies(self.read_from[*name]);
            read.find
                && read.is_own()
                && !later.is_empty()
                && later.iter().all(|seen| self.rows_of(read, seen).is_empty())
        };
        let (name, read) = self.program.reads.iter().rfind(is_gone)?;
        let proof = Proof { rows: Some(Rows::Gone), ..Proof::default() };
        Some(Offer { read: read.clone(), at: self.read_from[name], proof, covers: Vec::new() })
    }

    /// The objects and forms that the page read by a key which a write had made.
    fn made_records(&self, last: usize) -> Vec<Offer> {
        let mut offers = Vec::new();
        for (at, seen) in self.example.task().filter(|(at, _)| *at >= last && self.repeatable(*at).is_some()) {
            let asked = self.read_of(at);
            if !asked.request.holes().any(|hole| {
                self.known.iter().any(|own| own.parameter.is_none() && own.hole.split('.').next() == Some(hole.root()))
            }) {
                continue;
            }
            for (shape, item) in shapes(self.later_replies(at).first().unwrap_or(&seen).document(), &|_| true) {
                let proof = Proof { shows: self.shown_arguments(&Item::default(), &item), ..Proof::default() };
                let (read, covers) = (
                    Read { form: shape.form, object: shape.object, ..asked.clone() },
                    self.covered_by(proof.templates()),
                );
                offers.push(Offer { read, at, proof, covers });
            }
        }
        offers
    }

    /// The lists that have a row with the arguments, and didn't have it before.
    fn grown_lists(&self, last: usize) -> Vec<Offer> {
        let mut offers = Vec::new();
        for (at, seen) in self.example.task().rev().filter(|(at, _)| self.repeatable(*at).is_some()) {
            let Some(later) = self.later_replies(at).pop().or(Some(seen).filter(|_| at >= last)) else { continue };
            // A write may lead back to its own page with another query, and the rows there are no news.
            let before_write =
                || self.example.task().rev().filter(|(other, _)| *other < self.first_write()).map(|(_, own)| own);
            let asked = seen.last_request();
            let earlier = before_write()
                .find(|own| (&own.last_request().url, &own.last_request().body) == (&asked.url, &asked.body));
            let earlier = earlier.or_else(|| before_write().find(|own| own.last_request().path() == asked.path()));
            for page in self.pages_from(later).0 {
                for offer in self.rows_with_arguments(page.document(), &self.read_of(at)) {
                    let count = |seen: &Seen| self.rows_of(&offer.read, seen).len();
                    if count(page) > earlier.map_or(0, count) {
                        offers.push(Offer { at, ..offer });
                    }
                }
            }
        }
        offers
    }

    /// A reply with the later pages of its list that the recorder has read, and the request for the next one.
    pub(super) fn pages_from<'s>(&'s self, first: &'s Seen<'s>) -> (Vec<&'s Seen<'s>>, Option<Request>) {
        let mut pages = vec![first];
        loop {
            let last = pages[pages.len() - 1];
            let next = next_page(&last.last_request(), last.document(), pages.len());
            let is_it = |seen: &&Seen| {
                next.as_ref().is_some_and(|next| (&next.url, &next.body) == (&seen.request().url, &seen.request().body))
            };
            match self.example.afterwards.iter().find(is_it) {
                Some(page) if pages.iter().any(|own| own.exchange.body() == page.exchange.body()) => {
                    return (pages, None);
                }
                Some(page) => pages.push(page),
                None => return (pages, next),
            }
        }
    }

    fn rows_with_arguments(&self, document: &Document, asked: &Read) -> Vec<Offer> {
        let is_shown = |known: &&Known| {
            !known.is_key()
                && known.kind != Kind::Boolean
                && known.kind != Kind::Secret
                && self.known.iter().any(|own| own.parameter == known.parameter && self.is_written(own))
        };
        let written: Vec<&Known> = self.known.iter().filter(is_shown).collect();
        let has_key = |known: &Known| self.known.iter().any(|own| own.is_key() && own.parameter == known.parameter);
        let of_known = |known: &&Known| {
            let mut found = sightings(document, known);
            found.retain(|own| is_as_declared(&own.wanted) || !has_key(known));
            found
        };
        let all: Vec<_> = written.iter().flat_map(of_known).collect();
        let is_same_row = |left: &crate::read::Node, right: &crate::read::Node| match (left, right) {
            (crate::read::Node::Json(left), crate::read::Node::Json(right)) => std::ptr::eq(*left, *right),
            (crate::read::Node::Element(left), crate::read::Node::Element(right)) => left == right,
            _ => false,
        };
        let offer = |first: &super::rows::Sighting| {
            let mut read = Read { rows: first.read.rows.clone(), ..asked.clone() };
            for own in all
                .iter()
                .filter(|own| is_same_row(&own.row, &first.row) && (own.is_whole() || own.field == first.field))
            {
                read.values.extend(own.read.values.clone());
                read.filter.entry(own.field.clone()).or_insert_with(|| self.with_all_arguments(&own.wanted));
            }
            let covers = self.covered_by(read.filter.values());
            Offer { read, at: 0, proof: Proof { rows: Some(Rows::More), ..Proof::default() }, covers }
        };
        all.iter().map(offer).collect()
    }

    /// The write's own reply, if it shows the arguments.
    fn reply(&self, last: usize) -> Option<Offer> {
        let seen = &self.example.seen[last];
        let offer = |(shape, item): (Read, Item)| {
            let proof = Proof { shows: self.shown_arguments(&Item::default(), &item), ..Proof::default() };
            let read =
                Read { request: self.request_line(last), overheard: true, object: shape.object, ..Read::default() };
            Offer { read, at: last, covers: self.covered_by(proof.templates()), proof }
        };
        let offers =
            shapes(seen.document(), &|_| true).into_iter().filter(|(shape, _)| shape.object.is_some()).map(offer);
        best(offers.filter(|own| !own.covers.is_empty() && self.verdicts[last] == Verdict::Write), |own| {
            own.covers.len()
        })
    }

    fn message(&self, last: usize) -> Option<Proof> {
        let other_names = self.other_names();
        let message = with_holes(
            self.notices_after(last).next_back()?,
            &self.known.iter().chain(&other_names).collect::<Vec<_>>(),
        );
        Some(Proof { message: Some(message), ..Proof::default() })
    }

    /// A task that sends nothing has only the page.
    fn add_proof_by_screen(&mut self) {
        if self.example.recording.answer.is_some() || self.example.gestures.iter().any(|own| own.downloads) {
            return;
        }
        let first = Document::new(&self.example.recording.address, &self.example.recording.first_screen);
        let screen = Read { request: Template::text(SCREEN), one_page: true, ..Read::default() };
        let count = |read: &Read, page: &Document| {
            read.filtered(&self.scope(), read.items(page)).map_or(0, |own| own.items.len())
        };
        let is_new = |offer: &Offer| count(&offer.read, &self.example.screen) > count(&offer.read, &first);
        let offers = self.rows_with_arguments(&self.example.screen, &screen).into_iter().filter(is_new);
        // A field that holds an argument shows only that its own step was taken.
        let is_enough = |own: &Offer| own.covers.len() == self.program.parameters.len() || self.has_new_text(&first);
        let is_quiet = self.example.task().all(|(_, seen)| seen.gesture.is_none() || seen.request().is_asset);
        if let Some(offer) = best(offers, |own| own.covers.len()).filter(is_enough) {
            let read = self.add_read("after", offer.read, 0);
            self.program.proofs.push(Proof { read: Some(read), ..offer.proof });
        } else if let Some(proof) = self.message(self.example.seen.len()) {
            self.program.proofs.push(proof);
        } else if is_quiet && !self.example.gestures.is_empty() {
            self.program.proofs.push(Proof { check: true, ..Proof::default() });
        } else {
            self.problem("the example sent no write, and nothing shows that it worked; if it is a question, record it with --answer".to_owned());
        }
    }

    /// Whether the last screen shows an argument more often than the first, outside its fields.
    fn has_new_text(&self, first: &Document) -> bool {
        let count = |page: &Document, known: &Known| {
            showing(page, &|text| known.is_shown_in(text)).iter().filter(|own| own.value().name() != "output").count()
        };
        self.known.iter().any(|known| count(&self.example.screen, known) > count(first, known))
    }
}
