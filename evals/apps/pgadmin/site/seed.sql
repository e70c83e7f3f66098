-- Some names begin others, and some tables have a namesake in another schema.
create role analysts;
create role developers;
create role support;
comment on role analysts is 'Read the reports';

do $$
declare
  item text;
  n int := 0;
begin
  foreach item in array string_to_array('abauer aberg aberger app_billing app_shop app_shop_ro backup bcarter ccosta dlee dleeds erossi etl etl_nightly fhaddad '
      'gkim hsilva iholm jnovak kito lmoreau mbellini metabase mgarcia monitoring npatel ojansen pnair rwalsh soneill tmeyer tmeyers uweiss vpetrov wchen zadams', ' ') loop
    execute format('create role %I %s connection limit %s', item, case when n % 6 = 4 then 'nologin' else 'login' end, case when n % 4 = 3 then -1 else 11 + n end);
    if n % 3 = 0 then execute format('comment on role %I is %L', item, 'Asked for in ticket ' || 400 + n); end if;
    if n % 5 = 0 then execute format('grant developers to %I', item); end if;
    n := n + 1;
  end loop;
end $$;

create database billing owner app_billing;
create database crm;
create database reports owner metabase;
create database reports_archive owner metabase;
create database shop owner app_shop;
create database staging connection limit 5;
create database wiki;
comment on database reports is 'Filled every night';
comment on database shop is 'The web shop';

\connect shop
create schema sales;
create schema stock;
create table sales.customers (id serial primary key, name text not null, email text unique);
create table sales.orders (id serial primary key, customer int references sales.customers, placed date);
create table sales.orders_archive (like sales.orders);
create table sales.invoices (id serial primary key, total numeric(10, 2));
create table sales.returns (id serial primary key, reason text);
create table stock.products (id serial primary key, name text not null);
create table stock.orders (id serial primary key, product int references stock.products, quantity int);
create table stock.orders_open (like stock.orders);
create table stock.warehouses (id serial primary key, city text);
comment on table sales.customers is 'Everyone who has ordered';
comment on table sales.invoices is 'One for each order';
comment on table stock.products is 'The catalogue';
