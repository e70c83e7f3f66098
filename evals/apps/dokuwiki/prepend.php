<?php
// Runs before each of DokuWiki's scripts. It points them at this instance's settings, and afterwards copies the
// wiki's files to facts(kind, record, field, value) in SQLite.

define('DOKU_CONF', getenv('APP_DATA') . '/conf/');

function record_lines($name) {
    return preg_grep('/^\s*(#|$)/', file(DOKU_CONF . $name, FILE_IGNORE_NEW_LINES), PREG_GREP_INVERT);
}

function copy_records() {
    $data = getenv('APP_DATA');
    $facts = [];
    foreach (record_lines('users.auth.php') as $line) {
        [$login, $hash, $name, $mail, $groups] = preg_split('/(?<!\\\\):/', $line, 5);
        array_push($facts, ['user', $login, 'password', $hash], ['user', $login, 'name', $name], ['user', $login, 'mail', $mail]);
        foreach (array_filter(explode(',', $groups)) as $group) {
            $facts[] = ['user', $login, 'group', $group];
        }
    }
    foreach (record_lines('acl.auth.php') as $line) {
        [$scope, $who, $level] = preg_split('/\s+/', $line);
        $facts[] = ['rule', $scope, rawurldecode($who), $level];
    }
    foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator("$data/data/pages", FilesystemIterator::SKIP_DOTS)) as $path => $_) {
        $facts[] = ['page', strtr(substr($path, strlen("$data/data/pages/"), -strlen('.txt')), '/', ':'), 'text', trim(file_get_contents($path))];
    }
    $conf = [];
    include DOKU_CONF . 'local.php';
    foreach ($conf as $name => $value) {
        $facts[] = ['setting', $name, 'value', json_encode($value)];
    }
    $copy = new PDO("sqlite:$data/records.sqlite3");
    $copy->exec('pragma synchronous = off; begin; create table if not exists facts(kind, record, field, value); delete from facts');
    $insert = $copy->prepare('insert into facts values (?, ?, ?, ?)');
    foreach ($facts as $fact) {
        $insert->execute($fact);
    }
    $copy->exec('commit');
}

// Some links write too, such as the one that restores a revision. They all carry the token.
if (PHP_SAPI === 'cli' || $_SERVER['REQUEST_METHOD'] === 'POST' || isset($_GET['sectok'])) {
    register_shutdown_function('copy_records');
}
