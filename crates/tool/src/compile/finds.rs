//! The rows that the arguments name.

use super::draft::Draft;
use super::example::Seen;
use super::keys::{Key, parts_of};
use super::parameters::enters;
use super::rows::{Sighting, sightings};
use super::values::{Known, are_akin, best, with_holes_inside};
use crate::program::{Action, Format, Hole, Kind, Part, Place, Read, Template};
use crate::read::{ADDRESS, Node};
use crate::traffic::Request;

/// A row that an argument may have named.
struct Lead<'a> {
    at: usize,
    sighting: Sighting<'a>,
    /// The first exchange after the row was picked.
    since: usize,
    keys: Vec<Key>,
}

impl<'a> Draft<'a> {
    pub(super) fn add_finds(&mut self) {
        let mut names: Vec<&String> = self.example.recording.arguments.keys().collect();
        // A parent's key is part of the request that lists its children.
        names.sort_by_key(|name| self.known.iter().find(|known| known.hole == **name).map(|known| known.since));
        for name in names {
            let Some(known) = self.known.iter().find(|known| known.hole == *name).cloned() else { continue };
            if !matches!(known.kind, Kind::Text | Kind::Option | Kind::Number) || known.value.is_empty() {
                continue;
            }
            match self.lead(&known) {
                Some(lead) => self.add_find(&known, lead),
                None => self.add_jump(&known),
            }
            self.add_further_keys();
        }
    }

    /// A find is made before it is known what its request is. One that may write is only overheard.
    pub(super) fn keep_finds_from_writing(&mut self) {
        for (name, at) in self.read_from.clone() {
            if self.repeatable(at).is_none() {
                let Read { rows, filter, find, values, .. } = self.program.reads[&name].clone();
                self.program.reads[&name] = Read { rows, filter, find, values, ..self.read_of(at) };
            }
        }
    }

    /// A row may show another argument that names its record: any of a question's, or one in a write's path.
    pub(super) fn narrow_finds(&mut self) {
        let names_record = |known: &&Known| {
            let writes = &self.program.writes;
            !known.is_key()
                && known.kind != Kind::Boolean
                && !self.program.parameters[&known.hole].list
                && (writes.is_empty() || writes.values().any(|write| write.request.uses(&known.hole)))
        };
        let names: Vec<Known> = self.known.iter().filter(names_record).cloned().collect();
        for (name, read) in self.program.reads.clone().iter().filter(|(_, read)| read.find && read.rows.is_some()) {
            let Some(seen) = self.example.seen.get(self.read_from[name]) else { continue };
            let rows = self.rows_of(read, seen);
            for known in names.iter().filter(|known| !read.filter.values().any(|own| own.uses(&known.hole))) {
                let fields = rows.iter().flat_map(|row| row.fields.pairs());
                let showing =
                    fields.filter(|(field, value)| *value == known.value && !read.filter.contains_key(*field));
                if let Some((field, _)) = best(showing, |(field, _)| are_akin(field, &known.hole)) {
                    self.program.reads[name].filter.insert(field.to_owned(), known.template(Format::Plain));
                }
            }
        }
    }

    /// The first exchange that may have given the app this value.
    fn first_write_of(&self, known: &Known) -> usize {
        let may_write = |at: usize| {
            let is_carried = self.carried(at, false).iter().any(|own| own.hole == known.hole);
            is_carried && !self.example.seen[at].request().is_safe() && !self.is_search(at)
        };
        self.example.task().map(|(at, _)| at).find(|at| may_write(*at)).unwrap_or(self.example.seen.len())
    }

    fn lead(&self, known: &Known) -> Option<Lead<'a>> {
        let example = self.example;
        let picks: Vec<usize> =
            self.gestures_of(&known.hole).filter(|own| !enters(own, known)).map(|own| own.first_exchange).collect();
        // What is picked or chosen stood in a reply before that.
        let chosen =
            self.gestures_of(&known.hole).filter(|own| own.action == Action::Select).map(|own| own.first_exchange);
        let last_pick = picks.iter().copied().chain(chosen).max().unwrap_or(usize::MAX);
        let (mut leads, end) = (Vec::new(), self.first_write_of(known).min(last_pick));
        for (at, seen) in example.task().filter(|(at, seen)| *at < end && seen.has_reply()) {
            let since = picks.iter().copied().find(|pick| *pick > at).unwrap_or(known.since.max(at + 1));
            for sighting in sightings(seen.document(), known) {
                let mut keys = self.keys(seen, &sighting, since, known);
                // Another record that happens to have the value only shows how the app spells it.
                let is_spelling = |key: &Key| key.field == sighting.field && known.format_of(&key.value).is_some();
                keys.retain(|key| !is_spelling(key) || self.is_in_later_address(&key.value, since));
                leads.push(Lead { at, sighting, since, keys });
            }
        }
        let is_searched = |lead: &Lead| self.carried(lead.at, false).iter().any(|own| own.hole == known.hole);
        let is_picked = |lead: &Lead| picks.contains(&lead.since);
        let is_own_key =
            |lead: &Lead| is_picked(lead) && lead.sighting.is_whole() && self.names_a_record(known, lead.since);
        leads.retain(|lead| !lead.keys.is_empty() || is_own_key(lead) && !self.is_served_option(known));
        // A word may stand by chance in a longer text, in a row that nobody asked for or picked.
        leads.retain(|lead| lead.sighting.is_whole() || is_searched(lead) || self.is_chosen(known));
        // Only a search has a good reason to give a list of one.
        let has_others = |lead: &Lead| lead.sighting.read.items(example.seen[lead.at].document()).len() > 1;
        if leads.iter().any(|lead| is_searched(lead) || has_others(lead)) {
            leads.retain(|lead| is_searched(lead) || has_others(lead));
        }
        if self.gestures_of(&known.hole).all(|own| own.action == Action::Select) {
            leads.retain(|lead| matches!(lead.sighting.row, Node::Json(_)) && !self.is_served_option(known));
        }
        if self.is_sent_as_option(known) {
            leads.retain(|lead| lead.keys.iter().any(|key| self.is_in_later_address(&key.value, lead.since)));
        }
        let is_in_list = |lead: &Lead| match lead.sighting.row {
            Node::Json(_) => true,
            Node::Element(row) => row.value().name() == "tr",
        };
        let is_after_the_pick = |lead: &Lead| picks.first().is_some_and(|first| lead.at >= *first);
        best(leads, |lead| {
            let uses = lead.keys.iter().map(|key| key.uses).max();
            (
                !is_after_the_pick(lead),
                lead.sighting.is_whole(),
                super::rows::is_as_declared(&lead.sighting.wanted),
                !lead.keys.is_empty(),
                self.is_only_such_row(lead),
                !self.repeats_its_parent(lead, known),
                is_searched(lead),
                lead.at,
                uses,
                is_in_list(lead),
            )
        })
    }

    /// Whether the row is only a part of the record, which names the record that it belongs to.
    fn repeats_its_parent(&self, lead: &Lead, known: &Known) -> bool {
        let (Node::Json(_), Some(rows)) = (lead.sighting.row, &lead.sighting.read.rows) else { return false };
        sightings(self.example.seen[lead.at].document(), known).iter().any(|outer| {
            let is_around = outer.read.rows.as_ref().is_some_and(|own| own != rows && rows.starts_with(own.as_str()));
            is_around && outer.is_whole() && !outer.field.contains('.')
        })
    }

    fn is_chosen(&self, known: &Known) -> bool {
        self.gestures_of(&known.hole).any(|own| own.action != Action::Fill)
    }

    fn is_only_such_row(&self, Lead { at, sighting, keys, .. }: &Lead) -> bool {
        let mut read = Read {
            find: true,
            filter: [(sighting.field.clone(), sighting.wanted.clone())].into(),
            ..sighting.read.clone()
        };
        read.values.extend(keys.iter().filter_map(|key| Some((key.field.clone(), key.place.clone()?))));
        let rows = self.rows_of(&read, &self.example.seen[*at]);
        rows.len() == 1
            || keys.first().is_some_and(|key| rows.iter().all(|row| row.values(&key.field).contains(&key.value)))
    }

    /// Whether a form had it as an option, and was sent with that option's code.
    fn is_sent_as_option(&self, known: &Known) -> bool {
        let was_sent = |field: &str, code: &String| {
            self.example.task().any(|(_, seen)| !seen.request().is_safe() && seen.fields.get(field).contains(code))
        };
        let mut fields =
            self.example.task().flat_map(|(_, seen)| seen.document().forms()).flat_map(|form| &form.options);
        fields.any(|(field, options)| {
            crate::text::named_by(&known.value, options, |own| &own.0).iter().any(|(_, code)| was_sent(field, code))
        })
    }

    pub(super) fn is_served_option(&self, known: &Known) -> bool {
        let forms = self.example.task().flat_map(|(_, seen)| seen.document().forms());
        forms.into_iter().any(|form| {
            form.options.values().any(|options| !crate::text::named_by(&known.value, options, |own| &own.0).is_empty())
        })
    }

    /// Whether later requests have the value itself in their address, or it picked a row's control.
    fn names_a_record(&self, known: &Known, since: usize) -> bool {
        let in_address = |request: &Request| {
            request.segments().iter().chain(request.query().iter().map(|(_, own)| own)).any(|own| *own == known.value)
        };
        let by_row = self
            .gestures_of(&known.hole)
            .any(|own| own.element.text != known.value && own.element.locators.iter().any(|own| own.has.is_some()));
        by_row || self.example.seen[since..].iter().any(|seen| in_address(seen.request()))
    }

    fn add_find(&mut self, known: &Known, Lead { at, sighting, since, keys }: Lead) {
        let Sighting { read: shape, field, wanted, .. } = sighting;
        let wanted = self.with_all_arguments(&wanted);
        let same_row = |name: &&String| {
            let is_same_key = |key: &Key| {
                self.known.iter().any(|own| own.hole == format!("{name}.{}", key.field) && own.value == key.value)
            };
            self.read_from[*name] == at && self.program.reads[*name].rows == shape.rows && keys.iter().all(is_same_key)
        };
        if let Some(name) = self.program.reads.keys().find(same_row).cloned() {
            let read = &mut self.program.reads[&name];
            read.values.extend(shape.values);
            read.filter.insert(field, wanted);
            return;
        }
        let asked = self.read_of(at);
        let mut read =
            Read { rows: shape.rows, values: shape.values, find: true, filter: [(field, wanted)].into(), ..asked };
        read.values.extend(keys.iter().filter_map(|key| Some((key.field.clone(), key.place.clone()?))));
        let name = self.add_read(&format!("by_{}", known.hole), read, at);
        for key in keys {
            let hole = format!("{name}.{}", key.field);
            for value in self.keys_of_other_items(known, &name, &key.field).into_iter().chain([key.value]) {
                self.known.push(Known {
                    hole: hole.clone(),
                    value,
                    kind: Kind::Text,
                    since,
                    parameter: known.parameter.clone(),
                });
            }
        }
    }

    /// The fields of the found rows that hold the argument and more, as an address holds a name.
    pub(super) fn other_names(&self) -> Vec<Known> {
        let mut names = Vec::new();
        for (find, read) in self.program.reads.iter().filter(|(_, read)| read.find && read.rows.is_some()) {
            let Some(row) = self.rows_of(read, &self.example.seen[self.read_from[find]]).pop() else { continue };
            let Some(known) = self.known.iter().find(|own| read.filter.values().any(|wanted| wanted.uses(&own.hole)))
            else {
                continue;
            };
            for (field, value) in row.fields.pairs().filter(|(field, value)| {
                Hole::can_name(field) && known.format_of(value).is_none() && known.is_in(value)
            }) {
                names.push(Known {
                    hole: format!("{find}.{field}"),
                    value: value.to_owned(),
                    kind: Kind::Text,
                    ..known.clone()
                });
            }
        }
        names
    }

    /// A text that shows one argument may show others too, as a name does with its two parts.
    pub(super) fn with_all_arguments(&self, template: &Template) -> Template {
        let arguments: Vec<&Known> = self.known.iter().filter(|own| !own.is_key()).collect();
        let parts = template.0.iter().flat_map(|part| match part {
            Part::Text(text) => with_holes_inside(text, &arguments).0,
            other => vec![other.clone()],
        });
        Template(parts.collect())
    }

    fn keys_of_other_items(&self, first: &Known, find: &str, field: &str) -> Vec<String> {
        let read = &self.program.reads[find];
        let key_of = |other: &Known| {
            let mut items = self.example.task().flat_map(|(_, seen)| read.items(seen.document()));
            let is_its =
                |item: &crate::Item| read.filter.keys().flat_map(|own| item.values(own)).any(|own| other.is_in(&own));
            items.find(is_its)?.values(field).pop()
        };
        self.known.iter().filter(|own| own.hole == first.hole && own.value != first.value).filter_map(key_of).collect()
    }

    /// A "go to" box: a request with the value is redirected to an address with the key.
    fn add_jump(&mut self, known: &Known) {
        let is_jump = |(at, seen): &(usize, &Seen)| {
            seen.is_redirected()
                && seen.request().is_safe()
                && self.carried(*at, false).iter().any(|own| own.hole == known.hole)
        };
        let Some((at, seen)) = self.example.task().find(is_jump) else { return };
        let address = seen.exchange.address().strip_prefix(&self.example.origin).unwrap_or(seen.exchange.address());
        let is_key = |(_, value): &(Place, String)| !known.is_in(value) && self.uses(value, at + 1) > 0;
        let parts = parts_of(ADDRESS, address).into_iter().filter(is_key);
        let Some((place, value)) = best(parts, |(_, value)| self.uses(value, at + 1)) else { return };
        let mut read = Read { values: [("key".to_owned(), place)].into(), ..self.own_read(at, seen.request()) };
        // An app may go to the nearest record, so the page must name the one that was asked for.
        if let Some(shown) = super::answer::place_of_text(seen.document(), known) {
            read.values.insert(known.hole.clone(), shown.0);
            (read.find, read.filter) = (true, [(known.hole.clone(), shown.1)].into());
        }
        let hole = format!("{}.key", self.add_read(&format!("by_{}", known.hole), read, at));
        self.known.push(Known { hole, value, kind: Kind::Text, since: at + 1, parameter: known.parameter.clone() });
    }
}
