# See docs/container.md for the folder config, then: docker compose up -d --build
services:
  facegate:
    build: .
    image: localhost/facegate
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits: {core: 0}
    environment:
      # People's hours are in this zone.
      TZ: ${TZ:?set TZ to the door's time zone, such as Europe/Berlin}
    ports: ["8420:8420"]
    volumes:
      - ./config:/etc/facegate:ro
      - data:/var/lib/facegate
    # For a USB camera:
    # devices: [/dev/video0]

volumes:
  data:
