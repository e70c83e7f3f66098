//! Which of many apps are worth loading for a task. Each app is known by the words of its kinds of task.

use std::collections::BTreeSet;

use trodden_page::text::for_each_word;

use crate::lexicon::{concept_name, is_stop_word};
use crate::memory::Phrasing;

fn named_concepts(text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for_each_word(text, |word| names.extend((!is_stop_word(word)).then(|| concept_name(word).to_owned())));
    names
}

/// An app's words with those of more phrasings. They hold no value of a task.
pub fn app_words<'a>(known: &str, phrasings: impl Iterator<Item = &'a Phrasing>) -> String {
    let new: BTreeSet<String> = phrasings.flat_map(|phrasing| named_concepts(&phrasing.template.wording())).collect();
    let mut all: Vec<&str> = known.split_ascii_whitespace().collect();
    for word in &new {
        if let Err(place) = all.binary_search(&word.as_str()) {
            all.insert(place, word);
        }
    }
    all.join(" ")
}

/// The apps that have most of a task's words, the rarer words counting for more. The nearest is first, unless all are kept.
pub fn nearest_apps<T>(apps: Vec<(T, String)>, task: &str, count: usize) -> Vec<T> {
    let mut ranked: Vec<(f32, usize)> = (0..apps.len()).map(|app| (0.0, app)).collect();
    if apps.len() > count {
        let lists: Vec<Vec<&str>> = apps.iter().map(|(_, words)| words.split(' ').collect()).collect();
        for word in named_concepts(task) {
            let having: Vec<usize> =
                (0..apps.len()).filter(|&app| lists[app].binary_search(&word.as_str()).is_ok()).collect();
            let rarity = (1.0 + apps.len() as f32 / having.len() as f32).ln();
            having.into_iter().for_each(|app| ranked[app].0 += rarity);
        }
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        ranked.truncate(count);
    }
    let mut apps: Vec<Option<T>> = apps.into_iter().map(|(app, _)| Some(app)).collect();
    ranked.into_iter().filter_map(|(_, app)| apps[app].take()).collect()
}
