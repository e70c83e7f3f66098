//! How the app answered each write of the example, and which of its forms was that for a new record.

use serde_json::Value;

use super::draft::{Draft, Sources};
use super::rows::lines_outside_rows;
use super::values::with_holes;
use crate::fields::Fields;
use crate::markup::element_text;
use crate::program::{Action, Part, Place, Read, Source, Template};
use crate::read::Document;
use crate::reply::{envelope, flags_of, is_sentence};

impl Draft<'_> {
    pub(super) fn add_receptions(&mut self) {
        for (index, at) in self.writes().into_iter().enumerate() {
            let seen = &self.example.seen[at];
            let is_value = |member: &Value| {
                let text = member.as_str().map_or_else(|| member.to_string(), str::to_owned);
                !member.is_boolean() && self.known.iter().any(|known| known.format_of(&text).is_some())
            };
            let is_record = |object: &Value| object.as_object().is_some_and(|members| members.values().any(is_value));
            let mut members = envelope(seen.document().json(), &is_record);
            members
                .retain(|name, _| seen.document().html.is_none() && !self.known.iter().any(|known| known.is_in(name)));
            let replied = members.values().filter_map(|own| own.as_str()).filter(|text| is_sentence(text));
            let mut says: Vec<Template> = replied.chain(self.notices_after(at)).map(|text| self.said(text)).collect();
            says.dedup();
            let (flags, moves_on) = (flags_of(&members), self.moves_on(at));
            let write = &mut self.program.writes[index];
            (write.flags, write.says, write.moves_on) = (flags, says, moves_on);
        }
    }

    /// What the page announced after the gesture that set an exchange off, and not before.
    pub(super) fn notices_after(&self, exchange: usize) -> impl DoubleEndedIterator<Item = &str> {
        let recording = self.example.recording;
        let events = recording.events.iter().take_while(|event| event.first_exchange <= exchange).count();
        let is_new = move |text: &String| !recording.notices.iter().any(|(count, own)| *count < events && own == text);
        recording
            .notices
            .iter()
            .filter(move |(count, text)| *count >= events && is_new(text) && !self.is_tooltip(text))
            .map(|(_, text)| text.as_str())
    }

    /// A page may announce the title of whatever the pointer is on.
    fn is_tooltip(&self, text: &str) -> bool {
        let titles = Place { attribute: "title".to_owned(), ..Place::default() };
        let has_it = |document: &Document| {
            document.select("[title]").iter().any(|node| document.values(node, &titles) == [text])
        };
        self.example.seen.iter().any(|seen| seen.exchange.body().contains(text) && has_it(seen.document()))
    }

    /// The lines outside its lists that the page which answered a write has, and no page before it or read again.
    pub(super) fn lines_only_after(&self, write: usize) -> Vec<String> {
        let example = self.example;
        let others = example.seen[..write].iter().chain(&example.afterwards);
        let usual: Vec<Template> =
            others.flat_map(|seen| lines_outside_rows(seen.document())).map(|line| self.said(&line)).collect();
        let mut lines = lines_outside_rows(example.seen[write].document());
        lines.retain(|line| !usual.contains(&self.said(line)));
        lines.dedup();
        lines
    }

    /// What a script may tell a success by: a reply's text, or the single words and the bits among its data.
    pub(super) fn codes_in_reply(&self, write: usize, read: &mut Read) -> Sources {
        let document = self.example.seen[write].document();
        let is_bit = |text: &str| matches!(text, "0" | "1");
        if let Some(html) = &document.html {
            read.values.insert("text".to_owned(), Place::default());
            return [("text".to_owned(), Source::one(self.said(&element_text(html.root_element()))))].into();
        }
        let is_code = |(name, text): &(&str, &str)| {
            let is_word = !text.is_empty() && text.chars().all(char::is_alphabetic);
            !name.contains('.') && (is_word || is_bit(text) && document.json().is_number())
        };
        let (fields, known) = (Fields::of_json(document.json()), self.known.iter().collect::<Vec<_>>());
        fields
            .pairs()
            .filter(is_code)
            .map(|(name, text)| (name.to_owned(), Source::one(with_holes(text, &known))))
            .collect()
    }

    /// A number in it may be a count, a time or a key, and stands for any other.
    pub(super) fn said(&self, text: &str) -> Template {
        let mut template = Template::default();
        for part in with_holes(text, &self.known.iter().collect::<Vec<_>>()).0 {
            let Part::Text(text) = part else {
                template.0.push(Part::Any);
                continue;
            };
            for (at, piece) in text.split(char::is_numeric).enumerate() {
                if at > 0 && template.0.last() != Some(&Part::Any) {
                    template.0.push(Part::Any);
                }
                template.push_text(piece);
            }
        }
        template
    }

    /// Whether the page went to another address, or no longer held what was last typed.
    fn moves_on(&self, at: usize) -> bool {
        let (example, Some(gesture)) = (self.example, self.example.seen[at].gesture) else { return false };
        let (own, next) = (&example.gestures[gesture], example.gestures.get(gesture + 1));
        let has_left =
            !own.element.in_frame && *next.map_or(&example.recording.address, |next| &next.address) != own.address;
        let typed = example.gestures[..=gesture]
            .iter()
            .rfind(|other| other.action == Action::Fill && other.address == own.address);
        let is_emptied = |text: &str| {
            !example.screen.select("output").iter().any(|field| field.fields().pairs().any(|(_, own)| own == text))
        };
        has_left
            || next.is_none()
                && !example.recording.screen.is_empty()
                && typed.is_some_and(|typed| is_emptied(&typed.value))
    }

    /// A new record has nothing to keep. Its form may choose a default by what was entered, as a customer's currency.
    pub(super) fn allow_defaults(&mut self) {
        let changed = self.changed_replies();
        let program = &self.program;
        let is_blank_form = |name: &String| {
            let read = &program.reads[name];
            if read.form.is_empty() {
                return false;
            }
            let is_of_no_record = program.parameters.keys().all(|own| !program.depends_on(&read.request, own));
            let served = read.items(self.example.seen[self.read_from[name]].document());
            let names_record = |value: &str| self.known.iter().any(|own| own.value == value && !self.is_written(own));
            let is_filled = served.iter().flat_map(|form| form.fields.pairs()).any(|(_, value)| names_record(value));
            is_of_no_record && !is_filled && !changed.contains(&self.read_from[name])
        };
        let blank: Vec<String> = program.reads.keys().filter(|name| is_blank_form(name)).cloned().collect();
        if program.may_destroy() || self.example.afterwards.is_empty() {
            return;
        }
        for write in
            self.program.writes.values_mut().filter(|own| own.kept.as_ref().is_some_and(|own| blank.contains(own)))
        {
            write
                .fields
                .iter_mut()
                .flatten()
                .filter(|(_, own)| **own == Source::Kept)
                .for_each(|(_, own)| *own = Source::Default);
        }
    }
}
