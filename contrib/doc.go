// Package contrib holds no code. Its tests try out the files in this folder,
// which users copy into Mosquitto, Home Assistant and their own programs.
package contrib
