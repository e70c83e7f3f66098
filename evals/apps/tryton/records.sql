with facts (kind, record, field, value) as (
  select 'party', code, key, value from party_party party, json_each(json_object(
    'name', name, 'active', iif(active, 'true', 'false'), 'replaced by', replaced_by,
    'language', (select group_concat(code) from party_party_lang link join ir_lang on ir_lang.id = lang where link.party = party.id)))
  union all select 'party', party.code, 'address ' || key, json_each.value from party_address address join party_party party on party.id = address.party,
    json_each(json_object(
    'name', party_name, 'attn', attn, 'active', iif(address.active, 'true', 'false'), 'street', street_unstructured, 'street name', street_name,
    'building', building_name, 'number', building_number, 'unit', unit_number, 'floor', floor_number, 'room', room_number, 'post box', post_box,
    'private bag', private_bag, 'post office', post_office, 'postal code', postal_code, 'city', city, 'country', country, 'sequence', address.sequence))
  union all select 'party', code, type, value from party_contact_mechanism join party_party on party_party.id = party
  union all select 'party', party_party.code, 'identifier', party_identifier.code from party_identifier join party_party on party_party.id = party
  union all select 'party', code, 'category', party_category.name from "party_party-party_category" link
    join party_party on party_party.id = link.party join party_category on party_category.id = link.category
  union all select 'product', coalesce(code, name), key, value from product_template template, json_each(json_object(
    'name', name, 'type', template.type, 'active', iif(active, 'true', 'false'), 'consumable', iif(consumable, 'true', ''),
    'unit', (select name from product_uom where id = default_uom),
    'cost method', (select group_concat(nullif(cost_price_method, 'fixed')) from product_cost_price_method method where method.template = template.id),
    'list price', (select group_concat(printf('%.2f', cast(list_price as real)))
      from product_list_price price where price.template = template.id and list_price not null)))
  union all select 'product', coalesce(template.code, template.name), 'variant ' || key, value
    from product_product variant join product_template template on template.id = variant.template, json_each(json_object(
    'code', coalesce(variant.code, 'none'), 'description', variant.description, 'active', iif(variant.active, '', 'false'), 'position', position,
    'cost price', (select group_concat(nullif(cast(cost_price as real), 0)) from product_cost_price where product = variant.id)))
  union all select 'product', code, 'category', category from "product_template-product_category" join product_template on product_template.id = template
  union all select 'identifier', product, type, code from product_identifier
)
select json_array(kind, record, field, cast(value as text)) from facts where value <> '';
