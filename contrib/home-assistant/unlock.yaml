blueprint:
  name: "facegate: unlock"
  description: Unlocks a lock, once, for each visit that a facegate door grants.
  domain: automation
  homeassistant:
    min_version: 2025.4.0
  input:
    door:
      name: Door id
      description: The value of `door` in facegate's config, with its capitals.
      selector:
        text:
    lock:
      name: Lock
      selector:
        entity:
          filter:
            domain: lock
    used_ids:
      name: Memory
      description: A text helper for this automation alone, of the default length or more. It holds the last events' ids.
      selector:
        entity:
          filter:
            domain: input_text
    signing_key:
      name: Signing key
      description: >-
        What the door's `signing_key_file` holds. Without a key, anything that the broker lets publish
        on the door's topic can unlock.
      default: ""
      selector:
        text:
          type: password

# One event at a time, so that two copies cannot both pass the check of the id.
mode: queued

trigger_variables:
  door: !input door

variables:
  used_ids: !input used_ids
  signing_key: !input signing_key

# The topic, never the Visit entity: an entity that comes back from "unavailable" triggers again.
triggers:
  - trigger: mqtt
    topic: "facegate/{{ door | trim }}/event"

conditions:
  - alias: The visit is granted, at this door
    condition: template
    value_template: >-
      {{ trigger.payload_json is defined and trigger.payload_json is mapping
         and trigger.payload_json.get('granted') is true
         and trigger.payload_json.get('door') == door | trim
         and trigger.payload_json.get('id') is string }}
  # A signed event does not pass without a key, so that a forgotten key is noticed.
  - alias: The door and this automation have the same signing key, or neither has one
    condition: template
    value_template: >-
      {% set key = signing_key | trim %}
      {% if key %}
        {% set signed = trigger.payload.rpartition(',"signature":')[0] %}
        {% set signature = sha256(sha256('outer' ~ key) ~ sha256(sha256('inner' ~ key) ~ signed)) %}
        {{ trigger.payload == signed ~ ',"signature":"' ~ signature ~ '"}' }}
      {% else %}
        {{ 'signature' not in trigger.payload_json }}
      {% endif %}
  # After a crash, the helper comes back without its latest ids.
  - alias: The event is newer than this automation's start
    condition: template
    value_template: "{{ as_timestamp(trigger.payload_json.get('time'), 0) > as_timestamp(this.last_changed) }}"

# These checks are steps, so that they are made after any wait in the queue.
actions:
  - alias: The event has not expired, and the door's clock is not far ahead
    condition: template
    value_template: "{{ 0 < as_timestamp(trigger.payload_json.get('expires'), 0) - now().timestamp() < 65 }}"
  # Eleven short ids fit a helper's default length. The letter keeps one from being read as a number.
  - variables:
      short_id: "x{{ sha256(trigger.payload_json.id)[:7] }}"
  - alias: The event has not unlocked the door already
    condition: template
    value_template: "{{ short_id not in states(used_ids).split() }}"
  - alias: Remember the last eleven ids
    action: input_text.set_value
    target:
      entity_id: !input used_ids
    data:
      value: "{{ ([short_id] + states(used_ids).split() | select('match', 'x[0-9a-f]{7}$') | list)[:11] | join(' ') }}"
  - alias: The helper exists, and was long enough
    condition: template
    value_template: "{{ short_id in states(used_ids).split() }}"
  - action: lock.unlock
    target:
      entity_id: !input lock
