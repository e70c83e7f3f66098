//! The operations that start a call and ask for it later, and the trail that calls leave.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trodden::{CallEntry, Job, Memory};
use trodden_agent::{Report, Status, result_under};
use trodden_page::address::origin;
use trodden_page::text::{quote, shorten};

use super::calling::CallTool;
use super::{Operation, Right, words};
use crate::access::Caller;
use crate::fault::{Fault, Kind, Result};
use crate::sessions::random_name;

const USUAL_ENTRIES: u16 = 100;

/// What a job keeps until it has ended.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub call: CallTool,
    /// The id of the token that it was started with.
    pub token: Option<String>,
    pub is_owner: bool,
    pub trace: Option<String>,
}

impl Order {
    pub fn of(memory: &Memory, job: &Job) -> Option<Self> {
        serde_json::from_str(&memory.order_of(job).ok()?).ok()
    }

    /// Whether the server allows its address for an app.
    pub fn is_allowed_for(&self, caller: &Caller, app: &str) -> Result<()> {
        let url = self.call.url.as_deref().unwrap_or_default();
        let allowed = [caller.place(Some(app), url)?.access.origins, caller.memory.given_origins(app)?].concat();
        let is_allowed = origin(url).is_some() && allowed.iter().any(|own| origin(own) == origin(url));
        if is_allowed { Ok(()) } else { Err(trodden_agent::Error::Forbidden(origin(url).unwrap_or_default()).into()) }
    }
}

/// Start a call that may take long, and get its key back at once. It waits in the store until a server makes it. Ask for its
/// result with `job`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    #[serde(flatten)]
    call: CallTool,
    /// The name of a webhook in the server's configuration, which is told when the job has ended.
    webhook: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "JobStage")]
pub enum Stage {
    /// It waits for a server, or is under way.
    Pending,
    AwaitsApproval,
    Ended,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Job")]
pub struct JobState {
    key: String,
    state: Stage,
    /// The id of the approval that it waits for.
    approval: Option<String>,
    /// Once it has ended, the call's result,
    result: Option<Report>,
    /// or else the error that kept it from being made.
    #[schemars(with = "Option<Fault>")]
    error: Option<Value>,
}

impl JobState {
    pub fn of(job: &Job) -> Self {
        let state = match &job.approval {
            _ if job.has_ended() => Stage::Ended,
            Some(_) => Stage::AwaitsApproval,
            None => Stage::Pending,
        };
        let result = job.result.clone().and_then(|own| serde_json::from_value(own).ok());
        Self { key: job.key.clone(), state, approval: job.approval.clone(), result, error: job.error.clone() }
    }

    fn in_words(&self) -> String {
        match (&self.result, &self.error, &self.approval) {
            (Some(report), ..) => words::result(report),
            (_, Some(error), _) => format!("The job has ended with an error: {error}"),
            (.., Some(id)) => {
                format!("The job waits for a person's approval {id}. Tell the user, and don't do the task another way.")
            }
            _ => format!("The job {} has not ended yet. Ask `job` for it in a few seconds.", quote(&self.key)),
        }
    }
}

impl Operation for Start {
    const NAME: &str = "start";
    const RIGHT: Right = Right::Run;
    const IS_FOR_TOOLS: bool = true;
    type Output = JobState;

    fn perform(mut self, caller: &Caller) -> Result<JobState> {
        if let Some(name) =
            self.webhook.as_ref().filter(|name| caller.server.webhook(caller.memory.tenant_name(), name).is_none())
        {
            let cause = format!("the server has no webhook {} for this tenant", quote(&shorten(name, 60)));
            return Err(Fault::new(Kind::Invalid, cause, "webhooks are named in the server's configuration"));
        }
        let key = self
            .call
            .key
            .clone()
            .ok_or_else(|| Fault::new(Kind::Invalid, "a job needs a `key`", "it is asked for by that"))?;
        let (tool, typed, url) = self.call.checked(caller)?;
        let place = caller.place(Some(&tool.app), &url)?;
        place.access.check(self.call.check.as_deref())?;
        let identity = format!("{} {:?} {:?}", typed.identity(&place.memory), self.call.username, origin(&url));
        trodden_agent::check_key(&place.memory, &key)?;
        (self.call.app, self.call.url, self.call.by_model) =
            (Some(tool.app.clone()), Some(url), self.call.by_model || caller.is_model);
        let order = Order {
            call: self.call,
            token: caller.token_id().map(str::to_owned),
            is_owner: caller.is_owner,
            trace: caller.trace.clone(),
        };
        if !caller.is_owner {
            order.is_allowed_for(caller, &tool.app)?;
        }
        let job = Job {
            is_sealed: tool.takes_secret(),
            id: format!("j-{}", random_name()),
            order: serde_json::json!(order).to_string(),
            webhook: self.webhook,
            identity: trodden_page::text::digest(&[&tool.app, &identity]),
            app: tool.app,
            tool: tool.name,
            key,
            ..Job::default()
        };
        // Whether a call that wasn't done may be made again under its key is the journal's to say.
        let is_undone = |known: &Job| JobState::of(known).result.is_none_or(|report| report.status != Status::Done);
        Ok(JobState::of(&place.memory.add_job(job, is_undone)?))
    }

    fn in_words(job: &JobState) -> Option<String> {
        Some(job.in_words())
    }
}

/// Ask how a job that `start` began stands, or for the result of any call that had a key.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskJob {
    key: String,
}

impl Operation for AskJob {
    const NAME: &str = "job";
    const RIGHT: Right = Right::Read;
    const IS_FOR_TOOLS: bool = true;
    type Output = JobState;

    fn perform(self, caller: &Caller) -> Result<JobState> {
        let may_see =
            |app: &str, tool: &str| caller.memory.tool(Some(app), tool).is_ok_and(|own| caller.may_call(&own));
        let missing = || Fault::new(Kind::NotFound, "no job has this key", "`start` begins one");
        if let Some(job) = caller.memory.job(&self.key)? {
            return if caller.is_confined() && !may_see(&job.app, &job.tool) {
                Err(missing())
            } else {
                Ok(JobState::of(&job))
            };
        }
        let (report, _) = result_under(&caller.memory, &self.key)?.ok_or_else(missing)?;
        if caller.is_confined()
            && (report.tools.is_empty() || !report.tools.iter().all(|own| may_see(&report.app, &own.tool)))
        {
            return Err(missing());
        }
        Ok(JobState { key: self.key, state: Stage::Ended, approval: None, result: Some(report), error: None })
    }

    fn in_words(job: &JobState) -> Option<String> {
        Some(job.in_words())
    }
}

/// List the audit trail, newest first: who called which tool, who approved, and how it ended.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListCalls {
    /// Only this app's.
    app: Option<String>,
    /// How many. Without it, 100.
    count: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct Calls {
    calls: Vec<CallEntry>,
}

impl Operation for ListCalls {
    const NAME: &str = "calls";
    const RIGHT: Right = Right::Read;
    type Output = Calls;

    fn perform(self, caller: &Caller) -> Result<Calls> {
        Ok(Calls { calls: caller.memory.trail(self.app.as_deref(), self.count.unwrap_or(USUAL_ENTRIES).into())? })
    }
}
