select array_to_json(array[kind, record, field, value]) from (
  select 'flag', name, field, value from features, lateral (values
    ('type', type), ('description', description), ('project', project), ('impression data', nullif(impression_data, false)::text),
    ('stale', nullif(stale, false)::text), ('archived', nullif(archived_at is not null, false)::text)) as fields (field, value)
  union all select 'flag', feature_name, 'enabled in', environment from feature_environments where enabled
  union all select 'flag', feature_name, 'tag', tag_type || ':' || tag_value from feature_tag
  union all select 'flag', feature, 'favorite', 'true' from favorite_features
  union all select 'flag', feature_name, 'strategy in ' || environment, concat_ws(' ', strategy_name, parameters ->> 'rollout', nullif(disabled, false)) from feature_strategies
  union all select 'user', coalesce(email, username), 'name', name from users where deleted_at is null
  union all select 'user', coalesce(email, username), 'role', roles.name from users join role_user on user_id = users.id join roles on roles.id = role_id
    where deleted_at is null and roles.type = 'root'
) as facts (kind, record, field, value) where value <> '';
