//! A tool's example from steps that are given, where no person is there to take them.

use trodden_browser::{Browser, BrowserError, Launch, Obstacle};
use trodden_page::{Action, Snapshot};
use trodden_tool::Recording;

use crate::error::Error;
use crate::lesson::Lesson;
use crate::place::origin;
use crate::request::{Connect, Request, Supervisor};

/// Each step is an action, its element's role and name, and its value.
pub fn record_scripted(
    request: &Request,
    lesson: &Lesson,
    steps: &[(Action, &str, &str, &str)],
    supervisor: &mut dyn Supervisor,
) -> Result<Recording, Error> {
    let launch = if let Connect::Launch(launch) = &request.connect { launch.clone() } else { Launch::default() };
    let mut browser = Browser::launch(&launch)?;
    browser.allow(origin(&request.url)?);
    browser.witness(lesson.declared())?;
    browser.act(&Action::Goto, None, &request.url)?;
    for (action, role, name, value) in steps {
        browser.settle(request.patience)?;
        let page = Snapshot::parse(&browser.look()?);
        let node = (0..page.nodes.len()).find(|&node| page.nodes[node].role == *role && page.name(node) == *name);
        browser.act(
            action,
            Some(&page.nodes[node.ok_or(BrowserError::Obstacle(Obstacle::Detached))?].reference),
            value,
        )?;
        let given = if value.is_empty() { String::new() } else { format!(" with {value:?}") };
        supervisor.took(&crate::Taken { step: format!("{action} {role} {name:?}{given}"), ..Default::default() });
    }
    browser.settle(request.patience)?;
    Ok(lesson.example(&mut browser, true)?)
}
