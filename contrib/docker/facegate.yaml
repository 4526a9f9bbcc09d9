# A config for the container. Every setting is in docs/configuration.md.

# Keep this set: a container's host name changes.
door: front

cameras:
  - name: main
    # Or rtsp://user@host/path, with password_file: camera.password
    source: /dev/video0

broker:
  # mqtt://host, by address or DNS name. A container does not resolve .local names.
  url: ""
  username: ""
  # A file beside this one.
  password_file: ""

web:
  listen: ":8420"
