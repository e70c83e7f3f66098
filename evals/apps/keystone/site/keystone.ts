// A small CRM. Its tables are in ../schema.sql.
import { createAuth } from "@keystone-6/auth";
import { config, list } from "@keystone-6/core";
import { checkbox, integer, password, relationship, select, text } from "@keystone-6/core/fields";
import { statelessSessions } from "@keystone-6/core/session";
import { PrismaLibSql } from "@prisma/adapter-libsql";

const access = ({ session }: any) => Boolean(session);
const required = { validation: { isRequired: true } };
const options = (...labels: string[]) => labels.map((label) => ({ label, value: label.toLowerCase() }));
const columns = (...initialColumns: string[]): any => ({ listView: { initialColumns, initialSort: { field: "name", direction: "ASC" } } });

const lists = {
  Contact: list({
    access,
    ui: columns("name", "email", "company", "status"),
    fields: {
      name: text(required),
      email: text({ ...required, isIndexed: "unique" }),
      phone: text(),
      jobTitle: text(),
      company: relationship({ ref: "Company" }),
      status: select({ options: options("Lead", "Prospect", "Customer", "Former customer"), defaultValue: "lead" }),
      newsletter: checkbox(),
      notes: text({ ui: { displayMode: "textarea" } }),
    },
  }),
  Company: list({
    access,
    ui: columns("name", "industry", "city"),
    fields: {
      name: text({ ...required, isIndexed: "unique" }),
      industry: select({ options: options("Energy", "Finance", "Health", "Logistics", "Retail", "Software") }),
      city: text(),
    },
  }),
  Deal: list({
    access,
    ui: columns("name", "company", "stage", "amount"),
    fields: {
      name: text(required),
      company: relationship({ ref: "Company" }),
      amount: integer(),
      stage: select({ options: options("New", "Qualified", "Proposal", "Negotiation", "Won", "Lost"), defaultValue: "new" }),
      owner: relationship({ ref: "User" }),
    },
  }),
  User: list({
    access,
    ui: columns("name", "email"),
    fields: { name: text(required), email: text({ ...required, isIndexed: "unique" }), password: password() },
  }),
};

const { withAuth } = createAuth({ listKey: "User", identityField: "email", secretField: "password" });

export default withAuth(config({
  db: { provider: "sqlite", prismaClientOptions: () => ({ adapter: new PrismaLibSql({ url: `file:${process.env.APP_DATA}/db.sqlite3` }) }) },
  server: { options: { host: "127.0.0.1", port: Number(process.env.PORT) } },
  session: statelessSessions({ secret: process.env.SESSION_SECRET, secure: false }),
  telemetry: false,
  lists,
}));
