//! What every store must do, and what is particular to SQLite.

use trodden_core::{Item, ItemId, ItemKind, Outcome, Route, Run, Secrets, redact};
use trodden_store::{SqliteStore, Store, StoreError, Writer};

fn open() -> (tempfile::TempDir, SqliteStore) {
    let folder = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(&folder.path().join("new/memory.db")).unwrap();
    (folder, store)
}

fn item() -> ItemId {
    ItemId::new(ItemKind::Workflow, "w-1")
}

fn fill(writer: &mut dyn Writer, id: &str) -> i64 {
    let run = Run { id: Some(id.to_owned()), app: Some("desk".to_owned()), task: "Look".to_owned(), ..Run::default() };
    let run = redact(run, &Secrets::default()).unwrap();
    writer.add_run(&run, &Route::of(&run, Outcome::default(), 0, Vec::new())).unwrap();
    writer.set_item("desk", &item(), Some(&Item::Workflow(Box::default()))).unwrap();
    writer.set_link("desk", &item(), id, true).unwrap();
    writer.revise("desk").unwrap()
}

fn commit(store: &dyn Store, tenant: &str, id: &str) -> i64 {
    let mut writer = store.write(tenant).unwrap();
    let revision = fill(writer.as_mut(), id);
    writer.commit().unwrap();
    revision
}

#[test]
fn what_is_not_committed_is_not_kept() {
    let (_folder, store) = open();
    fill(store.write("t").unwrap().as_mut(), "lost");
    commit(&store, "t", "kept");
    let reader = store.read("t").unwrap();
    assert_eq!(reader.run_ids(None).unwrap(), ["kept"]);
    assert_eq!(reader.runs_behind("desk", &item()).unwrap(), ["kept"]);
    assert_eq!(reader.run("kept").unwrap().unwrap().task, "Look");
}

#[test]
fn a_tenant_can_neither_see_nor_delete_another_s_rows() {
    let (_folder, store) = open();
    commit(&store, "a", "r");
    let digest = store.read("a").unwrap().head("r").unwrap().unwrap().digest;
    let mut other = store.write("b").unwrap();
    assert!(
        other.apps().unwrap().is_empty()
            && other.items("desk", 9).unwrap().is_empty()
            && other.run_ids(None).unwrap().is_empty()
    );
    assert!(
        other.run("r").unwrap().is_none() && other.route("r").unwrap().is_none() && !other.has_digest(&digest).unwrap()
    );
    assert!(other.runs_behind("desk", &item()).unwrap().is_empty() && other.listed_workflows().unwrap() == 0);
    other.delete_run("r").unwrap();
    other.set_item("desk", &item(), None).unwrap();
    other.delete_app("desk").unwrap();
    other.commit().unwrap();
    let owner = store.read("a").unwrap();
    assert_eq!((owner.runs_behind("desk", &item()).unwrap().len(), owner.listed_workflows().unwrap()), (1, 1));
}

#[test]
fn an_app_that_comes_back_never_repeats_a_revision() {
    let (_folder, store) = open();
    let first = commit(&store, "t", "r");
    let mut writer = store.write("t").unwrap();
    writer.delete_app("desk").unwrap();
    writer.commit().unwrap();
    assert!(commit(&store, "t", "r") > first);
}

#[test]
fn a_newer_or_foreign_file_is_refused_and_left_as_it_was() {
    let (folder, store) = open();
    drop(store);
    let [newer, database, text] = ["new/memory.db", "other.db", "notes.txt"].map(|name| folder.path().join(name));
    rusqlite::Connection::open(&newer).unwrap().pragma_update(None, "user_version", 99).unwrap();
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    std::fs::write(&text, "These are somebody's notes, and no database.").unwrap();
    for path in [&newer, &database, &text] {
        let before = std::fs::read(path).unwrap();
        match SqliteStore::open(path).err() {
            Some(StoreError::Newer { found: 99, .. }) => assert_eq!(path, &newer),
            error => assert!(matches!(error, Some(StoreError::Foreign)), "{error:?}"),
        }
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}
