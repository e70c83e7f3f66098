//! A tool's new version as the terminal shows it, and the question whether to approve a proposed one.

use std::io::IsTerminal;

use trodden::{Memory, Revised};
use trodden_agent::{Mended, Outcome};
use trodden_tool::Program;
use trodden_tool::program::Template;

use crate::failure::Result;
use crate::output::{self, count};

/// A longer difference says less than the program in plain words.
const MAX_DIFFERENCE: usize = 30;

/// What a person must read before approving a version.
pub fn proposal_lines(program: &Program, revised: &Revised) -> Vec<String> {
    if revised.difference.len() <= MAX_DIFFERENCE {
        return difference_lines(revised);
    }
    let steps = program.steps.iter().zip(1..);
    let steps = steps.map(|(step, number)| vec![format!("step {number}"), step.in_words(&Template::to_string)]);
    let summary = program.summary().into_iter().map(|(heading, text)| vec![heading.to_owned(), text]);
    output::table(&steps.chain(summary).collect::<Vec<_>>(), "  ")
}

pub fn difference_lines(revised: &Revised) -> Vec<String> {
    let dropped = revised.dropped_checks.iter().map(|check| format!("It checks less than before: {check}."));
    revised.difference.iter().map(|line| format!("  {line}")).chain(dropped).collect()
}

/// What a version has changed, and the command that comes next.
pub fn version_lines(memory: &Memory, revised: &Revised) -> Result<Vec<String>> {
    let Revised { app, name, version, .. } = revised;
    let app_flag = format!("--app {}", shlex::try_quote(app).unwrap_or_default());
    let (mut lines, next) = match memory.proposed_version(Some(app), name).ok().flatten() {
        Some((program, revised)) => {
            (proposal_lines(&program, &revised), format!("To use it: trodden approve {name} {app_flag}"))
        }
        None if *version > 1 => (
            difference_lines(revised),
            format!("To undo it: trodden history {name} {app_flag} --restore {}", memory.version_before(app, name)?),
        ),
        None => (difference_lines(revised), format!("To undo it: trodden forget --tool {name} {app_flag}")),
    };
    lines.push(next);
    Ok(lines)
}

pub fn lines(memory: &Memory, mended: &Mended) -> Result<Vec<String>> {
    let mut lines = vec![mended.headline()];
    match &mended.revised {
        Some(revised) if mended.status != Outcome::Unchanged => lines.extend(version_lines(memory, revised)?),
        _ => lines.extend(mended.rehearsal.stop.iter().flat_map(|stop| stop.lines()).map(|line| format!("  {line}"))),
    }
    if mended.model_calls > 0 {
        lines.push(format!(
            "The model took {} and {}.",
            count(mended.model_calls, "call"),
            count(mended.model_tokens, "token")
        ));
    }
    Ok(lines)
}

/// Prints how a mend has ended, and asks a person who is there to approve a proposal. Gives its status after that.
pub fn conclude(memory: &Memory, mended: &Mended, is_json: bool, agrees: &dyn Fn(&str) -> bool) -> Result<Outcome> {
    if is_json {
        return output::json(mended).map(|_| mended.status);
    }
    output::lines(lines(memory, mended)?)?;
    match &mended.revised {
        Some(revised)
            if mended.status == Outcome::Proposed && std::io::stdin().is_terminal() && agrees("Approve it now?") =>
        {
            memory.approve_version(&revised.app, &revised.name, revised.version)?;
            Ok(Outcome::Mended)
        }
        _ => Ok(mended.status),
    }
}
