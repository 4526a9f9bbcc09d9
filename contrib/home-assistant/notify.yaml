blueprint:
  name: "facegate: notify"
  description: Tells a phone of visits and alerts at a facegate door, with the visitor's picture.
  domain: automation
  homeassistant:
    min_version: 2025.4.0
  input:
    door:
      name: Door id
      description: The value of `door` in facegate's config, with its capitals.
      selector:
        text:
    notify_action:
      name: Notification action
      description: Such as `notify.mobile_app_pixel`. Developer tools lists them under Actions.
      selector:
        text:
    picture:
      name: Picture
      description: "The door's Picture entity, which needs `picture: true` in facegate's config."
      default: ""
      selector:
        entity:
          filter:
            domain: image
    kinds:
      name: Notify of
      default: [granted, refused, alert]
      selector:
        select:
          multiple: true
          options:
            - {value: granted, label: Granted visits}
            - {value: refused, label: Refused visits}
            - {value: alert, label: Alerts}

mode: queued

trigger_variables:
  door: !input door

variables:
  picture: !input picture
  kinds: !input kinds

# The topics, never the entities, so that a restart repeats nothing.
# The door sends each visitor's picture before their event.
triggers:
  - trigger: mqtt
    topic: "facegate/{{ door | trim }}/event"
    id: visit
  - trigger: mqtt
    topic: "facegate/{{ door | trim }}/alert"
    id: alert

conditions:
  - alias: It is of a kind that was asked for
    condition: template
    value_template: >-
      {{ trigger.payload_json is defined and trigger.payload_json is mapping and 'type' in trigger.payload_json
         and ('alert' if trigger.id == 'alert' else 'granted' if trigger.payload_json.get('granted') else 'refused')
             in kinds }}

actions:
  - action: !input notify_action
    data:
      title: "Door {{ door }}"
      message: >-
        {% set e = trigger.payload_json %}
        {% if e.type == 'repeated_refusals' %} {{ e.visits }} visits were refused in {{ e.seconds }} seconds.
        {% elif e.type == 'wrong_pins' %} {{ e.visits }} wrong PINs were entered in a row.
        {% elif e.type == 'forced' %} The door was opened without a grant.
        {% elif e.type == 'held_open' %} The door is standing open.
        {% elif trigger.id == 'alert' %} Alert: {{ e.type }}.
        {% elif e.granted %} Access granted to {{ e.person.name }}.
        {% elif e.type == 'known' %} Access refused to {{ e.person.name }}: {{ e.reason | replace('_', ' ') }}.
        {% elif e.type == 'spoof' %} Somebody seems to be showing a picture of a face.
        {% else %} Somebody unknown is at the door.
        {% endif %}
      # With the visit as its tag, a grant replaces the refusal before it. The id in the address defeats caches.
      data: >-
        {% set e = trigger.payload_json %}
        {% if trigger.id == 'visit' and picture and has_value(picture) %}
          {{ {'tag': e.visit, 'image': '/api/image_proxy/' ~ picture ~ '?event=' ~ e.id | urlencode} }}
        {% else %}
          {{ {'tag': e.get('visit', e.id)} }}
        {% endif %}
