// Package modelpb is generated from model.proto.
package modelpb

//go:generate protoc --go_out=paths=source_relative:. model.proto
