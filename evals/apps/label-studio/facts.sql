-- What the suites read. A seeded project is known by its first title, so that renaming it changes one row.
create table first_titles as select id, title from project;

create view named as
select p.*, coalesce(f.title, p.title) as record from project p left join first_titles f using (id) where p.deleted_at is null;

create view facts (record, field, value) as
select record, iif(is_draft, 'draft', 'title'), title from named
union all select record, 'description', description from named where description != ''
union all select record, 'instructions', expert_instruction from named where expert_instruction != ''
union all select record, 'shows instructions', 'yes' from named where show_instruction
union all select record, 'color', color from named where upper(color) != '#FFFFFF'
union all select record, 'sampling', sampling from named where sampling != 'Sequential sampling'
union all select record, 'label', label.value from named, json_each(parsed_label_config) control, json_each(control.value, '$.labels') label
union all select record, 'tasks', count(*) from named join task on task.project_id = named.id group by named.id
union all select record, 'task ' || task_id, iif(was_cancelled, 'skipped', coalesce(json_extract(result, '$[0].value.choices[0]'), 'empty'))
          from named join task_completion on task_completion.project_id = named.id
union all select record, 'webhook', url from named join webhook on webhook.project_id = named.id
union all select email, 'user', first_name || ' ' || last_name from htx_user;
