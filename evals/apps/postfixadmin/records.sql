with records(kind, record, fields) as (
    select 'domain', domain, json_object('description', description, 'aliases', aliases, 'mailboxes', mailboxes, 'maxquota', maxquota, 'quota', quota,
        'transport', transport, 'backupmx', backupmx, 'active', active, 'password_expiry', password_expiry) from domain
    union all select 'mailbox', username, json_object('password', password, 'name', name, 'maildir', maildir, 'quota', quota / 1024000, 'active', active,
        'phone', phone, 'email_other', email_other) from mailbox
    union all select 'alias', address, json_object('goto', goto, 'active', active) from alias
    union all select 'alias_domain', alias_domain, json_object('target', target_domain, 'active', active) from alias_domain
    union all select 'admin', username, json_object('password', password, 'superadmin', superadmin, 'active', active) from admin
    union all select 'admin', username, json_object('domain', domain) from domain_admins
)
select json_array(kind, record, key, cast(value as text)) from records, json_each(fields) where value <> '';
