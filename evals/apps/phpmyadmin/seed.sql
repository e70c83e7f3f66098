-- Some names begin others, and two customers are called Thomas Martin.
flush privileges;
set names utf8mb4;
create user admin@localhost identified by '$PASSWORD';
grant all on *.* to admin@localhost with grant option;
create user lecteur@localhost;
grant select on *.* to lecteur@localhost;
create user caisse@localhost identified by 'Compte-1', caisse2@localhost identified by 'Compte-2', compta@localhost identified by 'Compte-3',
    compta_export@localhost identified by 'Compte-4', site_web@localhost identified by 'Compte-5', stagiaire@localhost identified by 'Compte-6',
    sauvegarde@localhost identified by 'Compte-7', sauvegarde@'127.0.0.1' identified by 'Compte-8', support@localhost identified by 'Compte-9';
create user prestataire@localhost identified by 'Compte-10' account lock;

create database boutique;
create database boutique_test;
create database intranet;
grant select, insert, update on boutique.* to caisse@localhost, site_web@localhost;
grant select on boutique.* to compta@localhost;

use boutique;
create table clients (
    id int primary key auto_increment, courriel varchar(80) not null unique, nom varchar(60) not null, ville varchar(40) not null, telephone varchar(20)
) comment 'Fichier des clients';
insert into clients (courriel, nom, ville, telephone)
with prenoms(p, prenom, a) as (values (0, 'Anne', 'anne'), (1, 'Benoît', 'benoit'), (2, 'Chloé', 'chloe'), (3, 'Hélène', 'helene'), (4, 'Jean', 'jean'),
        (5, 'Marc', 'marc'), (6, 'Sophie', 'sophie'), (7, 'Thomas', 'thomas')),
    noms(n, nom, b) as (values (0, 'Bernard', 'bernard'), (1, 'Dupont', 'dupont'), (2, 'Lefèvre', 'lefevre'), (3, 'Martin', 'martin'),
        (4, 'Martinez', 'martinez'), (5, 'Roux', 'roux'), (6, 'Rouxel', 'rouxel'))
select concat(a, '.', b, '@exemple.test'), concat(prenom, ' ', nom), elt(1 + (p * 7 + n) % 5, 'Lyon', 'Nantes', 'Orléans', 'Lille', 'Rennes'),
    if((p + n) % 3 = 2, null, concat('01 99 00 ', 10 + p, ' ', 20 + n))
from prenoms, noms order by p, n;
insert into clients (courriel, nom, ville) values ('t.martin@exemple.test', 'Thomas Martin', 'Brest');

create table produits (
    id int primary key auto_increment, reference varchar(12) not null unique, libelle varchar(60) not null, prix decimal(8, 2) not null,
    statut enum('en vente', 'en rupture', 'en précommande', 'retiré de la vente') not null default 'en vente', remarque text
) comment 'Catalogue';
insert into produits (reference, libelle, prix, remarque)
select concat('ART-', seq), concat(elt(1 + seq % 6, 'Théière', 'Tasse', 'Bol', 'Carafe', 'Plateau', 'Saladier'), ' ',
    elt(1 + seq div 6, 'en grès', 'en verre', 'en porcelaine', 'en inox', 'en faïence', 'en bambou', 'en cuivre')), 4.5 + seq * 1.2,
    if(seq % 4 = 0, 'Fragile : double emballage', null)
from seq_1_to_40;
create table fournisseurs (id int primary key auto_increment, nom varchar(60) not null, pays varchar(30));
insert into fournisseurs (nom, pays) values ('Poterie du Berry', 'France'), ('Vidro Norte', 'Portugal');
create table clients_archives like clients;
create table boutique_test.clients like clients;
create table intranet.salles (id int primary key auto_increment, nom varchar(30) not null, places int);
insert into intranet.salles (nom, places) values ('Loire', 8), ('Seine', 20);
