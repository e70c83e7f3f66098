select array_to_json(array[kind, record, field, value]) from (
  select 'role', rolname::text, field, value from pg_authid, lateral (values
    ('login', rolcanlogin::text), ('connection limit', nullif(rolconnlimit, -1)::text), ('comment', shobj_description(oid, 'pg_authid')),
    ('expires', rolvaliduntil::text), ('password', rolpassword),
    ('rights', concat_ws(' ', case when rolsuper then 'superuser' end, case when not rolinherit then 'noinherit' end, case when rolcreaterole then 'createrole' end,
      case when rolcreatedb then 'createdb' end, case when rolreplication then 'replication' end, case when rolbypassrls then 'bypassrls' end))) as fields (field, value)
  union all select 'role', pg_get_userbyid(member), 'member of', pg_get_userbyid(roleid) || case when admin_option then ' as admin' else '' end from pg_auth_members
  union all select 'setting', pg_get_userbyid(setrole), setdatabase::text, setconfig::text from pg_db_role_setting
  union all select 'database', datname, field, value from pg_database, lateral (values
    ('owner', pg_get_userbyid(datdba)::text), ('comment', shobj_description(oid, 'pg_database')), ('connection limit', nullif(datconnlimit, -1)::text),
    ('encoding', nullif(pg_encoding_to_char(encoding), 'UTF8')), ('template', nullif(datistemplate, false)::text), ('rights', datacl::text)) as fields (field, value)
  union all select 'table', oid::regclass::text, field, value from pg_class, lateral (values
    ('owner', pg_get_userbyid(relowner)::text), ('comment', obj_description(oid, 'pg_class')), ('rights', relacl::text), ('options', reloptions::text),
    ('storage', concat_ws(' ', relpersistence, relreplident, relrowsecurity, relforcerowsecurity)),
    ('columns', (select string_agg(concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull), ', ' order by attnum)
      from pg_attribute where attrelid = pg_class.oid and attnum > 0))) as fields (field, value)
    where relkind = 'r' and relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')
) as facts (kind, record, field, value) where value <> '';
