//! A session in a browser that the caller drives itself. It names a DevTools address, so only the owner may ask.

use std::sync::mpsc::TryRecvError;

use schemars::JsonSchema;
use serde::Deserialize;
use trodden_agent::{Connect, Endpoint, Order, Report, Status, View};
use trodden_page::{Evidence, Outcome, Run};

use super::browsing::{Seen, Unattended};
use super::{Operation, Right};
use crate::access::Caller;
use crate::fault::Result;
use crate::sessions::Ear;

/// Record whatever is done in a running browser, until `finish`. `look` gives the suggested step and any advice.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    task: String,
    app: Option<String>,
    cdp: String,
    #[serde(default)]
    headers: Vec<(String, String)>,
    /// Values that must not be stored, by name.
    #[serde(default)]
    secrets: Vec<(String, String)>,
}

impl Operation for Watch {
    const NAME: &str = "watch";
    const RIGHT: Right = Right::Run;
    const IS_PUBLIC: bool = false;
    type Output = Seen;

    fn perform(self, caller: &Caller) -> Result<Seen> {
        let memory =
            self.secrets.iter().fold(caller.memory.clone(), |memory, (name, value)| memory.with_secret(name, value));
        let watch = move |ear: &mut Ear| {
            let (mut has_begun, mut ending) = (false, None);
            let is_over = |run: &dyn Fn() -> Run| {
                match if std::mem::replace(&mut has_begun, true) { ear.poll() } else { Ok(Order::Look(None)) } {
                    Ok(Order::Finish { success, answer, .. }) => ending = Some((success, answer)),
                    Ok(_) => ear.show(View::of(&memory, &run(), None)),
                    Err(error) => return error == TryRecvError::Disconnected,
                }
                ending.is_some()
            };
            let recording = trodden_agent::record(
                &memory,
                (&self.task, self.app),
                None,
                (&Connect::Attach(Endpoint { address: self.cdp, headers: self.headers }), ""),
                &mut Unattended::default(),
                is_over,
            )?;
            // An agent may close its browser before it says how things went.
            while ending.is_none() {
                match ear.wait() {
                    Some(Order::Finish { success, answer, .. }) => ending = Some((success, answer)),
                    Some(_) => ear.show(View::default()),
                    None => return Ok(Report::default()),
                }
            }
            let (success, answer) = ending.unwrap_or_default();
            let answer = answer.filter(|_| recording.is_question());
            let learned =
                memory.learn(recording.ended(answer, Some(Outcome { success, evidence: Evidence::Claim }))?)?;
            let status = if learned.success && !learned.is_refuted { Status::Done } else { Status::Stopped };
            Ok(Report { status, steps: learned.steps, app: learned.app, run: Some(learned.id), ..Report::default() })
        };
        let (session, view) = caller.server.sessions.open(caller.memory.tenant_name(), None, watch)?;
        Ok(Seen { session, recalled: None, view })
    }
}
