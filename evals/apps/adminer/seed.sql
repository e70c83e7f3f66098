-- A shop whose lists run past Adminer's 50 rows a page. Some names begin others, and "Cork Board" is sold twice.
create role admin login password :'password';
create database shop owner admin;
\connect shop
set role admin;

create type order_status as enum ('pending', 'paid', 'shipped', 'delivered', 'cancelled', 'refunded');
create table customers (id serial primary key, email varchar(120) not null unique, name varchar(80) not null, city varchar(60));
create table products (id serial primary key, sku varchar(20) not null unique, name varchar(80) not null,
    price numeric(8, 2) not null check (price >= 0), stock integer not null);
create table orders (id serial primary key, number varchar(20) not null unique, customer_id integer not null references customers,
    status order_status not null, placed_on date not null, total numeric(8, 2) not null);
create table order_items (id serial primary key, line varchar(24) not null, order_id integer not null references orders,
    product_id integer not null references products, quantity integer not null);
create table coupons (id serial primary key, code varchar(20) not null unique, percent integer not null, expires_on date not null);
create table suppliers (id serial primary key, name varchar(80) not null, country varchar(40) not null);

insert into customers (email, name, city)
select lower(given || '.' || family) || '@example.test', given || ' ' || family, (array['Leeds', 'Porto', 'Lyon', 'Graz', 'Turku'])[1 + (g + f) % 5]
from unnest(array['Ann', 'Anna', 'Ben', 'Chloe', 'Dan', 'Daniel', 'Elif', 'Femi', 'Greta', 'Hugo', 'Ines', 'Jon']) with ordinality a(given, g),
    unnest(array['Berg', 'Bergman', 'Costa', 'Dubois', 'Evans', 'Fischer', 'Gill', 'Haas', 'Ito', 'Jones']) with ordinality b(family, f)
order by f, g;

insert into products (sku, name, price, stock)
select 'P-' || (1000 + 10 * t + v), thing || variant, 4.5 + 3 * t + 7 * v, 100 + (t * 53 + v * 131) % 800
from unnest(array['Desk Lamp', 'Notebook', 'Stapler', 'Monitor Arm', 'Cork Board', 'Footrest', 'Whiteboard', 'Pen Holder', 'Cable Tray', 'Desk Mat',
        'Laptop Stand', 'Shredder', 'Label Maker', 'Bookend', 'Wall Clock', 'Paper Cutter', 'Letter Tray', 'Floor Lamp', 'Coat Rack', 'Waste Bin',
        'Flip Chart', 'Hole Punch']) with ordinality a(thing, t),
    unnest(array[' Pro', ' Mini', '', ' XL', ' Pro Max']) with ordinality b(variant, v)
order by v, t;
insert into products (sku, name, price, stock) values ('P-2053', 'Cork Board', 18.90, 64);

insert into orders (number, customer_id, status, placed_on, total)
select 'SO-' || (900 + n), 1 + n * 7 % 120, (enum_range(null::order_status))[1 + n % 4], date '2026-03-01' + n, 20 + n * 37 % 400 from generate_series(1, 160) n;
insert into order_items (line, order_id, product_id, quantity) select number || '/1', id, 1 + id * 13 % 110, 1 + id % 3 from orders;

insert into coupons (code, percent, expires_on)
select word || percent, percent, date '2027-01-31' + 30 * w::integer
from unnest(array['SPRING', 'SUMMER', 'AUTUMN', 'WINTER', 'WELCOME', 'STAFF', 'STUDENT', 'LOYAL', 'FLASH', 'PARTNER', 'RETURN', 'VIP']) with ordinality a(word, w),
    unnest(array[50, 5, 10, 15, 25]) with ordinality b(percent, p)
order by w, p;

insert into suppliers (name, country) values ('Nordlys', 'Norway'), ('Nordlys Paper', 'Sweden'), ('Officina', 'Italy'), ('Tagus Steel', 'Portugal');
reset role;
analyze;
