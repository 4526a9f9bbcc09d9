// Package test runs the facegate command as its users do, on real video and against real Mosquitto.
package test
