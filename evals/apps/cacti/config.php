<?php
$database_type = 'mysql';
$database_default = $database_username = 'cacti';
$database_hostname = dirname(__DIR__, 2) . '/socket';
$database_password = '';
$database_port = '3306';
$poller_id = 1;
$url_path = '/';
$cacti_session_name = 'Cacti';
$php_snmp_support = false;
$path_csrf_secret = dirname(__DIR__, 2) . '/csrf-secret.php';
