//! Finds intents by what they have in common with a new run, so that learning doesn't slow down as an app grows.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use trodden_page::text::{hash, plain};

use super::{AppMemory, Intent, Phrasing, place};
use crate::lexicon::content_stems;

/// How many intents a new run is compared with. In an app with more, they are those that share its rarest traits.
const MAX_COMPARED: usize = 128;

/// Something by which an intent can be found.
#[derive(Hash)]
enum Trait<'a> {
    Name(String),
    Wording(String),
    Word(String),
    Workflow(&'a str),
    WritesAt(String),
    Mention(&'a str),
}

/// It is made when it is first asked, and follows from the intents alone.
#[derive(Clone, Debug, Default)]
pub(super) struct Directory(OnceLock<HashMap<u64, BTreeSet<Arc<str>>>>);

impl PartialEq for Directory {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

fn traits(phrasing: &Phrasing) -> Vec<u64> {
    let wording = phrasing.template.wording();
    let wordings = [&wording].into_iter().chain(phrasing.normal.iter().map(|normal| &normal.words));
    let last_write = phrasing.calls.last().filter(|_| phrasing.writes);
    let all = (wordings.map(|wording| Trait::Wording(plain(wording))))
        .chain(content_stems(&wording).into_iter().map(Trait::Word))
        .chain(phrasing.calls.iter().map(|call| Trait::Workflow(&call.workflow)))
        .chain(last_write.map(|call| Trait::WritesAt(place::of(&call.pattern))))
        .chain(phrasing.mentions.iter().map(|mention| Trait::Mention(&mention.context)));
    all.map(|own| hash(&own)).collect()
}

fn all_traits(intent: &Intent) -> impl Iterator<Item = u64> {
    let names = intent.names.name.all().filter(|name| !name.is_empty()).map(|name| hash(&Trait::Name(plain(name))));
    names.chain(intent.phrasings.iter().flat_map(traits))
}

fn enter(directory: &mut HashMap<u64, BTreeSet<Arc<str>>>, intent: &Intent) {
    let id = Arc::from(intent.id.as_str());
    all_traits(intent).for_each(|own| directory.entry(own).or_default().extend([Arc::clone(&id)]));
}

impl AppMemory {
    /// Adds an intent, or replaces the one with its id.
    pub(crate) fn put_intent(&mut self, intent: Intent) {
        self.take_intent(&intent.id);
        self.directory.0.get_mut().into_iter().for_each(|directory| enter(directory, &intent));
        self.intents.insert(intent.id.clone(), intent);
    }

    pub(crate) fn take_intent(&mut self, id: &str) -> Option<Intent> {
        let intent = self.intents.remove(id)?;
        if let Some(directory) = self.directory.0.get_mut() {
            for own in all_traits(&intent) {
                if directory.get_mut(&own).is_some_and(|ids| ids.remove(id) && ids.is_empty()) {
                    directory.remove(&own);
                }
            }
        }
        Some(intent)
    }

    fn having(&self, wanted: u64) -> Option<&BTreeSet<Arc<str>>> {
        let directory = self.directory.0.get_or_init(|| {
            let mut directory = HashMap::default();
            self.intents.values().for_each(|intent| enter(&mut directory, intent));
            directory
        });
        directory.get(&wanted)
    }

    /// The intents that are or were called so, in any letter case and with any mark between the words.
    pub(super) fn namesakes(&self, name: &str) -> impl Iterator<Item = &Intent> + use<'_> {
        self.having(hash(&Trait::Name(plain(name)))).into_iter().flatten().map(|id| &self.intents[&**id])
    }

    /// The phrasings that are worth comparing with this one, in the order of their intents' ids.
    pub(super) fn phrasings_near(&self, phrasing: &Phrasing) -> impl Iterator<Item = (&Intent, &Phrasing)> + use<'_> {
        let mut groups: Vec<_> = traits(phrasing).into_iter().filter_map(|own| self.having(own)).collect();
        groups.sort_by_key(|ids| ids.len());
        let mut near = BTreeSet::new();
        for id in groups.into_iter().flatten() {
            if near.insert(&**id) && near.len() == MAX_COMPARED {
                break;
            }
        }
        let intents = near.into_iter().map(|id| &self.intents[id]);
        intents.flat_map(|intent| intent.phrasings.iter().map(move |phrasing| (intent, phrasing)))
    }
}
