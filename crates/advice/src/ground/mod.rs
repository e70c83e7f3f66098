//! Finds a remembered target on the current page.
//!
//! A [`Scene`] is the page and a [`BoundTarget`] is the target. [`ground`] weighs each control that could be it, and
//! says how certain its identity is, which is what a write depends on. A suggestion takes the likeliest control. A
//! replay takes only the one certain control, or has a [`Miss`]; once the page has settled without it, healing may
//! propose a control that means the same.

mod evidence;
mod heal;
pub mod lists;
mod locate;
mod markup;
mod meaning;
mod missing;
mod new_record;
mod place;
mod records;
pub mod remedies;
mod renamed;
mod scene;
pub mod sign_in;
mod weights;

use trodden_page::address;
use trodden_page::role::Family;
use trodden_page::text::{self, bare_name, find_whole, same_text};

use crate::lexicon::{Words, concepts, lexicon};
use crate::task::{BoundTarget, Surroundings, Wanted};
pub use evidence::{Evidence, Side, Weights};
pub use locate::Miss;
pub(crate) use place::fit;
pub use records::{is_whole_list, row_key};
pub use renamed::renamed;
pub use scene::{Control, Scene, landmark};
pub use weights::{Feature, TABLE};

use self::Feature as F;

/// How many controls are kept for one target. By markup every element is a candidate, so more are kept.
const KEPT: usize = 10;
/// Among more look-alikes than this, rows are only read when the task names one.
const MANY_ROWS: usize = 40;

/// How certain it is that a control is the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Identity {
    /// Only parts of the name or weak hints speak for it.
    Guess,
    /// It says the same in other words, as "Save changes" does for "Save".
    Renamed,
    /// Its whole name and its row's are the wanted ones.
    Exact,
}

#[derive(Clone, Debug)]
pub struct Grounding {
    /// An index into the scene's controls.
    pub control: usize,
    pub evidence: Evidence,
    pub score: f32,
    pub identity: Identity,
    /// Whether another control is just as good, so that neither may be chosen.
    pub is_tied: bool,
}

impl Grounding {
    /// For a step that needs no element.
    pub fn none() -> Self {
        Self { control: 0, evidence: Evidence::default(), score: 0.0, identity: Identity::Exact, is_tied: false }
    }
}

/// The control with the recorded id, as a plain replay would find it. Only an ablation uses this.
pub fn ground_by_reference(scene: &Scene, bound: &BoundTarget) -> Vec<Grounding> {
    let found = scene.controls.iter().position(|control| control.node.reference == bound.reference.0);
    found
        .map(|control| Grounding { control, evidence: Evidence(vec![(F::NameSame, 1.0)]), ..Grounding::none() })
        .into_iter()
        .collect()
}

/// Every control that could be the target, in the page's order.
pub fn candidates(scene: &Scene, bound: &BoundTarget, task: &Words, weights: &Weights) -> Vec<Grounding> {
    let weigh = |index: usize| {
        let (evidence, identity) = compare(scene, bound, &scene.controls[index], task)?;
        Some(Grounding { control: index, score: weights.score(&evidence), evidence, identity, is_tied: false })
    };
    match &bound.name {
        _ if bound.markup.is_some() || bound.shows_value => (0..scene.controls.len()).filter_map(weigh).collect(),
        // Where the name itself is on the page, names that only resemble it are not looked at.
        Wanted::Fixed(name)
            if !name.is_empty() && scene.named(name).any(|index| scene.controls[index].node.role == bound.role) =>
        {
            scene.named(name).filter_map(weigh).collect()
        }
        Wanted::Fixed(name) => scene.near(&[name, &bound.caption]).filter_map(weigh).collect(),
        _ if !bound.verb.is_empty() => scene.near(&[&bound.verb]).filter_map(weigh).collect(),
        Wanted::Bound { value, seen, .. } => scene.near(&[value, seen]).filter_map(weigh).collect(),
        Wanted::Open { seen, rank: None, .. } => scene.near(&[seen, task]).filter_map(weigh).collect(),
        Wanted::Open { .. } => (0..scene.controls.len()).filter_map(weigh).collect(),
    }
}

/// The likeliest controls for the target, best first.
pub fn ground(scene: &Scene, bound: &BoundTarget, task: &Words, weights: &Weights) -> Vec<Grounding> {
    let mut found = candidates(scene, bound, task, weights);
    if found.is_empty() {
        return found;
    }
    let count = found.len() as f32;
    let best = found.iter().map(|grounding| grounding.identity).max().unwrap_or(Identity::Guess);
    if found.len() > 1 {
        mark_ties(scene, bound, &mut found, best);
    }
    for grounding in &mut found {
        grounding.evidence.add(F::Rivals, if bound.markup.is_some() { 0.0 } else { count.ln() });
        grounding.evidence.note(F::OutdoneByExact, grounding.identity < best && bound.markup.is_none());
        grounding.score = weights.score(&grounding.evidence);
    }
    found.sort_by(|left, right| right.score.total_cmp(&left.score));
    found.truncate(if bound.markup.is_some() { 8 * KEPT } else { KEPT });
    found
}

fn mark_ties(scene: &Scene, bound: &BoundTarget, found: &mut [Grounding], best: Identity) {
    let is_chosen_by_place =
        matches!(bound.row, Some(Wanted::Open { .. })) || matches!(bound.name, Wanted::Open { .. });
    let contenders: Vec<usize> = (0..found.len()).filter(|&index| found[index].identity == best).collect();
    let top = contenders.iter().map(|&index| found[index].score).fold(f32::MIN, f32::max);
    // Two rows with the wanted name are a tie wherever they stand.
    let names_record = best == Identity::Exact && matches!(bound.row, Some(Wanted::Bound { .. }));
    let level: Vec<usize> =
        contenders.into_iter().filter(|&index| names_record || top - found[index].score < 1e-4).collect();
    let control = |index: usize| &scene.controls[found[index].control];
    let is_twin = |other: usize| {
        control(other).name.key == control(level[0]).name.key && !scene.are_one(control(level[0]), control(other))
    };
    if !is_chosen_by_place && level.iter().skip(1).any(|&other| is_twin(other)) {
        level.into_iter().for_each(|index| found[index].is_tied = true);
    }
}

/// What speaks for and against one control. Nothing if it is no candidate at all.
fn compare(scene: &Scene, bound: &BoundTarget, control: &Control, task: &Words) -> Option<(Evidence, Identity)> {
    let same_role = control.node.role == bound.role;
    // A label stands for its box.
    let same_family = control.family == bound.family && bound.family != Family::Other
        || bound.role == "label" && control.family == Family::Toggle;
    let markup = bound.markup.as_ref().and_then(|ours| Some((ours, scene.markup(control)?)));
    let mut evidence = Evidence::default();
    let by_name = match &bound.name {
        Wanted::Fixed(name) => compare_fixed(scene, bound, name, control, same_role || same_family, &mut evidence),
        _ if !(same_role || same_family) || !bound.verb.is_empty() && bound.verb.within(&control.name) < 1.0 => None,
        wanted => compare_varying(scene, bound, wanted, control, task, &mut evidence),
    };
    let mut identity = by_name.or(markup.map(|_| Identity::Guess))?;
    if let Some((ours, theirs)) = markup {
        // With markup to compare, a name is one witness among many.
        evidence = Evidence::default();
        evidence.note(
            F::MarkupNameSame,
            matches!(&bound.name, Wanted::Fixed(name) if name.is(&control.name))
                || identity == Identity::Exact && !control.name.is_empty(),
        );
        evidence.add(
            F::MarkupNameLike,
            if let Wanted::Fixed(name) = &bound.name { name.likeness(&control.name) } else { 0.0 },
        );
        evidence.note(F::MarkupRoleSame, same_role);
        evidence.note(F::MarkupFieldLost, (bound.family == Family::Field) != (control.family == Family::Field));
        ours.compare(theirs, &mut evidence);
    } else {
        evidence.note(F::RoleAkin, !(same_role || same_family && bound.role == "label"));
        if !bound.link.is_empty() && !control.node.href.is_empty() {
            let is_same = address::common_pattern(&bound.link, scene.link(control)) == bound.link;
            evidence.note(F::LinkSame, is_same);
        }
    }
    if !same_role && !same_family {
        identity = identity.min(Identity::Guess);
    }
    let twins = scene.twins(control);
    let place = twins.partition_point(|&other| other < control.index);
    if let Some(row) = &bound.row {
        identity = identity.min(compare_row(scene, row, control, (place, twins.len()), &mut evidence)?);
    }
    if twins.len() > 1 && scene.page.is_tree {
        evidence.note(
            F::SectionSame,
            twins.len() <= MANY_ROWS && !bound.section.is_empty() && bound.section.is(scene.section(control)),
        );
        let is_in_place = bound.position.is_some_and(|(index, _)| index == place);
        evidence.note(
            if bound.row.is_some() { F::RowInPlace } else { F::PositionSame },
            is_in_place && !matches!(bound.row, Some(Wanted::Bound { .. })),
        );
    }
    Some((evidence, identity))
}

fn compare_fixed(
    scene: &Scene,
    bound: &BoundTarget,
    name: &Words,
    control: &Control,
    is_akin: bool,
    evidence: &mut Evidence,
) -> Option<Identity> {
    if bound.shows_value {
        // The browser's own list often stands hidden beside the one that the page draws.
        let is_native = control.node.state.expanded != Some(true) && scene.page.options(control.index).next().is_some();
        let is_it = is_akin && !is_native && bound.caption.is(&Words::of_name(&scene.page.label(control.index)));
        return is_it.then(|| evidence.add(F::CaptionSame, 1.0)).map(|()| Identity::Exact);
    } else if name.is_empty()
        && control.family != Family::Field
        && !bound.glyph.is_empty()
        && !control.node.glyph.is_empty()
    {
        return (is_akin && bound.glyph == control.node.glyph)
            .then(|| evidence.add(F::Unnamed, 1.0))
            .map(|()| Identity::Exact);
    }
    let is_spelled = || {
        name.within(&control.name) == 1.0
            && scene.page.name_without_pictures(control.index).is_some_and(|text| name.is(&Words::of_name(&text)))
    };
    if name.is(&control.name) || is_spelled() {
        // A placeholder that several fields have says less than the label beside each.
        let is_other =
            !bound.caption.is_empty() && !bound.caption.is(&Words::of_name(&scene.page.label(control.index)));
        evidence.add(if is_other { F::CaptionDiffers } else { F::NameSame }, 1.0);
        return Some(if is_other { Identity::Guess } else { Identity::Exact });
    }
    if !is_akin {
        return None;
    }
    // A redesign may give a field its caption as its name, or take the name away.
    let may_have_caption = control.name.is_empty()
        && (name.is_empty() && control.node.role == bound.role || control.family != Family::Command);
    let theirs = if may_have_caption && (bound.row.is_none() || control.family == Family::Field) {
        scene.caption(control)
    } else {
        &control.name
    };
    let ours = if name.is_empty() { &bound.caption } else { name };
    let likeness = ours.likeness(theirs);
    if ours.is(theirs) {
        evidence.add(F::CaptionSame, 1.0);
        Some(Identity::Exact)
    } else if name.is_empty() && control.name.is_empty() && control.node.role == bound.role && likeness < 0.5 {
        let is_bare = ours.is_empty() && (bound.row.is_some() || theirs.is_empty());
        evidence.add(if is_bare { F::Unnamed } else { F::CaptionDiffers }, 1.0);
        Some(if is_bare { Identity::Exact } else { Identity::Guess })
    } else if likeness >= 0.3 {
        let is_renamed = says_the_same(ours, theirs);
        evidence.note(F::NameChanged, !is_renamed);
        Some(if is_renamed { Identity::Renamed } else { Identity::Guess })
    } else {
        None
    }
}

/// Whether two names differ only by synonyms and by words that add nothing, such as "changes" in "Save changes".
fn says_the_same(ours: &Words, theirs: &Words) -> bool {
    let telling = |name: &Words| {
        let mut words = text::words(bare_name(&name.text)).into_iter();
        let first = words.next();
        let rest = words.filter(|word| !lexicon().command_filler.has(word));
        concepts(&first.into_iter().chain(rest).collect::<Vec<_>>().join(" "))
    };
    let (ours, theirs) = (telling(ours), telling(theirs));
    !ours.is_empty() && ours.len() == theirs.len() && ours.iter().all(|concept| theirs.contains(concept))
}

/// How a text holds a bound value.
#[derive(PartialEq, PartialOrd)]
enum Holds {
    Not,
    Words,
    Whole,
}

fn holds(text: &Words, value: &Words, dress: Option<&Surroundings>) -> Holds {
    let has_words = value.within(text) == 1.0 || value.concepts.is_empty();
    let is_padded = || text.is(value) && text.text.trim_start_matches(['#', '0']) == value.text.trim_start_matches('#');
    match dress {
        _ if !has_words => Holds::Not,
        _ if same_text(&text.text, &value.text)
            || same_text(text.text.trim_matches(':'), &value.text)
            || is_padded() =>
        {
            Holds::Whole
        }
        _ if find_whole(&text.text, &value.text).is_empty() => {
            if value.concepts.is_empty() {
                Holds::Not
            } else {
                Holds::Words
            }
        }
        Some(dress) if dress.fits(&text.text, &value.text) => Holds::Whole,
        _ => Holds::Words,
    }
}

fn compare_varying(
    scene: &Scene,
    bound: &BoundTarget,
    wanted: &Wanted,
    control: &Control,
    task: &Words,
    evidence: &mut Evidence,
) -> Option<Identity> {
    let after_verb;
    let name = match control.name.text.split_once(' ').filter(|_| !bound.verb.is_empty()) {
        Some((_, rest)) => {
            after_verb = Words::of_value(rest);
            &after_verb
        }
        None => &control.name,
    };
    match wanted {
        Wanted::Bound { value, dress, seen, is_loose, .. } => {
            let share = value.within(name);
            // Where the example's name was more than its value, one of the element's own texts may be the value.
            let is_part = || {
                dress.is_some()
                    && scene.page.texts(scene.page.subtree(control.index)).any(|(_, text)| same_text(text, &value.text))
                    || scene.page.name_without_pictures(control.index).is_some_and(|text| same_text(&text, &value.text))
            };
            let held = holds(name, value, dress.as_ref());
            if held == Holds::Whole || held == Holds::Words && is_part() {
                evidence.add(F::ValueIsName, 1.0);
                return Some(if *is_loose { Identity::Guess } else { Identity::Exact });
            }
            evidence.note(F::ValuePartlyInName, held != Holds::Words);
            evidence.add(F::ValueLikeName, value.likeness(name));
            (share >= 0.5 || seen.is(name)).then_some(Identity::Guess)
        }
        Wanted::Open { seen, rank, is_from_task } => {
            let (is_seen, in_task) = (seen.is(name) || seen.text == name.text, name.within(task));
            let is_ranked = rank.is_some_and(|rank| {
                control.node.role == bound.role
                    && seen.concepts.len().abs_diff(name.concepts.len()) <= seen.concepts.len() / 2
                    && scene.rank(control).is_some_and(|place| has_rank(place, rank))
            });
            evidence.note(F::ExampleOfOtherTask, is_seen && *is_from_task);
            evidence.add(F::OpenNameInTask, in_task);
            evidence.note(F::RankSame, is_ranked);
            evidence.note(F::OpenName, !is_seen && bound.verb.is_empty());
            let is_named_by_task = control.node.role == bound.role
                && (in_task >= 0.5 || name.shared(task) >= 2 || !bound.verb.is_empty() && name.concepts.len() == 1);
            (is_seen || is_ranked || is_named_by_task).then_some(if is_seen && !is_from_task && rank.is_none() {
                Identity::Exact
            } else {
                Identity::Guess
            })
        }
        Wanted::Fixed(_) => None,
    }
}

fn has_rank((index, count): (usize, usize), rank: i32) -> bool {
    index as i32 == if rank < 0 { count as i32 + rank } else { rank }
}

fn compare_row(
    scene: &Scene,
    wanted: &Wanted,
    control: &Control,
    place: (usize, usize),
    evidence: &mut Evidence,
) -> Option<Identity> {
    match wanted {
        Wanted::Bound { value, dress, is_loose, .. } => {
            // A row's words are only prepared if the value could be among them.
            let record = scene.page.record(control.index, scene.twins(control));
            let first = value
                .text
                .split(|c: char| !c.is_alphanumeric())
                .max_by_key(|word| word.len())
                .unwrap_or_default()
                .as_bytes();
            let may_hold = |text: &str| {
                text.as_bytes().windows(first.len().max(1)).any(|window| window.eq_ignore_ascii_case(first))
            };
            let may_match =
                place.1 <= MANY_ROWS || !first.is_ascii() || scene.page.texts(record).any(|(_, text)| may_hold(text));
            let texts = if may_match { scene.row(control) } else { &[] };
            let best = texts
                .iter()
                .map(|text| holds(text, value, dress.as_ref()))
                .fold(Holds::Not, |best, held| if held > best { held } else { best });
            let share = texts.iter().map(|text| value.within(text)).fold(0.0, f32::max);
            match best {
                Holds::Whole => evidence.add(F::ValueIsRow, 1.0),
                Holds::Words => {}
                // Another record's control is never offered for the one that the task names.
                Holds::Not if share < 0.6 && (place.1 > 1 || !texts.is_empty()) => return None,
                Holds::Not => evidence.add(F::ValueNotInRow, 1.0),
            }
            Some(if best == Holds::Whole && !is_loose { Identity::Exact } else { Identity::Guess })
        }
        Wanted::Open { seen, rank, .. } => {
            let texts = if place.1 <= MANY_ROWS || place.0 < 3 { scene.row(control) } else { &[] };
            let is_ranked = rank.is_some_and(|rank| has_rank(place, rank));
            evidence.add(F::OpenRow, 1.0);
            evidence.note(F::RowSeenAgain, texts.iter().any(|text| text.is(seen)));
            evidence.note(F::RankSame, is_ranked);
            Some(if is_ranked { Identity::Exact } else { Identity::Guess })
        }
        Wanted::Fixed(_) => None,
    }
}
