//! Weak hints from an element's markup and its place on the screen, where a page gives them.

use crate::ground::{Evidence, Feature as F};
use crate::lexicon::Words;
use crate::page::Element;
use crate::page::address::Address;
use crate::text::{for_each_word, hash};

#[derive(Clone, Debug, PartialEq)]
pub struct Markup {
    tag: String,
    name: Letters,
    id: Letters,
    field: Letters,
    class: Letters,
    /// Alternative text, title, label and placeholder.
    labels: Letters,
    link: Letters,
    link_end: u64,
    /// Every word that describes the element, whichever attribute it stands in.
    all: Words,
    near: Words,
    path: Vec<u64>,
    bounds: Option<[f32; 4]>,
}

/// A text as its pairs of letters, which survive the small changes that ids and classes go through.
#[derive(Clone, Debug, Default, PartialEq)]
struct Letters(Vec<u16>);

impl Letters {
    fn of(text: &str) -> Self {
        let mut pairs = Vec::new();
        for_each_word(&text[..text.floor_char_boundary(160)], |word| {
            let bytes = [b" ", word.as_bytes(), b" "].concat();
            pairs.extend(bytes.windows(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])));
        });
        pairs.sort_unstable();
        pairs.dedup();
        Self(pairs)
    }

    /// Nothing if either is empty.
    fn likeness(&self, other: &Self) -> Option<f32> {
        let shared = || self.0.iter().filter(|pair| other.0.binary_search(pair).is_ok()).count();
        (!self.0.is_empty() && !other.0.is_empty())
            .then(|| 2.0 * shared() as f32 / (self.0.len() + other.0.len()) as f32)
    }
}

impl Markup {
    /// Nothing for an element that is only a role and a name.
    pub fn of(element: &Element, name: &str) -> Option<Self> {
        if element.tag.is_empty() && element.xpath.is_empty() && element.bounds.is_none() {
            return None;
        }
        let labels = ["alt", "title", "aria-label", "placeholder"].map(|key| element.attribute(key)).join(" ");
        let link = Address::parse(element.attribute("href"));
        let host = link.origin.rsplit('/').next().unwrap_or_default().trim_start_matches("www.");
        let subdomain = host.rsplitn(3, '.').nth(2).unwrap_or_default();
        let end = link.segments().last().map_or(subdomain, |last| last.split('.').next().unwrap_or(last));
        let (id, field) = (element.attribute("id"), element.attribute("name"));
        Some(Self {
            tag: element.tag.to_lowercase(),
            name: Letters::of(name),
            id: Letters::of(id),
            field: Letters::of(field),
            class: Letters::of(element.attribute("class")),
            labels: Letters::of(&labels),
            link: Letters::of(&format!("{subdomain} {} {}", link.path, link.fragment)),
            link_end: if end.is_empty() && link.origin.is_empty() && link.path.is_empty() {
                0
            } else {
                hash(&end.to_lowercase())
            },
            all: Words::of_value(
                &[&name[..name.floor_char_boundary(80)], &labels, id, field, end, element.attribute("class")].join(" "),
            ),
            near: Words::of_value(&element.near),
            path: element.xpath.split('/').map(hash).collect(),
            bounds: element.bounds,
        })
    }

    pub fn compare(&self, found: &Self, evidence: &mut Evidence) {
        evidence.add(F::Markup, 1.0);
        evidence.note(F::TagSame, self.tag == found.tag);
        let pairs = [
            (&self.name, &found.name, F::NameSpelling, F::NameSpellingKnown),
            (&self.id, &found.id, F::IdLike, F::IdKnown),
            (&self.field, &found.field, F::FieldLike, F::FieldKnown),
            (&self.class, &found.class, F::ClassLike, F::ClassKnown),
            (&self.labels, &found.labels, F::LabelsLike, F::LabelsKnown),
            (&self.link, &found.link, F::AddressLike, F::AddressKnown),
        ];
        for (ours, theirs, like, known) in pairs {
            if let Some(likeness) = ours.likeness(theirs) {
                evidence.add(like, likeness * likeness);
                evidence.add(known, 1.0);
            }
        }
        let crossed = [self.name.likeness(&found.labels), self.labels.likeness(&found.name)];
        evidence.add(F::LabelsAsName, crossed.into_iter().flatten().fold(0.0, f32::max).powi(2));
        evidence.note(F::AddressEndSame, self.link_end != 0 && self.link_end == found.link_end);
        evidence
            .note(F::AddressEndDiffers, self.link_end != 0 && found.link_end != 0 && self.link_end != found.link_end);
        evidence.note(F::BothUnnamed, self.name.0.is_empty() && found.name.0.is_empty());
        evidence.add(F::AllWordsLike, self.all.likeness(&found.all));
        evidence.add(F::NearLike, self.near.likeness(&found.near));
        let longest = self.path.len().max(found.path.len()) as f32;
        evidence.add(
            F::PathStart,
            self.path.iter().zip(&found.path).take_while(|(left, right)| left == right).count() as f32 / longest,
        );
        evidence.add(
            F::PathEnd,
            self.path
                .iter()
                .rev()
                .zip(found.path.iter().rev())
                .take(8)
                .take_while(|(left, right)| left == right)
                .count() as f32
                / 8.0,
        );
        if let (Some([x, y, width, height]), Some([other_x, other_y, other_width, other_height])) =
            (self.bounds, found.bounds)
        {
            let ratio = |left: f32, right: f32| ((left.max(0.0) + 4.0) / (right.max(0.0) + 4.0)).ln().abs();
            evidence.add(F::MovedAcross, ((x - other_x).abs() / 100.0).ln_1p());
            evidence.add(F::MovedDown, ratio(y + 150.0, other_y + 150.0));
            evidence.add(F::StayedPut, (-(x - other_x).hypot(y - other_y) / 60.0).exp());
            evidence.add(F::Resized, (ratio(width, other_width) + ratio(height, other_height)).min(4.0));
        }
    }
}
