-- The tables of site/keystone.ts. Prisma would need a download from its own server to create them.
create table User (id text primary key, name text not null default '', email text not null default '' unique, password text);
create table Company (id text primary key, name text not null default '' unique, industry text, city text not null default '');
create table Contact (
  id text primary key, name text not null default '', email text not null default '' unique, phone text not null default '', jobTitle text not null default '',
  company text references Company on delete set null, status text default 'lead', newsletter boolean not null default false, notes text not null default '');
create table Deal (
  id text primary key, name text not null default '', company text references Company on delete set null, amount integer, stage text default 'new',
  owner text references User on delete set null);

create view facts (kind, record, field, value) as
  select 'contact', email, key, value from Contact, json_each(json_object(
    'name', name, 'phone', phone, 'job title', jobTitle, 'company', (select name from Company where id = company), 'status', status,
    'newsletter', iif(newsletter, 'true', ''), 'notes', notes))
  union all select 'deal', name, key, cast(value as text) from Deal, json_each(json_object(
    'company', (select name from Company where id = company), 'amount', amount, 'stage', coalesce(stage, 'none'),
    'owner', (select name from User where id = owner)))
  union all select 'company', name, key, value from Company, json_each(json_object('industry', coalesce(industry, 'none'), 'city', city))
  union all select 'user', email, 'name', name from User;
