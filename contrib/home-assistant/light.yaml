blueprint:
  name: "facegate: light"
  description: Turns on a light for as long as a facegate door asks for it. A light that is on already stays on.
  domain: automation
  homeassistant:
    min_version: 2025.4.0
  input:
    door:
      name: Door id
      description: The value of `door` in facegate's config, with its capitals.
      selector:
        text:
    light:
      name: Light
      selector:
        entity:
          filter:
            domain: [light, switch]

# The run that turned the light on hears the further requests.
mode: single
max_exceeded: silent

trigger_variables:
  door: !input door

variables:
  seconds: >-
    {% set request = trigger.payload_json if trigger.payload_json is defined else none %}
    {{ [request.get('seconds') | int(0), 3600] | min if request is mapping else 0 }}

triggers:
  - trigger: mqtt
    topic: "facegate/{{ door | trim }}/light"

conditions:
  - alias: The request says for how long
    condition: template
    value_template: "{{ seconds > 0 }}"
  - not:
      - condition: state
        entity_id: !input light
        state: "on"

actions:
  - action: homeassistant.turn_on
    target:
      entity_id: !input light
  - alias: Wait until the requests stop
    repeat:
      sequence:
        - wait_for_trigger:
            - trigger: mqtt
              topic: "facegate/{{ door | trim }}/light"
          timeout: "{{ seconds }}"
      until: "{{ not wait.completed }}"
  - action: homeassistant.turn_off
    target:
      entity_id: !input light
