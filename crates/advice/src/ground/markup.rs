//! Weak hints from an element's markup and its place on the screen, where a page gives them.

use crate::ground::{Evidence, Feature as F};
use crate::task::Markup;

impl Markup {
    pub fn compare(&self, found: &Self, evidence: &mut Evidence) {
        evidence.add(F::Markup, 1.0);
        evidence.note(F::TagSame, self.tag == found.tag);
        let pairs = [
            (&self.name, &found.name, F::NameSpelling, Some(F::NameSpellingKnown)),
            (&self.id, &found.id, F::IdLike, None),
            (&self.field, &found.field, F::FieldLike, None),
            (&self.class, &found.class, F::ClassLike, None),
            (&self.labels, &found.labels, F::LabelsLike, None),
            (&self.link, &found.link, F::AddressLike, Some(F::AddressKnown)),
        ];
        for (ours, theirs, like, known) in pairs {
            if let Some(likeness) = ours.likeness(theirs) {
                evidence.add(like, likeness * likeness);
                known.into_iter().for_each(|known| evidence.add(known, 1.0));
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
