//! A model's mend of a program that has stopped.

use serde::Deserialize;
use trodden_advice::suggest::outline;
use trodden_page::text::{quote, shorten};
use trodden_page::{Page, Run, Snapshot};

use super::act::page_section;
use super::{Meter, prompts};
use crate::{Memory, Result};

#[doc(hidden)]
#[derive(Debug, PartialEq, Eq)]
pub enum MendReply {
    /// The program's new text, or why the edits can't be made.
    Edited(std::result::Result<String, String>),
    /// The task must be shown anew.
    Redo,
    /// With the reason.
    GivesUp(String),
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    explanation: String,
    verdict: Verdict,
    #[serde(default)]
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Edit,
    Redo,
    Stop,
}

#[derive(Deserialize)]
struct Edit {
    old: String,
    new: String,
}

fn edited(text: &str, edits: &[Edit]) -> std::result::Result<String, String> {
    edits.iter().try_fold(text.to_owned(), |text, Edit { old, new }| match text.matches(old.as_str()).count() {
        1 => Ok(text.replace(old, new)),
        count => Err(format!("{} stands {count} times in the program", quote(&shorten(old, 200)))),
    })
}

impl Memory {
    /// `stop` is in lines, and `task` says which part of the page matters.
    #[doc(hidden)]
    pub fn ask_for_mend(
        &self,
        text: &str,
        (task, stop): (&str, &[String]),
        page: &Page,
        meter: &mut Meter,
    ) -> Result<MendReply> {
        let section = page_section(&Snapshot::parse(page), &outline::with_links(page, task));
        let situation = format!("Call: {task}\n{}\n\n{section}", stop.join("\n"));
        let reply: Reply =
            self.ask(&prompts::MEND, &Run::default(), (&format!("Program:\n{text}\n"), &situation), meter)?;
        Ok(match reply.verdict {
            Verdict::Edit => MendReply::Edited(edited(text, &reply.edits)),
            Verdict::Redo => MendReply::Redo,
            Verdict::Stop => MendReply::GivesUp(shorten(&reply.explanation, 300)),
        })
    }
}
