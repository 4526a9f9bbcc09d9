# What a user makes of the blueprints. The helpers have the default length.
input_text:
  front:
  unsigned:
  short:
    max: 5

automation:
  - alias: front
    use_blueprint:
      path: facegate/unlock.yaml
      input:
        door: Front-Door
        lock: lock.front_door
        used_ids: input_text.front
        signing_key: " 6f1c0e5d9a7b4c3e8d2f0a1b5c7e9d34 "
  - alias: unsigned
    use_blueprint:
      path: facegate/unlock.yaml
      input: {door: "0101", lock: lock.front_door, used_ids: input_text.unsigned}
  - alias: short
    use_blueprint:
      path: facegate/unlock.yaml
      input: {door: short, lock: lock.front_door, used_ids: input_text.short}
  - alias: deleted
    use_blueprint:
      path: facegate/unlock.yaml
      input: {door: deleted, lock: lock.front_door, used_ids: input_text.deleted}
  - alias: notify
    use_blueprint:
      path: facegate/notify.yaml
      input: {door: Front-Door, notify_action: notify.phone, picture: image.facegate_front_door_picture}
  - alias: alerts
    use_blueprint:
      path: facegate/notify.yaml
      input: {door: "0101", notify_action: notify.phone, kinds: [alert]}
  - alias: light
    use_blueprint:
      path: facegate/light.yaml
      input: {door: Front-Door, light: light.porch}
