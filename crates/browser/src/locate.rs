//! Finding elements by a program's locators. The refs serve until the next search.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trodden_tool::program::Locator;
use trodden_tool::recording::Element;

use crate::frame::Frame;
use crate::{Browser, BrowserError, Result};

/// One month of a calendar that the page draws.
#[derive(Clone, Debug, Deserialize)]
pub struct Calendar {
    /// Counted from the year 0.
    pub month: i32,
    /// The refs of its days, from the first.
    pub days: Vec<String>,
    /// Those of the controls that may turn it to another month.
    pub turners: Vec<String>,
}

impl Browser {
    /// What the first locator gives that gives anything. Each text is the pieces between its wildcards.
    pub fn locate(&mut self, locators: &[Locator<Vec<String>>], in_frame: bool) -> Result<Vec<String>> {
        let found = self.ask_frames::<Vec<String>>(in_frame, "locate", &json!([locators]))?;
        Ok(found.into_iter().flat_map(|(prefix, own)| prefixed(&prefix, own)).collect())
    }

    /// The tab or the summary behind which the one element of these locators is hidden.
    pub fn opener(&mut self, locators: &[Locator<Vec<String>>], in_frame: bool) -> Result<Option<String>> {
        let found = self.ask_frames::<Vec<String>>(in_frame, "opener", &json!([locators]))?;
        Ok(found.into_iter().flat_map(|(prefix, own)| prefixed(&prefix, own)).next())
    }

    /// An element of the last look, with the locators that give it now. `values` are the texts that differ between calls.
    pub fn describe(&mut self, reference: &str, values: &[String]) -> Result<Option<Element>> {
        let (frame, own) = self.resolve(reference)?;
        frame.ask(&mut self.connection, "description", json!([own, values]))
    }

    /// Whether a ref is of an element in one of the page's frames.
    pub fn is_in_frame(&self, reference: &str) -> bool {
        reference.starts_with('f')
    }

    pub fn calendars(&mut self, in_frame: bool) -> Result<Vec<Calendar>> {
        let mut all = Vec::new();
        for (prefix, calendars) in self.ask_frames::<Vec<Calendar>>(in_frame, "calendars", &json!([]))? {
            for Calendar { month, days, turners } in calendars {
                all.push(Calendar { month, days: prefixed(&prefix, days), turners: prefixed(&prefix, turners) });
            }
        }
        Ok(all)
    }

    /// The values of the named controls that a person can set.
    pub fn controls(&mut self, in_frame: bool) -> Result<HashMap<String, Vec<String>>> {
        let found = self.ask_frames::<Vec<(String, Vec<String>)>>(in_frame, "controls", &json!([]))?;
        Ok(found.into_iter().flat_map(|(_, own)| own).collect())
    }

    /// Gives the control with a name these values. False if there is no such control.
    pub fn restore(&mut self, name: &str, values: &[String], in_frame: bool) -> Result<bool> {
        Ok(self.ask_frames::<bool>(in_frame, "restore", &json!([name, values]))?.iter().any(|(_, is_done)| *is_done))
    }

    /// Scrolls every box by one screen. False if all are at their ends.
    pub fn scroll_on(&mut self, in_frame: bool) -> Result<bool> {
        Ok(self.ask_frames::<bool>(in_frame, "scrollOn", &json!([]))?.iter().any(|(_, has_moved)| *has_moved))
    }

    /// The answers of the tab's own document or else of its frames, each with the prefix of its refs. A document that
    /// is being replaced gives none.
    pub(crate) fn ask_frames<T: DeserializeOwned>(
        &mut self,
        in_frame: bool,
        function: &str,
        arguments: &Value,
    ) -> Result<Vec<(String, T)>> {
        let asked = if in_frame {
            self.look()?;
            1..self.frames.len()
        } else {
            let tab = self.connection.tab()?;
            let Some(top) = unless_gone(Frame::enter(&mut self.connection, &tab.session, &tab.id))? else {
                return Ok(Vec::new());
            };
            // The refs that the last look gave to the inner frames stay good.
            self.frames.splice(..self.frames.len().min(1), [top]);
            0..1
        };
        let mut answers = Vec::new();
        for (index, frame) in asked.map(|index| (index, &self.frames[index])) {
            if let Some(answer) = unless_gone(frame.ask(&mut self.connection, function, arguments.clone()))? {
                answers.push((if index == 0 { String::new() } else { format!("f{index}") }, answer));
            }
        }
        Ok(answers)
    }
}

fn prefixed(prefix: &str, references: Vec<String>) -> Vec<String> {
    references.into_iter().map(|own| format!("{prefix}{own}")).collect()
}

fn unless_gone<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(BrowserError::Refused { .. }) => Ok(None),
        answer => answer.map(Some),
    }
}
