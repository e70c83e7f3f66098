create user cacti@localhost;
grant all on cacti.* to cacti@localhost;
grant select on mysql.time_zone_name to cacti@localhost;
update version set cacti = '1.2.24';
delete from settings where name = 'path_cactilog';
update settings set value = '/bin/false' where name like 'path_snmp%';
replace into settings values ('snmp_version', 0), ('availability_method', 0), ('default_template', 0), ('rrdtool_version', '1.7.2');

update user_auth set password = md5(@password), must_change_password = '', login_opts = 2 where id = 1;
insert into user_auth (username, full_name, email_address, enabled, password, must_change_password, graph_settings)
with people(username, full_name, email, enabled) as (values
    ('abaker', 'Ann Baker', 'ann.baker@acme.test', 'on'), ('alee', 'Ann Lee', 'ann.lee@acme.test', ''), ('aleeds', 'Ann Leeds', '', 'on'),
    ('cnovak', 'Carlos Novak', 'carlos.novak@acme.test', 'on'), ('dokafor', 'Dana Okafor', 'dana.okafor@acme.test', 'on'), ('noc', 'NOC screen', '', 'on'),
    ('noc2', 'NOC screen upstairs', '', 'on'), ('pshah', 'Priya Shah', 'priya.shah@acme.test', 'on'), ('sreyes', 'Sam Reyes', 'sam.reyes@acme.test', 'on'),
    ('tmiller', 'Tom Miller', 'tom.miller@acme.test', 'on'), ('zking', 'Zoe King', 'zoe.king@acme.test', ''))
select *, md5(username), '', 'on' from people;

insert into sites (id, name, city) values (3, 'Berlin', 'Berlin'), (4, 'Lisbon', 'Lisbon'), (5, 'Lisbon Annex', 'Lisbon'), (6, 'Zürich R&D', 'Zürich');
insert into host_template (id, hash, name) values (1, md5(1), 'Generic Switch'), (2, md5(2), 'Linux Server');

-- Some names begin others, and two devices are called ber-printer.
insert into host (description, hostname, site_id, host_template_id, location, notes)
with places(p, place, site) as (values (1, 'ber', 3), (2, 'lis', 4), (3, 'zrh', 6)),
    kinds(k, kind, template) as (values (1, 'ap', 0), (2, 'db', 2), (3, 'switch', 1), (4, 'web', 2)), numbers(n) as (values (1), (2), (3), (10))
select concat(place, '-', kind, '-', n), concat('127.', p, '.', k, '.', n), site, template, if(n = 2, concat('Rack ', k), ''),
    if(n = 1, 'Under a support contract.\nCall the NOC before a restart.', '')
from places, kinds, numbers order by p, k, n;
insert into host (description, hostname, site_id) values
    ('ber-printer', '127.1.9.1', 3), ('ber-printer', '127.1.9.2', 3),
    ('core-router', '127.9.0.1', 2), ('edge-firewall', '127.9.0.2', 1), ('ups', '127.9.0.3', 2);
update host set snmp_version = 0, snmp_community = 'public', availability_method = 0, ping_method = 1, ping_port = 23, ping_timeout = 400, ping_retries = 1;
update host set disabled = 'on' where description in ('ber-ap-10', 'zrh-db-3');
