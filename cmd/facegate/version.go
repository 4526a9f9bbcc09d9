package main

import (
	"fmt"
	"runtime"

	"gocv.io/x/gocv"
)

// version is set by the Makefile.
var version = "development"

type versionCmd struct{}

func (versionCmd) Run() error {
	_, err := fmt.Printf("facegate %s (%s, OpenCV %s, %s)\n",
		version, runtime.GOARCH, gocv.OpenCVVersion(), runtime.Version())
	return err
}
