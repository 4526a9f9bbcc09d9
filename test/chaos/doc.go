// Package chaos holds no code. Its test runs the real command against a real
// Mosquitto while the broker, the camera and the daemon fail in turn.
package chaos
