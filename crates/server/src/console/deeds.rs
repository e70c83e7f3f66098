//! What the console's forms do.

use trodden::Evidence;

use super::parts::address;
use super::{Fields, Reply, workflow};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

fn unknown() -> Fault {
    Fault::new(Kind::Invalid, "the form asks for nothing that is known", "load its page again")
}

pub fn on_workflow(caller: &Caller, Fields { id, deed, text, version, .. }: &Fields) -> Result<Reply> {
    let memory = &caller.memory;
    let changed = match deed.as_str() {
        "approve" => memory.approve(id)?,
        "retire" => memory.retire(id)?,
        "restore" => memory.restore(id, usize::from(*version))?,
        "edit" => match memory.edit(id, &text.replace("\r\n", "\n")) {
            Ok(changed) => changed,
            Err(error) => return workflow::with_draft(caller, id, Some((text, &error.into()))).map(Reply::Page),
        },
        "forget" => {
            let app = memory.show(id)?.summary.app;
            memory.forget_workflow(id)?;
            return Ok(Reply::Next(address("/app", "app", &app)));
        }
        _ => return Err(unknown()),
    };
    Ok(Reply::Next(address("/workflow", "id", &changed.id)))
}

pub fn on_run(caller: &Caller, Fields { id, deed, text, .. }: &Fields) -> Result<Reply> {
    match deed.as_str() {
        "success" | "failure" => {
            // A correction must be strong enough to take effect.
            let evidence = caller.memory.stored_run(id)?.1.outcome.evidence.max(Evidence::Person);
            caller.memory.report(id, deed == "success", evidence, text)?;
            Ok(Reply::Next(address("/run", "id", id)))
        }
        "forget" => Ok(caller.memory.forget_run(id).map(|_| Reply::Next("/runs".to_owned()))?),
        _ => Err(unknown()),
    }
}

pub fn resolve(caller: &Caller, Fields { id, deed, .. }: &Fields) -> Result<Reply> {
    let was_written = ["not-written", "written"].iter().position(|known| known == deed).ok_or_else(unknown)? == 1;
    caller.memory.resolve(id, was_written)?;
    Ok(Reply::Next("/".to_owned()))
}
