//! A one-time code is known by where it stands, in any language: digits that the task doesn't give, typed into the
//! only fields of the page that follows a password. It may be spread over a box for each digit.

use super::{ONE_TIME_CODE, PASSWORD, placeholder, placeholder_name};
use crate::page::{Snapshot, role};
use crate::run::{Action, Run, RunStep};

const DIGITS: std::ops::RangeInclusive<usize> = 4..=10;
/// How many steps may stand between the password and the code.
const REACH: usize = 4;

/// Puts one step with a placeholder in place of the code's steps, and gives the code.
pub fn mask(run: &mut Run, pages: &[(Snapshot, Option<usize>)]) -> Option<String> {
    let password =
        run.steps.iter().position(|step| step.value.as_deref().and_then(placeholder_name) == Some(PASSWORD))?;
    let first = (password + 1..run.steps.len()).take(REACH).find(|&at| run.steps[at].action == Action::Fill)?;
    let is_digits = |step: &&RunStep| {
        step.action == Action::Fill
            && step
                .value
                .as_ref()
                .is_some_and(|value| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let boxes = run.steps[first..].iter().take_while(is_digits).count();
    let code: String = run.steps[first..first + boxes].iter().filter_map(|step| step.value.as_deref()).collect();
    let page = &pages[first].0;
    let fields: Vec<&str> =
        page.nodes.iter().filter(|node| role::is_field(&node.role)).map(|node| node.reference.as_str()).collect();
    if !DIGITS.contains(&code.len()) || fields.len() != boxes || run.task.contains(&code) {
        return None;
    }
    let later: Vec<RunStep> = run.steps.drain(first + 1..first + boxes).collect();
    let step = &mut run.steps[first];
    step.value = Some(placeholder(ONE_TIME_CODE));
    step.requests
        .iter_mut()
        .for_each(|requests| requests.extend(later.iter().filter_map(|step| step.requests.clone()).flatten()));
    Some(code)
}

/// Blanks the digits in the fields and the requests of the page on which a code was entered.
pub fn blank_digits(run: &mut Run) {
    let is_digits =
        |text: &str| !text.is_empty() && text.len() <= *DIGITS.end() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_code = |step: &RunStep| step.value.as_deref().and_then(placeholder_name) == Some(ONE_TIME_CODE);
    for at in (0..run.steps.len()).filter(|&at| is_code(&run.steps[at])).collect::<Vec<_>>() {
        let (url, is_last) = (run.steps[at].page.as_ref().map(|page| page.url.clone()), at + 2 >= run.steps.len());
        let own = run.steps[at..]
            .iter_mut()
            .take(2)
            .take_while(|step| step.page.as_ref().map(|page| &page.url) == url.as_ref());
        let mut pages: Vec<&mut crate::page::Page> = Vec::new();
        for step in own {
            let sent = step.requests.iter_mut().flatten().flat_map(|request| &mut request.fields);
            sent.filter(|(_, value)| is_digits(value)).for_each(|(_, value)| *value = placeholder(ONE_TIME_CODE));
            pages.extend(&mut step.page);
        }
        for page in
            pages.into_iter().chain(run.final_page.iter_mut().filter(|page| is_last && Some(&page.url) == url.as_ref()))
        {
            for node in Snapshot::parse(page)
                .nodes
                .iter()
                .rev()
                .filter(|node| role::is_field(&node.role) && is_digits(&node.value))
            {
                if let Some(start) = page
                    .tree
                    .get(node.tail.clone())
                    .and_then(|tail| tail.rfind(&node.value))
                    .map(|at| node.tail.start + at)
                {
                    page.tree.replace_range(start..start + node.value.len(), &"*".repeat(node.value.len()));
                }
            }
        }
    }
}
