//! Copying rows from one store to another, of either engine.

use crate::engine::Given::{Number, Text};
use crate::engine::{Cell, Given, Mode, Row};
use crate::pool::Transaction;
use crate::reader::RUN;
use crate::{Result, Store, StoreError};

/// How many rows of a large table are held at a time.
const BATCH: usize = 50;

/// The tables with their columns besides the tenant, and whether they number their rows.
const TABLES: [(&str, &str, bool); 8] = [
    ("private_tenants", "since", false),
    ("apps", "app, revision, words", false),
    ("origins", "origin, app", false),
    ("tokens", "id, hash, name, rights, at, tools", false),
    ("runs", "id, app, digest, task, at, standing, steps, unaided, has_pages, tools, millis, model_calls", true),
    ("items", "app, kind, id, listed, body", true),
    ("attempts", "key, app, unresolved, body", true),
    ("entries", "kind, id, app, run, at, is_open, body", true),
];

impl Store {
    /// Copies one tenant, or all, as they are at one moment. The target gets all of it or nothing, and must have none
    /// of those tenants. Gives the number of runs.
    pub fn copy_to(&self, target: &Self, only: Option<&str>) -> Result<usize> {
        let (from, to) = (self.pool.begin(Mode::Read)?, target.pool.begin(Mode::WriteAll)?);
        let mut tenants = from.tenants()?;
        tenants.retain(|tenant| only.is_none_or(|only| only == tenant));
        if let Some(tenant) = to.tenants()?.into_iter().find(|tenant| tenants.contains(tenant)) {
            return Err(StoreError::Occupied(tenant));
        }
        // The revoked tokens of erased tenants have none.
        tenants.extend(only.is_none().then(String::new));
        let runs = tenants.iter().map(|tenant| copy_tenant(&from, &to, tenant)).sum::<Result<usize>>()?;
        to.commit().map(|()| runs)
    }
}

fn cells(row: &mut Row) -> Result<Vec<Cell>> {
    Ok(row.0.by_ref().collect())
}

fn copy_tenant(from: &Transaction, to: &Transaction, tenant: &str) -> Result<usize> {
    let insert = |sql: &str, start: &[Given], row: &[Cell]| {
        let values: Vec<Given> =
            [Text(tenant)].into_iter().chain(start.iter().copied()).chain(row.iter().map(Cell::given)).collect();
        to.rows(sql, &values, cells).map(drop)
    };
    let mut runs = 0;
    for (table, columns, is_numbered) in TABLES {
        let places: String = (2..).take(columns.split(',').count()).map(|place| format!(", ?{place}")).collect();
        // A token that was revoked in one store keeps its id in the other.
        let into = format!(
            "INSERT INTO {table} (tenant, {columns}) VALUES (?1{places}){}",
            if table == "tokens" { " ON CONFLICT DO NOTHING" } else { "" }
        );
        if !is_numbered {
            from.rows(&format!("SELECT {columns} FROM {table} WHERE tenant = ?1"), &[Text(tenant)], |row| {
                insert(&into, &[], &cells(row)?)
            })?;
            continue;
        }
        let numbers = from.rows(
            &format!("SELECT number FROM {table} WHERE tenant = ?1 ORDER BY number"),
            &[Text(tenant)],
            Row::number,
        )?;
        for batch in numbers.chunks(BATCH) {
            // Joining the empty text keeps the planner from walking all of the tenant's rows for each batch.
            let sql = format!(
                "SELECT number, {columns} FROM {table} WHERE tenant || '' = ?1 AND number BETWEEN ?2 AND ?3 ORDER BY number"
            );
            for mut row in from.rows(&sql, &[Text(tenant), Number(batch[0]), Number(batch[batch.len() - 1])], cells)? {
                let number = row.remove(0);
                insert(&into, &[], &row)?;
                if table == "runs" {
                    let (run, id) = ([number.given()], [row[0].given()]);
                    let into = format!("INSERT INTO contents VALUES ({RUN}, ?3, ?4, ?5)");
                    from.rows("SELECT route, body, screenshot FROM contents WHERE run = ?1", &run, |row| {
                        insert(&into, &id, &cells(row)?)
                    })?;
                    let into = format!("INSERT INTO links VALUES (?1, ?3, ?4, ?5, {RUN})");
                    from.rows("SELECT app, kind, id FROM links WHERE run = ?1", &run, |row| {
                        insert(&into, &id, &cells(row)?)
                    })?;
                    runs += 1;
                }
            }
        }
    }
    Ok(runs)
}
