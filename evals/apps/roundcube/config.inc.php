<?php
$data = getenv('APP_DATA');
$config = [
    'product_name' => 'Acme Webmail',
    'db_dsnw' => "sqlite:///$data/roundcube.sqlite3",
    'imap_host' => getenv('APP_IMAP'),
    'smtp_host' => getenv('APP_IMAP'), // It does not speak SMTP, so nothing can be sent.
    'des_key' => getenv('APP_SECRET'),
    'temp_dir' => "$data/temp",
    'log_dir' => $data,
    'language' => 'en_US',
    'enable_spellcheck' => false,
    'plugins' => [],
];
