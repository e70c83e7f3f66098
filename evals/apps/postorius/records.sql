-- Mailman stores an option as its number. A member's role is 1, an owner's 2 and a moderator's 3.
with records(kind, record, fields) as (
    select 'list', list_id, json_object('display_name', display_name, 'description', description, 'info', replace(info, char(13), ''), 'advertised', advertised,
        'subject_prefix', subject_prefix, 'language', preferred_language, 'roster_visibility', member_roster_visibility,
        'subscription_policy', subscription_policy, 'archive_policy', archive_policy, 'member_action', default_member_action) from mailinglist
    union all select case role when 1 then 'member' when 2 then 'owner' when 3 then 'moderator' else 'nonmember' end, list_id || ' ' || email,
        json_object('subscribed', 1, 'name', display_name, 'action', moderation_action, 'delivery_mode', delivery_mode, 'delivery_status', delivery_status,
            'acknowledge_posts', acknowledge_posts, 'hide_address', hide_address, 'language', preferred_language, 'list_copy', receive_list_copy,
            'own_postings', receive_own_postings)
        from member join address on address.id = address_id left join preferences on preferences.id = member.preferences_id
    union all select 'pending', value, json_object('waits', 1) from pendedkeyvalue where key = 'email'
    union all select 'ban', email, json_object('list', coalesce(list_id, '*')) from ban
)
select json_array(kind, record, key, cast(value as text)) from records, json_each(fields) where value <> '';
