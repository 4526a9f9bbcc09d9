//go:build matprofile

package test

import "gocv.io/x/gocv"

func init() { openMats = gocv.MatProfile.Count }
