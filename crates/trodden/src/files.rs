//! The whole memory as a folder of readable files, for review in version control, and back.
//!
//! All that is learned follows from the runs in their order, so the folder holds those and what no run says: when
//! each was learned, what a model proposed, what people did to workflows, what tools are called, the notes and the origins.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use trodden_advice::memory::{Change, ToolNames};
use trodden_advice::{ItemId, ItemKind, Proposal, Route};
use trodden_formats::export::{skill, slug};
use trodden_page::journal::mask_json;
use trodden_page::text::identifier;

use crate::origins::no_such_app;
use crate::programs::{SIGN_IN, is_compiled};
use crate::revision::Edit;
use crate::{Error, ErrorKind, Imported, Memory, Note, Remark, Result, Run};

const INDEX: &str = "trodden-memory.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents {
    format: u32,
    apps: Vec<App>,
}

#[derive(Serialize, Deserialize)]
struct App {
    app: String,
    origins: Vec<String>,
    runs: Vec<Learning>,
    /// By workflow.
    changes: BTreeMap<String, Vec<Change>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Note>,
}

/// How a run was learned, beyond what it says itself.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Learning {
    file: String,
    pub at: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    /// The workflows and the intent that it would stand behind, had they not been forgotten.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    forgotten: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bare: Option<Bare>,
    /// For the first run of a tool, what that is called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<ToolNames>,
}

/// What a run whose pages are dropped can't say.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bare {
    pub digest: String,
    pub route: Route,
    /// A route's parts point at each other, so one that has been edited is refused.
    seal: String,
}

fn seal(route: &Route) -> String {
    identifier('s', &[&pretty(route)])
}

pub(crate) fn is_copy(folder: &Path) -> bool {
    folder.join(INDEX).is_file()
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Invalid,
        format!("{}: {cause}", path.display()),
        "check the folder, and that it is as `export` wrote it",
    )
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, text))
        .map_err(|error| unusable(path, error))
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() { std::fs::remove_dir_all(folder).map_err(|error| unusable(folder, error)) } else { Ok(()) }
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("memory is plain data") + "\n"
}

impl Memory {
    /// Writes one app or all into a folder that is empty or holds an earlier export, which is replaced.
    /// [`Memory::learn_files`] restores it. The journal of writes is no part of it.
    pub fn export_files(&self, app: Option<&str>, folder: &Path) -> Result<()> {
        let apps = folder.join("apps");
        if apps.exists() && !is_copy(folder) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("{} is no export of Trodden's", apps.display()),
                "name another folder",
            ));
        }
        let (wanted, reader) = (app.map(|app| self.app_named(app)).transpose()?, self.reader()?);
        let mut chosen = reader.apps()?;
        chosen.retain(|known| wanted.as_ref().is_none_or(|wanted| *wanted == known.app));
        if chosen.is_empty() {
            let empty = || {
                Error::new(ErrorKind::NotFound, "memory is empty", "check the store and the tenant, or learn some runs")
            };
            return Err(app.map_or_else(empty, no_such_app));
        }
        // An earlier export stands until this one is whole.
        let draft = folder.join(".trodden-draft");
        remove(&draft)?;
        let mut contents = Contents { format: FORMAT, apps: Vec::new() };
        for known in chosen {
            let (index, own) = (self.index(&reader, &known.app)?, format!("apps/{}", skill::name(&known.app)));
            let (mut runs, mut behind) = (Vec::new(), BTreeMap::<ItemId, BTreeSet<String>>::new());
            let mut named = BTreeSet::new();
            for id in reader.run_ids(Some(&known.app))? {
                let Some((run, route)) = reader.run(&id)?.zip(reader.route(&id)?) else { continue };
                let mut forgotten = Vec::new();
                for item in route.items().into_iter().filter(|item| item.kind != ItemKind::Lesson) {
                    if !behind.contains_key(&item) {
                        behind.insert(item.clone(), reader.runs_behind(&known.app, &item)?.into_iter().collect());
                    }
                    forgotten.extend((!behind[&item].contains(&id)).then_some(item.id));
                }
                let teaches = route.followed.is_none() && route.outcome.success;
                let names = index
                    .memory
                    .intents
                    .get(&route.intent)
                    .filter(|own| teaches && named.insert(&own.id))
                    .map(|own| own.names.clone());
                let head = reader.head(&id)?.filter(|_| route.bare.is_some());
                let bare = head.map(|head| Bare { digest: head.digest, seal: seal(&route), route: route.clone() });
                let file = format!("{own}/runs/{}.json", skill::name(&id));
                write(&draft.join(&file), &pretty(&trodden_page::Run { verdicts: route.verdicts, ..run }))?;
                runs.push(Learning { file, at: route.phrasing.at, proposal: route.proposal, forgotten, bare, names });
            }
            for workflow in index.memory.workflows.values().filter(|workflow| workflow.calls.is_empty()) {
                let head = format!(
                    "# {}, with a support of {}. This file is for reading, and `learn` passes it over.\n",
                    workflow.status(),
                    workflow.support
                );
                let text = trodden_formats::workflow::write(workflow);
                let file = format!("{own}/workflows/{}-{}.toml", workflow.id, slug(&workflow.description, 50));
                write(&draft.join(file), &(head + text.split_once("\n\n").map_or(&text, |(_, body)| body)))?;
            }
            // A program that nobody declared would come back as a person's. Its tool compiles it again.
            let programs = reader.programs(&known.app)?.into_iter();
            for (name, stored) in
                programs.filter(|(name, stored)| !stored.text().is_empty() && (name == SIGN_IN || !is_compiled(stored)))
            {
                write(&draft.join(format!("{own}/tools/{name}.toml")), stored.text())?;
            }
            let changes = index
                .memory
                .workflows
                .values()
                .map(|workflow| (workflow.id.clone(), workflow.own_changes().cloned().collect::<Vec<_>>()));
            let changes = changes.filter(|(_, changes)| !changes.is_empty()).collect();
            let (origins, notes) = (reader.origins(&known.app)?, reader.notes(&known.app)?);
            contents.apps.push(App { origins, app: known.app, runs, changes, notes });
        }
        write(&draft.join(INDEX), &pretty(&contents))?;
        remove(&apps)?;
        for name in [INDEX, "apps"].into_iter().filter(|name| draft.join(name).exists()) {
            std::fs::rename(draft.join(name), folder.join(name)).map_err(|error| unusable(folder, error))?;
        }
        remove(&draft)
    }

    pub(crate) fn restore_files(&self, folder: &Path, imported: &mut Imported) -> Result<()> {
        let index = folder.join(INDEX);
        let text = std::fs::read(&index).map_err(|error| unusable(&index, error))?;
        let mut json: serde_json::Value = serde_json::from_slice(&text).map_err(|error| unusable(&index, error))?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Error::new(
                ErrorKind::NewerStore,
                format!("a later Trodden wrote {}", index.display()),
                "upgrade Trodden",
            ));
        }
        // Anyone may have edited it, so it passes the redactor like a run.
        mask_json(&mut json, &|text| self.secrets.mask(text));
        let Contents { apps, .. } = serde_json::from_value(json)
            .map_err(|error| unusable(&index, format!("it is not as `export` wrote it (line {})", error.line())))?;
        for App { app, origins, runs, changes, notes } in apps {
            for note in notes {
                self.add_note(&app, note.page.as_deref(), &note.text)?;
            }
            let mut unlinked = Vec::new();
            for learning in runs {
                let path = folder.join(&learning.file);
                let is_inside =
                    Path::new(&learning.file).components().all(|part| matches!(part, std::path::Component::Normal(_)));
                let run = std::fs::File::open(&path).and_then(|file| {
                    if is_inside { Ok(file) } else { Err(std::io::Error::other("it is outside the folder")) }
                });
                let run = run.map_err(|error| unusable(&path, error)).and_then(|file| {
                    let (_, run) =
                        trodden_formats::read_runs(file).next().ok_or_else(|| unusable(&path, "it is empty"))?;
                    if learning.bare.as_ref().is_some_and(|bare| bare.seal != seal(&bare.route)) {
                        return Err(unusable(&index, "a route in it has been edited, or holds a secret"));
                    }
                    self.learn_as(Run(run?), learning.at, Some(&learning), &mut crate::Meter::default())
                });
                match run {
                    Ok(learned) => {
                        unlinked.extend(
                            learning
                                .forgotten
                                .into_iter()
                                .filter(|_| learned.is_new)
                                .map(|item| (item, learned.id.clone())),
                        );
                        imported.count(learned);
                    }
                    Err(error) if error.kind() == ErrorKind::Store => return Err(error),
                    Err(error) => imported.skipped.push(Remark {
                        file: path.display().to_string(),
                        line: 0,
                        reason: error.to_string(),
                    }),
                }
            }
            if self.reader()?.revision(&app)?.is_some() {
                self.restore_changes(&app, unlinked, changes)?;
                if !origins.is_empty() {
                    self.set_origins(&app, &origins)?;
                }
            }
        }
        Ok(())
    }

    fn restore_changes(
        &self,
        app: &str,
        unlinked: Vec<(String, String)>,
        changes: BTreeMap<String, Vec<Change>>,
    ) -> Result<()> {
        let (mut edit, mut items) = (Edit::begin(self, self.writer()?, app)?, BTreeSet::new());
        for (id, run) in unlinked {
            let item = ItemId::new(
                if edit.memory.intents.contains_key(&id) { ItemKind::Intent } else { ItemKind::Workflow },
                &id,
            );
            edit.set_link(&item, &run, false)?;
            items.insert(item);
        }
        edit.rebuild(&items)?;
        for (id, changes) in changes {
            let known = edit.memory.workflows.get(&id).cloned().unwrap_or_default();
            changes
                .into_iter()
                .filter(|change| !known.history.contains(change) && known.can_undergo(change))
                .for_each(|change| edit.change(&id, change));
        }
        edit.commit()
    }
}
