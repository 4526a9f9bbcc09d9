# scripts/deb sets the variables.
name: facegate
arch: ${ARCH}
version: ${VERSION}
release: ${RELEASE}
section: video
priority: optional
maintainer: facegate project
description: |
  Face recognition at a door, over MQTT
  Reads cameras, recognises enrolled people, and publishes one decision per
  visit to an MQTT broker and to Home Assistant.
depends:
  - ${DEPENDS}
  - opencv-data
  - ca-certificates
  - passwd
  # The unit reloads with kill.
  - procps
recommends:
  # For names such as homeassistant.local.
  - libnss-mdns
  - gstreamer1.0-plugins-base
  - gstreamer1.0-plugins-good
suggests:
  - mosquitto
  - rpicam-apps-lite
contents:
  - src: ${STAGE}/usr
    dst: /usr
    type: tree
    expand: true
  - src: daemon/config/facegate.yaml
    dst: /etc/facegate/facegate.yaml
    type: config|noreplace
    file_info:
      mode: 0644
scripts:
  postinstall: systemd/deb/postinst
  preremove: systemd/deb/prerm
  postremove: systemd/deb/postrm
