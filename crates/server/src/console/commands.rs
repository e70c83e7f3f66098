//! What the console's forms do.

use trodden::{Decision, Right};

use super::fields::VALUE;
use super::parts::address;
use super::{Fields, Reply, mending, run, tool, workflow};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

fn unknown() -> Fault {
    Fault::new(Kind::Invalid, "the form asks for nothing that is known", "load its page again")
}

pub fn try_task(caller: &Caller, Fields { app, text, command, which, .. }: &Fields) -> Result<Reply> {
    if command == "teach" {
        caller.needs(Right::Write)?;
        let is_meant = |calls: &Vec<_>| caller.memory.proposal_of(calls).task == *which;
        let outdated = || Fault::new(Kind::Conflict, "memory no longer proposes that", "try the task again");
        let calls = caller.memory.guess_calls(app, text)?.into_iter().find(is_meant).ok_or_else(outdated)?;
        caller.memory.teach_calls(app, text.trim().to_owned(), calls.iter().map(|call| call.plain()).collect())?;
    }
    let typed = vec![("text".to_owned(), text.clone())];
    Ok(Reply::Next(caller.server.drafts.address(caller, ("/try", &[("app", app)]), typed, false)))
}

pub fn on_tool(
    caller: &Caller,
    fields @ Fields { id, app, command, text, which, values, number, .. }: &Fields,
) -> Result<Reply> {
    let (memory, own) = (&caller.memory, fields.only_app());
    if command == "preview" {
        let known = memory.callable(own, id)?.1;
        let given = values.iter().filter(|(name, _)| known.parameter_named(name).is_some());
        let typed = given.map(|(name, value)| (format!("{VALUE}{name}"), value.clone())).collect();
        let (named, has_secret) = (
            [("app", app.as_str()), ("id", id), ("command", command)],
            known.parameters().iter().any(|own| own.content.is_none()),
        );
        return Ok(Reply::Next(caller.server.drafts.address(caller, ("/tool", &named), typed, has_secret)));
    }
    caller.needs(if command == "rename" { Right::Write } else { Right::Approve })?;
    let renamed = match command.as_str() {
        "approve" => memory.approve_version(app, id, *number).and_then(|()| memory.tool(own, id)),
        "restore" => memory.restore_program(own, id, *number).and_then(|_| memory.tool(own, id)),
        "rename" if which.is_empty() => memory.rename_tool(own, id, text.trim()),
        "rename" => memory.rename_parameter(own, id, which, text.trim()),
        _ => return Err(unknown()),
    };
    Ok(match renamed.map_err(Fault::from) {
        Ok(tool) => Reply::Next(address("/tool", &[("app", &tool.app), ("id", &tool.name)])),
        Err(fault) => Reply::Refused(tool::with_refusal(caller, fields, Some(&fault))?, fault),
    })
}

pub fn on_workflow(caller: &Caller, Fields { id, command, text, number, .. }: &Fields) -> Result<Reply> {
    let memory = &caller.memory;
    let changed = match command.as_str() {
        "approve" => memory.approve(id)?,
        "retire" => memory.retire(id)?,
        "restore" => memory.restore(id, *number)?,
        "edit" => match memory.edit(id, text).map_err(Fault::from) {
            Ok(changed) => changed,
            Err(fault) => return Ok(Reply::Refused(workflow::with_draft(caller, id, Some((text, &fault)))?, fault)),
        },
        "forget" => {
            let app = memory.show(id)?.summary.app;
            memory.forget_workflow(id)?;
            return Ok(Reply::Next(address("/app", &[("app", &app)])));
        }
        _ => return Err(unknown()),
    };
    Ok(Reply::Next(address("/workflow", &[("id", &changed.id)])))
}

pub fn on_run(caller: &Caller, fields @ Fields { id, command, text, which, number, .. }: &Fields) -> Result<Reply> {
    let (memory, here) = (&caller.memory, address("/run", &[("id", id)]));
    Ok(Reply::Next(match command.as_str() {
        "success" | "failure" => match memory.overrule(id, command == "success", text).map_err(Fault::from) {
            Ok(_) => here,
            Err(fault) => return Ok(Reply::Refused(run::with_refusal(caller, fields, Some(&fault))?, fault)),
        },
        "written" | "not-written" => memory.resolve(which, command == "written").map(|_| here)?,
        "pick" => address("/workflow", &[("id", &memory.pick_element(id, which)?.id)]) + "#history",
        "mend-element" | "mend-fields" => return mending::mend(caller, fields),
        "teach" => memory.teach_wording(id, *number).map(|()| here)?,
        "forget" => memory.forget_run(id).map(|_| "/runs".to_owned())?,
        _ => return Err(unknown()),
    }))
}

pub fn on_proposal(caller: &Caller, Fields { id, app, command, number, .. }: &Fields) -> Result<Reply> {
    match command.as_str() {
        "teach" => caller.memory.teach_wording(id, *number)?,
        _ => return Err(unknown()),
    }
    Ok(Reply::Next(address("/proposals", &[("app", app), ("command", "taught")])))
}

pub fn on_inbox(caller: &Caller, Fields { id, command, .. }: &Fields) -> Result<Reply> {
    match command.as_str() {
        "written" | "not-written" => {
            caller.needs(Right::Write)?;
            caller.memory.resolve(id, command == "written")?;
        }
        "yes" | "no" => {
            caller.needs(Right::Approve)?;
            caller.memory.answer_approval(id, Decision { is_yes: command == "yes", by: caller.name() })?;
        }
        _ => return Err(unknown()),
    }
    Ok(Reply::Next("/inbox".to_owned()))
}
