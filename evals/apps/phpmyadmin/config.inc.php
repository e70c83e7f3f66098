<?php
$cfg['blowfish_secret'] = substr(hash('sha256', __DIR__), 0, 32);
$cfg['Servers'][1] = ['host' => 'localhost', 'socket' => dirname(__DIR__) . '/socket', 'auth_type' => 'cookie'];
$cfg['Lang'] = 'fr';
$cfg['VersionCheck'] = $cfg['ZeroConf'] = false;
$cfg['SendErrorReports'] = 'never';
$cfg['PmaNoRelation_DisableWarning'] = true;
