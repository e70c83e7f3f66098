<?php
// German, whatever the browser asks for.
unset($_SERVER['HTTP_ACCEPT_LANGUAGE']);
$CONF['default_language'] = 'de';
// Unsalted, so that a case can name the hash.
$CONF['encrypt'] = 'md5';
$CONF['quota'] = $CONF['transport'] = 'YES';
$CONF['emailcheck_resolve_domain'] = $CONF['show_footer_text'] = $CONF['sendmail'] = 'NO';

// There is no mail server, so a new mailbox gets no welcome.
$CONF['smtp_server'] = 'unix://' . __DIR__ . '/no-smtp';
$CONF['smtp_port'] = -1;
$CONF['mailbox_struct_hook'] = 'without_welcome';
function without_welcome($struct) {
    $struct['welcome_mail']['default'] = $struct['welcome_mail']['display_in_form'] = 0;
    return $struct;
}
