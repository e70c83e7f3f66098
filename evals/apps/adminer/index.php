<?php
// Adminer with one server to choose from, and no check for new versions.

function adminer_object() {
    foreach (['plugin', 'version-noverify', 'login-servers'] as $plugin) {
        require_once "/usr/share/adminer/plugins/$plugin.php";
    }
    $servers = ['acme' => ['server' => getenv('APP_DATA'), 'driver' => 'pgsql']];
    return new AdminerPlugin([new AdminerVersionNoverify(), new AdminerLoginServers($servers)]);
}

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    require getenv('APP_DATA') . '/records.php';
    register_shutdown_function('copy_records');
}
require '/usr/share/adminer/adminer.php';
