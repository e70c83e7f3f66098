//! Which of a page's controls an element has most likely become. It is a guess, which something else must confirm.

use crate::lexicon::{Words, names_a_write};

/// The one control whose name is nearest to one of the element's, or else the only one of its role. Each control is its
/// role and its name. A link may write with no request that could be held, so none is taken whose name says so.
pub fn renamed(role: Option<&str>, names: &[String], controls: &[(&str, &str)]) -> Option<usize> {
    let names: Vec<Words> = names.iter().map(|name| Words::of_name(name)).collect();
    let likeness =
        |at: &usize| names.iter().map(|own| own.likeness(&Words::of_name(controls[*at].1))).fold(0.0, f32::max);
    let is_harmless = |at: &usize| controls[*at].0 != "link" || !names_a_write(controls[*at].1, true);
    let harmless: Vec<usize> = (0..controls.len()).filter(is_harmless).collect();
    let best = harmless.iter().map(likeness).fold(0.0, f32::max);
    let fits = |at: &usize| {
        if best > 0.0 { likeness(at) == best } else { role == Some(controls[*at].0) && role != Some("link") }
    };
    let [only] = harmless.into_iter().filter(fits).collect::<Vec<_>>()[..] else { return None };
    Some(only)
}
