<?php
// Prints the devices, sites and users of the server at the socket given. Fields that are empty, or as a new record has them, are left out.
const USUAL = [
    'poller_id' => '1', 'snmp_version' => '0', 'snmp_community' => 'public', 'snmp_port' => '161', 'snmp_timeout' => '500', 'availability_method' => '0',
    'ping_method' => '1', 'ping_port' => '23', 'ping_timeout' => '400', 'ping_retries' => '1', 'max_oids' => '10', 'bulk_walk_size' => '-1',
    'device_threads' => '1', 'realm' => '0', 'login_opts' => '1',
];
const QUERIES = [
    'device' => "select description, hostname, sites.name site, host_template.name template, location, replace(host.notes, '\r', '') notes, external_id,
        disabled, poller_id, snmp_version, snmp_community, snmp_username, snmp_password, snmp_auth_protocol, snmp_priv_passphrase, snmp_priv_protocol,
        snmp_context, snmp_engine_id, snmp_port, snmp_timeout, availability_method, ping_method, ping_port, ping_timeout, ping_retries, max_oids,
        bulk_walk_size, device_threads
        from host left join sites on sites.id = site_id left join host_template on host_template.id = host_template_id where deleted = ''",
    'site' => "select name, 'on' listed, address1, address2, city, state, postal_code, country, timezone, notes from sites",
    'user' => 'select username, full_name, email_address, password, enabled, locked, realm, must_change_password, password_change, show_tree, show_list,
        show_preview, graph_settings, login_opts from user_auth',
];

$server = new mysqli('localhost', 'cacti', '', 'cacti', 0, $argv[1]);
$server->set_charset('utf8mb4');
foreach (QUERIES as $kind => $sql) {
    foreach ($server->query($sql) as $row) {
        $record = array_shift($row);
        foreach ($row as $field => $value) {
            if ("$value" !== (USUAL[$field] ?? '')) echo json_encode([$kind, $record, $field, $value], JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES), "\n";
        }
    }
}
