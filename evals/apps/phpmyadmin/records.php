<?php
// Prints the databases, tables, columns, rows, accounts and privileges of the server at the socket given.
$server = new mysqli('localhost', 'lecteur', '', '', 0, $argv[1]);
$server->set_charset('utf8mb4');
$rows = fn($sql) => $server->query($sql)->fetch_all(MYSQLI_ASSOC);
$own = "not in ('information_schema', 'mysql', 'performance_schema', 'sys')";

function show($kind, $record, $fields) {
    foreach ($fields as $field => $value) {
        if ($value !== null) echo json_encode([$kind, $record, $field, $value], JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES), "\n";
    }
}

foreach ($rows("select schema_name n, default_collation_name c from information_schema.schemata where schema_name $own") as $base) {
    show('database', $base['n'], ['collation' => $base['c']]);
}
foreach ($rows("select table_schema s, table_name t, engine, table_collation collation, nullif(table_comment, '') comment, nullif(create_options, '') options
                from information_schema.tables where table_schema $own") as $table) {
    ['s' => $schema, 't' => $name] = $table;
    show('table', "$schema.$name", array_slice($table, 2));
    foreach ($rows("show full columns from `$schema`.`$name`") as $column) {
        $parts = array_diff_key($column, ['Field' => 0, 'Privileges' => 0]);
        show('column', "$schema.$name", [$column['Field'] => implode(' ', array_filter($parts, fn($part) => "$part" !== ''))]);
    }
    // The first column after the id names a row.
    foreach ($rows("select * from `$schema`.`$name`") as $row) {
        unset($row['id']);
        $record = array_shift($row);
        show("$schema.$name", $record, $row);
    }
}
foreach ($rows("select user, host, priv from mysql.global_priv where user not in ('root', 'mariadb.sys', 'nobody')") as $account) {
    $settings = array_diff_key(json_decode($account['priv'], true), array_flip(['access', 'version_id', 'password_last_changed']));
    show('account', "$account[user]@$account[host]", array_map('strval', array_filter($settings)));
}
foreach ($rows("select grantee g, '*' d, privilege_type p, is_grantable o from information_schema.user_privileges where privilege_type <> 'USAGE' union all
                select grantee, table_schema, privilege_type, is_grantable from information_schema.schema_privileges") as $grant) {
    show('grant', str_replace("'", '', $grant['g']), [$grant['d'] => $grant['p'] . ($grant['o'] === 'YES' ? ' WITH GRANT' : '')]);
}
