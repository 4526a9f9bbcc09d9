# Every setting of facegate, at its default. Any of them may be left out.
# After a change: sudo systemctl reload facegate. To check the set-up: sudo facegate doctor.

# This door's id in MQTT topics and access rules. Empty: the host name.
door: ""

cameras:
  - name: main
    # A USB camera, rtsp://user@host/path, an http:// MJPEG stream, rpicam for a
    # Raspberry Pi ribbon camera, or a GStreamer pipeline.
    source: /dev/video0
    # A file that holds the camera's password. A relative path is a systemd credential.
    password_file: ""
    # Clockwise: 0, 90, 180 or 270.
    rotate: 0
    # Asked of USB and ribbon cameras only.
    width: 640
    height: 480
    fps: 15
    # A camera that sends nothing for this long is offline, and is opened again.
    timeout: 5s
    # Only faces whose middle is in this part of the picture count. Leave the street out.
    zone: {left: 0, top: 0, right: 1, bottom: 1}

broker:
  # mqtt://host:1883, or mqtts://host:8883 for TLS. Empty: events are only printed and logged.
  url: ""
  username: ""
  password_file: ""
  # A private authority's certificate. Empty: the system's authorities.
  ca_file: ""
  # This door's client certificate.
  cert_file: ""
  key_file: ""

# A lock that this door opens itself, with no broker. Give gpio or url.
lock:
  # The relay's line, such as GPIO17. With active_low, a low level switches it on.
  gpio: ""
  active_low: false
  # A network relay. Without off_url it must switch itself off.
  url: ""
  off_url: ""
  method: GET
  password_file: ""
  pulse: 3s
  # Lines with a switch to ground. The contact is closed while the door is shut.
  exit_button: ""
  door_contact: ""
  held_open_after: 30s

# A lamp that is switched on when a known face cannot be checked in the dark. It is set like the lock's relay.
light:
  gpio: ""
  active_low: false
  url: ""
  off_url: ""
  method: GET
  password_file: ""
  pulse: 30s

home_assistant:
  discovery: true
  prefix: homeassistant
  # Send a picture of every visitor.
  picture: false

# At most this share of strangers' visits is taken for somebody enrolled.
false_accept: 0.001
# required or off. With off, a photo of an enrolled person opens the door.
liveness: required
# When a person's PIN is asked for: never, when_unchecked (liveness cannot be checked, as at night), or always.
second_factor: when_unchecked
# Somebody who comes back this soon after being let in gives no new event.
cool_down: 10s
# How long an event may open the door.
expires_after: 5s
# A file with a key that signs each event, for a broker whose other clients must not open the door.
signing_key_file: ""

# This many unknown or spoof visits within this time raise an alert, and make the door stricter while it lasts.
alert:
  visits: 5
  within: 2m
  lasts: 5m

audit:
  # Empty: audit in data_dir.
  dir: ""
  # Past this size the oldest records go.
  max_mb: 32
  # Past this many days records go too. 0: no limit.
  max_days: 0
  # Keep a picture of each visit that is refused.
  snapshots: false
  snapshots_max_mb: 32
  snapshots_max_days: 0

web:
  # The page for enrolment and live view. ":8420" serves the whole network, over TLS. Empty: no page.
  listen: 127.0.0.1:8420
  # Empty: a self-signed certificate.
  cert_file: ""
  key_file: ""

kiosk:
  # A page for a display at the door, on a loopback address such as 127.0.0.1:8422. Empty: none.
  listen: ""
  # Empty: the first.
  camera: ""

metrics:
  # /metrics and /health, with no login. Empty: neither.
  listen: 127.0.0.1:8421

fleet:
  # Run as the fleet's console, with no camera: publish the gallery, and collect the doors' audit logs.
  publisher: false
  # The key that `facegate fleet` makes for doors. With it, people come from the fleet and not from the gallery.
  key_file: ""
  # A door that has had no access list for this long lets nobody in.
  max_list_age: 72h

# Empty: /var/lib/facegate for the service, ~/.local/share/facegate otherwise.
data_dir: ""
# One folder of photos for each person. Empty: gallery in data_dir.
gallery: ""
# What the gallery is compiled into. Empty: model.lsgm in data_dir.
model: ""
# The folder of the detector's, the liveness check's and the verifier's models. Empty: the usual places.
models: ""
