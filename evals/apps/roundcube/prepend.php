<?php
// Runs before Roundcube. After a POST, it copies Roundcube's tables and the Maildir to facts(kind, record, field, value)
// in SQLite. What mere browsing changes is left out: which messages are read, and how lists are shown.

const VIEW_PREFERENCES = '/^(client_hash|search_mods|addressbook_search_mods|collapsed_\w+|list_cols|message_sort_\w+|message_threading|namespace_fixed)$/';

function table_facts($tables) {
    foreach ($tables->query('select * from contacts where not del') as $contact) {
        yield ['contact', $contact['email'], 'name', $contact['name']];
        yield ['contact', $contact['email'], 'first name', $contact['firstname']];
        yield ['contact', $contact['email'], 'last name', $contact['surname']];
        preg_match_all('/^(?!BEGIN|END|VERSION|N:|FN:|EMAIL)([A-Z-]+)[^:\n]*:(.*?)\r?$/m', $contact['vcard'], $lines, PREG_SET_ORDER);
        foreach ($lines as [, $field, $value]) {
            yield ['contact', $contact['email'], strtolower($field), $value];
        }
    }
    yield from $tables->query("select 'group', name, 'exists', 'yes' from contactgroups where not del", PDO::FETCH_NUM);
    yield from $tables->query("select 'group', g.name, 'member', c.email from contactgroupmembers join contactgroups g using (contactgroup_id)
                               join contacts c using (contact_id) where not g.del and not c.del", PDO::FETCH_NUM);
    yield from $tables->query("select 'collected', email, 'name', name from collected_addresses", PDO::FETCH_NUM);
    yield from $tables->query("select 'search', name, 'exists', 'yes' from searches", PDO::FETCH_NUM);
    yield from $tables->query("select 'response', name, iif(is_html, 'html', 'text'), data from responses where not del", PDO::FETCH_NUM);
    foreach ($tables->query('select * from identities where not del') as $identity) {
        foreach (['name', 'standard', 'organization', 'reply-to', 'bcc', 'signature', 'html_signature'] as $field) {
            yield ['identity', $identity['email'], $field, $identity[$field] ?: ''];
        }
    }
    foreach (unserialize($tables->query('select preferences from users')->fetchColumn() ?: 'a:0:{}') as $name => $value) {
        if (!preg_match(VIEW_PREFERENCES, $name)) {
            yield ['setting', $name, 'value', json_encode($value)];
        }
    }
}

function folder_facts($path, $folder) {
    yield ['folder', $folder, 'exists', 'yes'];
    foreach (glob("$path/{cur,new}/*", GLOB_BRACE) as $file) {
        $subject = iconv_mime_decode_headers(file_get_contents($file), 0, 'UTF-8')['Subject'] ?? '';
        yield ['message', $subject, 'folder', $folder];
        foreach (['F' => 'flagged', 'T' => 'deleted'] as $letter => $flag) {
            yield ['message', $subject, $flag, preg_match("/:2,[A-Z]*$letter/", $file) ? 'yes' : ''];
        }
    }
    foreach (array_diff(array_map('basename', glob("$path/*", GLOB_ONLYDIR)), ['cur', 'new', 'tmp']) as $name) {
        yield from folder_facts("$path/$name", $folder === 'INBOX' ? $name : "$folder/$name");
    }
}

function copy_records() {
    $data = getenv('APP_DATA');
    $copy = new PDO("sqlite:$data/records.sqlite3");
    $copy->exec('pragma synchronous = off; begin immediate; create table if not exists facts(kind, record, field, value); delete from facts');
    $insert = $copy->prepare('insert into facts values (?, ?, ?, ?)');
    foreach ([table_facts(new PDO("sqlite:$data/roundcube.sqlite3")), folder_facts("$data/mail", 'INBOX')] as $facts) {
        foreach ($facts as $fact) {
            if ($fact[3] !== '') {
                $insert->execute($fact);
            }
        }
    }
    $copy->exec('commit');
}

if (($_SERVER['REQUEST_METHOD'] ?? '') === 'POST') {
    register_shutdown_function('copy_records');
}
