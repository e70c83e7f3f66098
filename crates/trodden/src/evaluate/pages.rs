//! How much of a page a model is shown, and what that still holds.

use serde::Serialize;
use trodden_advice::suggest::outline;
use trodden_page::text::{estimate_tokens, plain};
use trodden_page::{Page, Run, Snapshot};

use super::percent;

/// The figures of the pruned page, in percent. They leave out the candidates that memory would add to it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[doc(hidden)]
pub struct PageFigures {
    /// The median of its tokens, as a share of the raw tree's.
    pub page_share: f32,
    /// The share of steps whose element it holds.
    pub elements_kept: f32,
    /// The share of alerts whose whole text it holds.
    pub alerts_kept: f32,
    /// Of the questions whose final page holds the answer's text, the share whose pruned page does.
    pub answers_kept: f32,
    /// How many steps, alerts and such questions there were.
    pub counted: [usize; 3],
}

#[derive(Default)]
pub(super) struct Pages {
    shares: Vec<f32>,
    /// For elements, alerts and answers: how many were kept, and how many there were.
    counts: [(usize, usize); 3],
}

impl Pages {
    fn count(&mut self, kind: usize, is_kept: bool) {
        self.counts[kind] = (self.counts[kind].0 + usize::from(is_kept), self.counts[kind].1 + 1);
    }

    /// The outline of a page, whose size and alerts are counted.
    fn pruned(&mut self, raw: &Page, page: &Snapshot, task: &str) -> String {
        let text = outline::outline(page, &raw.tree, task, &[]);
        self.shares.push(estimate_tokens(&text) as f32 / estimate_tokens(&raw.tree).max(1) as f32);
        let words = plain(&text);
        for alert in (0..page.nodes.len()).filter(|&node| page.nodes[node].role == "alert") {
            let texts: Vec<String> =
                page.texts(page.subtree(alert)).map(|(_, text)| plain(text)).filter(|text| !text.is_empty()).collect();
            if !texts.is_empty() {
                self.count(1, texts.iter().all(|text| text.split(' ').all(|word| words.contains(word))));
            }
        }
        text
    }

    pub fn test(&mut self, run: &Run) {
        for (step, raw) in
            run.steps.iter().filter_map(|step| Some((step, step.page.as_ref().filter(|page| !page.tree.is_empty())?)))
        {
            let page = Snapshot::parse(raw);
            let text = self.pruned(raw, &page, &run.task);
            if let Some(reference) = step.reference.as_ref().filter(|reference| page.by_reference(reference).is_some())
            {
                self.count(0, text.contains(&format!("[{reference}]")));
            }
        }
        if let Some(raw) = run.final_page.as_ref().filter(|page| !page.tree.is_empty()) {
            let page = Snapshot::parse(raw);
            let (text, answer) =
                (self.pruned(raw, &page, &run.task), format!(" {} ", plain(run.answer.as_deref().unwrap_or_default())));
            let holds = |text: &str| format!(" {} ", plain(text)).contains(&answer);
            if answer.len() > 2 && page.nodes.iter().any(|node| holds(&node.name) || holds(&node.value)) {
                self.count(2, holds(&text));
            }
        }
    }

    /// Nothing if no run had a tree.
    pub fn figures(mut self) -> Option<PageFigures> {
        self.shares.sort_by(f32::total_cmp);
        let [elements_kept, alerts_kept, answers_kept] = self.counts.map(|(kept, all)| percent(kept as f32, all));
        let page_share = percent(*self.shares.get(self.shares.len() / 2)?, 1);
        Some(PageFigures {
            page_share,
            elements_kept,
            alerts_kept,
            answers_kept,
            counted: self.counts.map(|(_, all)| all),
        })
    }
}
