// Package homeassistant holds no code. Its tests run the facegate command against a real Home Assistant
// and Mosquitto; make check-home-assistant installs the first, and runs them with the build tag homeassistant.
package homeassistant
