//! What the console's forms do.

use trodden::Right;
use trodden_page::redact;

use super::fields::VALUE;
use super::parts::address;
use super::{Fields, Reply, mending, tool, trying, workflow};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};

/// The longest address that proxies commonly take.
const MAX_ADDRESS_BYTES: usize = 8000;

fn unknown() -> Fault {
    Fault::new(Kind::Invalid, "the form asks for nothing that is known", "load its page again")
}

/// A preview has an address, so that Back and a link lead to it. Browsers keep addresses, so secrets are masked in it.
fn preview_at(caller: &Caller, path: &str, fields: &[(&str, &str)]) -> Result<Reply> {
    let masked: Vec<String> = fields.iter().map(|(_, value)| caller.memory.secrets().mask(value)).collect();
    let fields: Vec<(&str, &str)> =
        fields.iter().zip(&masked).map(|((name, _), value)| (*name, value.as_str())).collect();
    let too_long = || {
        let cause = format!("this is too long for a preview here, whose address can have {MAX_ADDRESS_BYTES} bytes");
        Fault::new(Kind::TooLarge, cause, "shorten it, or use --dry-run on the command line")
    };
    Some(address(path, &fields)).filter(|own| own.len() <= MAX_ADDRESS_BYTES).map(Reply::Next).ok_or_else(too_long)
}

/// A task that may hold a secret stays out of the address.
pub fn try_task(caller: &Caller, fields @ Fields { app, text, .. }: &Fields) -> Result<Reply> {
    if redact::speaks_of_a_secret(text) || redact::password_like_words(text).next().is_some() {
        return trying::draw(caller, fields).map(Reply::Page);
    }
    preview_at(caller, "/try", &[("app", app), ("text", text)])
}

pub fn on_tool(
    caller: &Caller,
    fields @ Fields { id, app, deed, text, which, values, number, .. }: &Fields,
) -> Result<Reply> {
    let (memory, own) = (&caller.memory, fields.only_app());
    if deed == "preview" {
        let known = memory.callable(own, id)?.1;
        let given = values.iter().filter(|(name, _)| known.parameter_named(name).is_some());
        let given: Vec<(String, &str)> =
            given.map(|(name, value)| (format!("{VALUE}{name}"), value.as_str())).collect();
        let named = [("app", app.as_str()), ("id", id), ("deed", deed)].into_iter();
        return preview_at(
            caller,
            "/tool",
            &named.chain(given.iter().map(|(name, value)| (name.as_str(), *value))).collect::<Vec<_>>(),
        );
    }
    caller.needs(Right::Write)?;
    let renamed = match deed.as_str() {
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

pub fn on_workflow(caller: &Caller, Fields { id, deed, text, number, .. }: &Fields) -> Result<Reply> {
    let memory = &caller.memory;
    let changed = match deed.as_str() {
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

pub fn on_run(caller: &Caller, fields @ Fields { id, deed, text, which, number, .. }: &Fields) -> Result<Reply> {
    let (memory, here) = (&caller.memory, address("/run", &[("id", id)]));
    Ok(Reply::Next(match deed.as_str() {
        "success" | "failure" => memory.overrule(id, deed == "success", text).map(|_| here)?,
        "pick" => address("/workflow", &[("id", &memory.pick_element(id, which)?.id)]) + "#history",
        "mend-element" | "mend-fields" => return mending::mend(caller, fields),
        "teach" => memory.teach_wording(id, *number).map(|()| here)?,
        "forget" => memory.forget_run(id).map(|_| "/runs".to_owned())?,
        _ => return Err(unknown()),
    }))
}

pub fn on_proposal(caller: &Caller, Fields { id, app, deed, number, .. }: &Fields) -> Result<Reply> {
    match deed.as_str() {
        "teach" => caller.memory.teach_wording(id, *number)?,
        _ => return Err(unknown()),
    }
    Ok(Reply::Next(address("/proposals", &[("app", app), ("deed", "taught")])))
}

pub fn resolve(caller: &Caller, Fields { id, deed, .. }: &Fields) -> Result<Reply> {
    let was_written = ["not-written", "written"].iter().position(|known| known == deed).ok_or_else(unknown)? == 1;
    caller.memory.resolve(id, was_written)?;
    Ok(Reply::Next("/".to_owned()))
}
