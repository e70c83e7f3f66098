use std::path::Path;

use trodden_store::{Store, StoreError};

use crate::{Postgres, commit};

#[test]
fn a_newer_or_foreign_file_is_refused_and_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    drop(Store::open(&folder.path().join("new/memory.db")).unwrap());
    let [newer, database, text] = ["new/memory.db", "other.db", "notes.txt"].map(|name| folder.path().join(name));
    rusqlite::Connection::open(&newer).unwrap().pragma_update(None, "user_version", 99).unwrap();
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE theirs (x)").unwrap();
    std::fs::write(&text, "These are somebody's notes, and no database.").unwrap();
    for path in [&newer, &database, &text] {
        let before = std::fs::read(path).unwrap();
        match Store::open(path).err() {
            Some(StoreError::Newer { found: 99, .. }) => assert_eq!(path, &newer),
            error => assert!(matches!(error, Some(StoreError::Foreign)), "{error:?}"),
        }
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}

#[test]
fn a_newer_schema_is_refused() {
    let server = Postgres::start();
    drop(Store::open(&server.place()).unwrap());
    postgres::Client::connect(&server.url, postgres::NoTls)
        .unwrap()
        .batch_execute("UPDATE trodden.format SET number = 99")
        .unwrap();
    assert!(matches!(Store::open(&server.place()), Err(StoreError::Newer { found: 99, .. })));
}

#[test]
fn tls_verifies_the_certificate_and_its_name() {
    let server = Postgres::start();
    let trusted =
        format!("{}?sslmode=verify-full&sslrootcert={}/certificate.pem", server.url, server.folder.path().display());
    let store = Store::open(Path::new(&trusted)).unwrap();
    let mut client = postgres::Client::connect(&server.url, postgres::NoTls).unwrap();
    assert_eq!(client.query("SELECT FROM pg_stat_ssl WHERE ssl", &[]).unwrap().len(), 1);
    drop(store);
    for url in [format!("{}?sslmode=require", server.url), trusted.replace("localhost", "127.0.0.1")] {
        assert!(
            matches!(Store::open(Path::new(&url)), Err(StoreError::Unreachable(cause)) if cause.contains("certificate")),
            "{url}"
        );
    }
}

#[test]
fn a_store_outlives_a_crash_of_its_server() {
    let server = Postgres::start();
    let store = Store::open(&server.place()).unwrap();
    commit(&store, "t", "before");
    server.order("crash");
    let while_away = store.read("t").err();
    server.order("start");
    assert!(matches!(while_away, Some(StoreError::Unreachable(_))), "{while_away:?}");
    commit(&store, "t", "after");
    assert_eq!(store.read("t").unwrap().run_ids(None).unwrap(), ["before", "after"]);
}
