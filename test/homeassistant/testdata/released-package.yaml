# A Home Assistant package that unlocks a door when facegate grants a visit.
# Replace "front" with your door id, and lock.front_door with your lock.

input_text:
  facegate_front_used_ids:
    name: Ids of the last facegate unlocks
    max: 255

automation:
  - id: facegate_front_unlock
    alias: Unlock the front door for facegate
    # One event at a time, so that two copies cannot both pass the check of the id.
    mode: queued
    # Listen to the topic, never to the Visit entity: an entity that comes back
    # from "unavailable" triggers again with its last event.
    triggers:
      - trigger: mqtt
        topic: facegate/front/event
    conditions:
      - alias: The visit is granted
        condition: template
        value_template: "{{ trigger.payload_json is defined and trigger.payload_json.get('granted') is true }}"
    # These two checks are steps, so that they are made after any wait in the queue.
    actions:
      - alias: The event has not expired, and the door's clock is not far ahead
        condition: template
        value_template: "{{ 0 < as_timestamp(trigger.payload_json.get('expires'), 0) - now().timestamp() < 65 }}"
      - alias: The event has not unlocked the door already
        condition: template
        value_template: "{{ trigger.payload_json.id not in states('input_text.facegate_front_used_ids').split() }}"
      - alias: Remember the last six ids
        action: input_text.set_value
        target:
          entity_id: input_text.facegate_front_used_ids
        data:
          value: "{{ ([trigger.payload_json.id] + states('input_text.facegate_front_used_ids').split())[:6] | join(' ') }}"
      - action: lock.unlock
        target:
          entity_id: lock.front_door
