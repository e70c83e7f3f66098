<?php
$conf['title'] = 'Acme Intranet';
$conf['lang'] = 'de';
$conf['savedir'] = getenv('APP_DATA') . '/data';
$conf['license'] = '';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['disableactions'] = 'register';
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
// Unsalted, so that a suite can tell which password a new user was given.
$conf['passcrypt'] = 'sha1';
