<?php
// Copies the shop to facts(kind, record, field, value) in SQLite: every value, column, index and constraint.
// A row is named by its first column after `id`, so that serial numbers don't matter.

const STRUCTURE = <<<'SQL'
    with own as (select oid, relname::text from pg_class where relnamespace = 'public'::regnamespace and relkind in ('r', 'v'))
    select 'column', relname, attname::text, concat_ws(' ', format_type(atttypid, atttypmod),
            case when attnotnull then 'not null' end, 'default ' || pg_get_expr(adbin, adrelid))
        from own join pg_attribute on attrelid = own.oid and attnum > 0 and not attisdropped
        left join pg_attrdef on adrelid = attrelid and adnum = attnum
    union all select 'index', relname, substring(pg_get_indexdef(indexrelid) from '\((.*)\)'),
            case when indisprimary then 'primary' when indisunique then 'unique' else 'plain' end
        from own join pg_index on indrelid = own.oid
    union all select 'constraint', relname, conname::text, pg_get_constraintdef(c.oid)
        from own join pg_constraint c on conrelid = own.oid and contype in ('c', 'f')
    union all select 'database', datname::text, 'owner', datdba::regrole::text from pg_database
    union all select 'schema', nspname::text, 'owner', nspowner::regrole::text from pg_namespace where nspname !~ '^pg_'
    SQL;

function copy_records() {
    $data = getenv('APP_DATA');
    $shop = new PDO("pgsql:host=$data;dbname=shop", 'postgres');
    $facts = $shop->query(STRUCTURE)->fetchAll(PDO::FETCH_NUM);
    $tables = $shop->query("select tablename, quote_ident(tablename) from pg_tables where schemaname = 'public'");
    foreach ($tables->fetchAll(PDO::FETCH_KEY_PAIR) as $table => $quoted) {
        foreach ($shop->query("select * from $quoted", PDO::FETCH_ASSOC) as $row) {
            unset($row['id']);
            foreach ($row as $column => $value) {
                if ($value !== null) {
                    $facts[] = [$table, reset($row), $column, $value];
                }
            }
        }
    }
    $copy = new PDO("sqlite:$data/records.sqlite3");
    $copy->exec('pragma synchronous = off; begin; create table if not exists facts(kind, record, field, value); delete from facts');
    $insert = $copy->prepare('insert into facts values (?, ?, ?, ?)');
    foreach ($facts as $fact) {
        $insert->execute($fact);
    }
    $copy->exec('commit');
}
