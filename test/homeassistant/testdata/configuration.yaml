homeassistant:
  packages: !include_dir_named packages

api:

input_boolean:
  lock_open:
  porch:

template:
  - lock:
      - name: Front door
        state: "{{ is_state('input_boolean.lock_open', 'off') }}"
        lock: {action: input_boolean.turn_off, target: {entity_id: input_boolean.lock_open}}
        unlock: {action: input_boolean.turn_on, target: {entity_id: input_boolean.lock_open}}
    light:
      - name: Porch
        state: "{{ is_state('input_boolean.porch', 'on') }}"
        turn_on: {action: input_boolean.turn_on, target: {entity_id: input_boolean.porch}}
        turn_off: {action: input_boolean.turn_off, target: {entity_id: input_boolean.porch}}
