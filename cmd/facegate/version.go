package main

import (
	"fmt"
	"runtime"

	"gocv.io/x/gocv"
)

// version is set by the Makefile.
var version = "development"

func init() { register("version", "Print the release, and what it was built with.", &versionCmd{}) }

type versionCmd struct{}

func (versionCmd) Run() error {
	fmt.Printf("facegate %s (%s, OpenCV %s, %s)\n", version, runtime.GOARCH, gocv.OpenCVVersion(), runtime.Version())
	return nil
}
