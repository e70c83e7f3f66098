use std::path::Path;

use trodden_page::Secrets;
use trodden_page::journal::{Attempt, Write};
use trodden_store::{Entry, EntryHead, Store, StoreError, Token};

use crate::{Postgres, commit, fill, item};

/// Each function becomes a test on each engine.
macro_rules! on_both_engines {
    ($($name:ident,)*) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name(&tempfile::tempdir().unwrap().path().join("memory.db"));
            }

            #[test]
            fn postgres() {
                super::$name(&super::Postgres::start().place());
            }
        }
    )*};
}

on_both_engines! {
    what_is_not_committed_is_not_kept,
    a_tenant_can_neither_see_nor_delete_another_s_rows,
    a_reader_sees_one_moment_and_an_app_never_repeats_a_revision,
    processes_start_at_once_and_their_writers_take_turns,
    a_copy_is_whole_in_both_directions,
}

fn what_is_not_committed_is_not_kept(place: &Path) {
    let (store, id) = (Store::open(place).unwrap(), "kept \0 \u{1}0 '?1 ü");
    fill(&mut store.write("t").unwrap(), "lost");
    commit(&store, "t", id);
    let reader = store.read("t").unwrap();
    assert_eq!(reader.run_ids(None).unwrap(), [id]);
    assert_eq!(reader.runs_behind("desk", &item()).unwrap(), [id]);
    assert_eq!(reader.run(id).unwrap().unwrap().task, "Look");
    assert_eq!(
        ["Look", "Leap"].map(|task| reader.newest_runs(None, |run| run.task == task, 0..9).unwrap().len()),
        [1, 0]
    );
    assert_eq!(reader.workflows_beginning("w-").unwrap(), [("desk".to_owned(), "w-1".to_owned())]);
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
struct Remark(String);

impl Entry for Remark {
    const KIND: &str = "remark";

    fn head(&self) -> EntryHead<'_> {
        EntryHead { id: "e-1", app: "desk", is_open: true, ..EntryHead::default() }
    }
}

/// Gives a tenant a row in every table.
fn furnish(store: &Store, tenant: &str) {
    ["r-2", "r-1"].into_iter().for_each(|id| _ = commit(store, tenant, id));
    let write =
        Write { clause: 0, signature: String::new(), description: String::new(), is_free: false, is_confirmed: false };
    let attempt = Attempt { key: "k".to_owned(), app: "desk".to_owned(), writes: vec![write], ..Attempt::default() };
    let token = Token {
        id: format!("t-{tenant}"),
        tenant: tenant.to_owned(),
        name: String::new(),
        rights: "read".to_owned(),
        at: 1,
        tools: vec!["look".to_owned()],
    };
    let mut writer = store.write(tenant).unwrap();
    writer.set_attempt(&attempt.masked(&Secrets::default())).unwrap();
    writer.set_origins("desk", &["http://desk.test".to_owned()]).unwrap();
    writer.set_screenshot("r-1", b"picture").unwrap();
    writer.add_token(&token, tenant).unwrap();
    writer.set_entry(&Remark(tenant.to_owned())).unwrap();
    writer.commit().unwrap();
}

/// The answer to every question that a reader takes.
fn seen(store: &Store, tenant: &str) -> String {
    let reader = store.read(tenant).unwrap();
    let counts: Vec<_> = reader.app_counts().unwrap().iter().map(|app| (app.runs, app.workflows)).collect();
    let apps = (
        counts,
        reader.apps(),
        reader.app_words(),
        reader.words("desk"),
        reader.revision("desk"),
        reader.origins("desk"),
        reader.app_at("http://desk.test"),
    );
    let items = (
        reader.items("desk", 9),
        reader.listed_workflows(),
        reader.workflows_beginning("w"),
        reader.runs_behind("desk", &item()),
    );
    let runs = (
        reader.run_ids(None),
        reader.run_ids(Some("desk")),
        reader.newest_runs(Some("desk"), |_| true, 0..9),
        reader.newest_runs(None, |_| true, 1..9),
        reader.runs_with_pages(9),
    );
    let run = (reader.head("r-1"), reader.run("r-1"), reader.route("r-1"), reader.screenshot("r-1"));
    let entries = (reader.entry::<Remark>("e-1"), reader.entries::<Remark>(None, 9), reader.open_entries::<Remark>(9));
    let all = format!(
        "{:?}",
        (
            apps,
            items,
            runs,
            run,
            entries,
            reader.attempt("k"),
            reader.attempt_keys(),
            reader.unresolved(),
            reader.tokens()
        )
    );
    assert!(!all.contains("Err("), "{all}");
    all
}

fn a_tenant_can_neither_see_nor_delete_another_s_rows(place: &Path) {
    let store = Store::open(place).unwrap();
    let nothing = seen(&store, "b");
    furnish(&store, "a");
    let (theirs, digest) = (seen(&store, "a"), store.read("a").unwrap().head("r-1").unwrap().unwrap().digest);
    assert_eq!(seen(&store, "b"), nothing);
    assert!(!store.read("b").unwrap().has_digest(&digest).unwrap());

    furnish(&store, "b");
    let mut other = store.write("b").unwrap();
    other.delete_run("r-2").unwrap();
    other.set_screenshot("r-2", b"theirs").unwrap();
    other.set_item("desk", &item(), None).unwrap();
    other.revoke_token("t-a").unwrap();
    other.delete_attempt("k").unwrap();
    other.delete_tenant().unwrap();
    other.commit().unwrap();
    assert_eq!(
        (seen(&store, "a"), seen(&store, "b"), store.tenants().unwrap()),
        (theirs, nothing, vec!["a".to_owned()])
    );
    assert_eq!((store.token("a").unwrap().unwrap().tenant.as_str(), store.token("b").unwrap()), ("a", None));
}

fn a_reader_sees_one_moment_and_an_app_never_repeats_a_revision(place: &Path) {
    let store = Store::open(place).unwrap();
    let (first, reader) = (commit(&store, "t", "r"), store.read("t").unwrap());
    assert_eq!(reader.revision("desk").unwrap(), Some(first));
    let mut writer = store.write("t").unwrap();
    writer.delete_app("desk").unwrap();
    writer.commit().unwrap();
    assert_eq!(reader.run_ids(None).unwrap(), ["r"]);
    assert_ne!(commit(&store, "t", "r"), first);
}

fn processes_start_at_once_and_their_writers_take_turns(place: &Path) {
    let count_up = || {
        let store = Store::open(place).unwrap();
        for _ in 0..10 {
            let mut writer = store.write("t").unwrap();
            let next = writer.run_ids(None).unwrap().len();
            fill(&mut writer, &next.to_string());
            writer.commit().unwrap();
        }
    };
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(count_up)));
    assert_eq!(Store::open(place).unwrap().read("t").unwrap().run_ids(None).unwrap().len(), 60);
}

fn a_copy_is_whole_in_both_directions(place: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, third] = [&folder.path().join("first.db"), place, &folder.path().join("third.db")]
        .map(|place| Store::open(place).unwrap());
    ["a", "b"].into_iter().for_each(|tenant| furnish(&first, tenant));
    furnish(&second, "c");
    assert_eq!(first.copy_to(&second, Some("b")).unwrap(), 2);
    assert!(matches!(first.copy_to(&second, None), Err(StoreError::Occupied(tenant)) if tenant == "b"));
    assert_eq!(second.copy_to(&third, None).unwrap(), 4);
    assert_eq!(third.tenants().unwrap(), ["b", "c"]);
    assert_eq!((seen(&third, "b"), seen(&third, "c")), (seen(&first, "b"), seen(&second, "c")));
}
