//! Giving one tenant's workflow to another, with nothing in it that the other doesn't know already.

use std::collections::BTreeSet;

use serde::Serialize;
use trodden_advice::memory::Phrasing;
use trodden_advice::memory::share::{example_run, own_words};
use trodden_page::text::{for_each_word, list, quote, words};

use crate::{Error, ErrorKind, Learned, Memory, Result, Run, Status};

/// In how many of the receiver's newest runs a word is looked for.
const SEARCHED_RUNS: usize = 200;

/// All that sharing a workflow would give the other tenant.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize)]
pub struct Offer {
    /// A task that uses the workflow, with examples for its values.
    pub run: trodden_page::Run,
    /// Its words that the other tenant has never seen in that app, and that haven't been allowed.
    pub new_words: Vec<String>,
}

#[doc(hidden)]
impl Memory {
    /// `app` is the receiver's name for the product. Nothing is changed.
    pub fn offer(&self, workflow: &str, receiver: &Self, app: &str, allowed: &[String]) -> Result<Offer> {
        let (index, id) = self.find_workflow(&self.reader()?, workflow)?;
        let (memory, workflow) = (&index.memory, &index.memory.workflows[&id]);
        let unfit = |cause: &str| {
            Error::new(
                ErrorKind::Invalid,
                format!("the workflow can't be shared: {cause}"),
                "share a trusted one whose values all come from its task",
            )
        };
        if receiver.tenant == self.tenant {
            return Err(Error::new(ErrorKind::Invalid, "the workflow is this tenant's already", "name another tenant"));
        } else if memory.status(workflow) != Status::Trusted {
            return Err(unfit(&format!("it is {}", memory.status(workflow))));
        }
        let wanted: Vec<&String> =
            workflow.calls.iter().map(|call| &call.workflow).chain(workflow.calls.is_empty().then_some(&id)).collect();
        let uses_it = |phrasing: &&Phrasing| {
            phrasing
                .calls
                .windows(wanted.len())
                .any(|calls| calls.iter().map(|call| &call.workflow).eq(wanted.iter().copied()))
        };
        let mut phrasings: Vec<&Phrasing> = memory.phrasings().map(|(_, phrasing)| phrasing).filter(uses_it).collect();
        phrasings.sort_by_key(|phrasing| {
            (phrasing.calls.len(), std::cmp::Reverse(phrasing.slots.len()), phrasing.template.wording().len())
        });
        let examples = phrasings.iter().map(|phrasing| example_run(memory, phrasing));
        let run = examples
            .reduce(|best, other| best.or(other))
            .unwrap_or(Err("no remembered task uses it"))
            .map_err(unfit)?;

        let app = receiver.app_named(app)?;
        let (mut new_words, reader) = (own_words(&run).into_iter().collect::<BTreeSet<_>>(), receiver.reader()?);
        words(&allowed.join(" ")).iter().for_each(|word| _ = new_words.remove(word));
        for row in reader.newest_runs(Some(&app), |run| run.steps > 0, 0..SEARCHED_RUNS)? {
            let Some(theirs) = reader.run(&row.id)?.filter(|_| !new_words.is_empty()) else { break };
            let elements = theirs
                .pages()
                .flatten()
                .flat_map(|page| &page.elements)
                .chain(theirs.steps.iter().flat_map(|step| &step.target));
            let texts = theirs
                .pages()
                .flatten()
                .map(|page| &page.tree)
                .chain(elements.map(|element| &element.name))
                .chain([&theirs.task]);
            texts.for_each(|text| for_each_word(text, |word| _ = new_words.remove(word)));
        }
        Ok(Offer { run: trodden_page::Run { app: Some(app), ..run }, new_words: new_words.into_iter().collect() })
    }

    /// Learns what another tenant offers. It counts as a claim, so it is unconfirmed here until it has worked.
    pub fn accept(&self, offer: Offer) -> Result<Learned> {
        if !offer.new_words.is_empty() {
            let words = list(&offer.new_words.iter().map(|word| quote(word)).collect::<Vec<_>>());
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("it would tell the other tenant {words}"),
                "if a word is the product's and not the customer's, give it with --allow",
            ));
        }
        self.learn(Run(offer.run))
    }
}
