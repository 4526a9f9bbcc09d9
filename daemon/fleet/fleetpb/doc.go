// Package fleetpb is generated from fleet.proto.
package fleetpb

//go:generate protoc --go_out=. --go_opt=paths=source_relative fleet.proto
