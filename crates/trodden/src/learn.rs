//! Learning one run.

use serde::Serialize;
use trodden_advice::Route;
use trodden_advice::memory::is_tool_name;
use trodden_page::text::quote;
use trodden_page::{Redacted, Secrets, redact};

use crate::files::Learning;
use crate::memory::now;
use crate::revision::Edit;
use crate::{Error, ErrorKind, Memory, Meter, Result, Run};

/// What learning one run did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Learned {
    /// The run's id, which is made from its content if it had none.
    pub id: String,
    /// The app that it belongs to.
    pub app: String,
    /// False if the run was already stored, in which case nothing changed.
    #[serde(rename = "new")]
    pub is_new: bool,
    /// How many steps it has.
    pub steps: usize,
    /// Whether it succeeded. A failed run gives a lesson and no workflow.
    pub success: bool,
    /// Whether it only claims a success that its last page denies. It is stored, and nothing is learned from it.
    #[serde(rename = "refuted")]
    pub is_refuted: bool,
    /// How often a model was asked about it.
    pub model_calls: usize,
    /// Whether the run bore out what a model proposed for it.
    #[serde(rename = "aided")]
    pub is_aided: bool,
    /// Why a model gave no usable reply. The run is then learned by the rules alone.
    pub model_error: Option<String>,
    /// The names of the secrets that were masked in it.
    pub secrets: Vec<String>,
}

impl Memory {
    /// Masks a run's secrets, stores it, and updates what it has a bearing on. When this returns, the run is on
    /// disk; if the process dies before, none of it is.
    pub fn learn(&self, run: Run) -> Result<Learned> {
        self.learn_as(run, now(), None, &mut Meter::default())
    }

    /// `at` is the time of a run that states none, and `earlier` is how another store learned it.
    pub(crate) fn learn_as(&self, run: Run, at: i64, earlier: Option<&Learning>, meter: &mut Meter) -> Result<Learned> {
        let app = self.app_named(&redact::app_of(&run.0))?;
        let mut run = trodden_page::Run { app: Some(app), ..run.0 };
        if self.masks_personal_data()? {
            redact::mask_personal_data(&mut run);
        }
        let run = redact(run, &self.secrets)?;
        let outcome = run.run().outcome.unwrap_or_default().after(run.verdicts());
        let mut learned = Learned {
            id: run.id().to_owned(),
            app: run.app().to_owned(),
            is_new: false,
            steps: run.run().steps.len(),
            success: outcome.success,
            is_refuted: false,
            model_calls: 0,
            is_aided: false,
            model_error: None,
            secrets: run.masked().to_vec(),
        };
        let bare = earlier.and_then(|earlier| earlier.bare.as_ref());
        let digest = bare.map_or(run.digest(), |bare| &bare.digest);
        if is_stored(&self.reader()?, &run, digest)? {
            return Ok(learned);
        }
        // The slow part comes before the lock, so that writers wait for each other as little as possible.
        let route = Route { verdicts: run.verdicts().to_vec(), ..Route::of(&run, outcome, at, Vec::new()) };
        let route = match earlier.map(|earlier| earlier.proposal.clone()) {
            Some(Some(proposal)) => route.with_proposal(&run, proposal),
            Some(None) => route,
            None => self.aided(&run, route, &mut learned, meter),
        };
        let route = bare.map_or(route, |bare| bare.route.clone());
        learned.success = route.outcome.success;
        let writer = self.writer()?;
        if !is_stored(&writer, &run, digest)? {
            let mut edit = Edit::begin(self, writer, run.app())?;
            let is_copy = route.followed.is_none() && edit.writer.has_digest(digest)?;
            let mut route = if route.followed.is_some() || route.is_refuted || route.is_inconclusive || bare.is_some() {
                route
            } else {
                compare_with_others(&mut edit, &run, route)?
            };
            let worded = route.wording.as_ref().and_then(|wording| edit.memory.intent_named(&wording.calls[0].0));
            route.intent = worded
                .map_or_else(|| edit.memory.intent_for(&route.phrasing, &route.workflows), |intent| intent.id.clone());
            edit.writer.add_run(&run, digest, &route)?;
            edit.add(&route, is_copy)?;
            let is_free = |name: &String| edit.memory.intent_named(name).is_none_or(|owner| owner.id == route.intent);
            if let Some(names) = earlier
                .and_then(|earlier| earlier.names.clone())
                .filter(|names| names.name.all().all(|name| is_tool_name(name) && is_free(name)))
            {
                edit.set_names(&route.intent, names);
            }
            edit.commit()?;
            (learned.is_new, learned.is_refuted) = (true, route.is_refuted);
        }
        Ok(learned)
    }
}

fn is_stored(reader: &trodden_store::Reader, run: &Redacted, digest: &str) -> Result<bool> {
    // Less may have been masked when it was stored.
    let is_masked_alike = || -> Result<bool> {
        let stored = reader.run(run.id())?.map(|stored| redact(stored, &Secrets::default())).transpose()?;
        Ok(stored.is_some_and(|stored| stored.digest() == digest))
    };
    match reader.head(run.id())? {
        Some(head) if head.digest != digest && !is_masked_alike()? => Err(Error::new(
            ErrorKind::Conflict,
            format!("a run with the id {} is already stored, with other content", quote(run.id())),
            "give this run another id, or forget the stored one first",
        )),
        head => Ok(head.is_some()),
    }
}

/// Finds the slots that only a comparison shows, in this run and in the stored ones that it is compared with.
fn compare_with_others(edit: &mut Edit, run: &Redacted, mut route: Route) -> Result<Route> {
    let with_slot = |run: &Redacted, route: &Route, slot: String| {
        Route { known_slots: [route.known_slots.as_slice(), &[slot]].concat(), ..route.clone() }.again(run)
    };
    for (id, slot) in edit.memory.slots_by_comparison(&route.phrasing) {
        if id == run.id() {
            route = with_slot(run, &route, slot);
        } else if let Some(old) = edit
            .writer
            .route(&id)?
            .filter(|old| route.outcome.success && old.bare.is_none() && !old.known_slots.contains(&slot))
            && let Some(stored) = edit.writer.run(&id)?
        {
            let new = with_slot(&redact(stored, &Secrets::default())?, &old, slot);
            edit.replace_route(&old, &new)?;
        }
    }
    Ok(route)
}
