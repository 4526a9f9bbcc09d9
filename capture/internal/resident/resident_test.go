package resident

import (
	"hash/crc32"
	"os"
	"regexp"
	"strconv"
	"testing"
)

func mappedKB(t *testing.T) int {
	status, err := os.ReadFile("/proc/self/smaps_rollup")
	if err != nil {
		t.Fatal(err)
	}
	field := func(name string) int {
		size, _ := strconv.Atoi(string(regexp.MustCompile(name + `:\s+(\d+)`).FindSubmatch(status)[1]))
		return size
	}
	return field("Rss") - field("Anonymous")
}

// constant lies in the program's read-only data.
const constant = "The quick brown fox jumps over the lazy dog"

func TestTrimUnmapsPagesAndLosesNothing(t *testing.T) {
	before := mappedKB(t)
	Trim()
	if after := mappedKB(t); after >= before {
		t.Errorf("%d kB of files mapped before, %d kB after", before, after)
	}
	if sum := crc32.ChecksumIEEE([]byte(constant)); sum != 0x414fa339 {
		t.Errorf("read-only data changed: %x", sum)
	}
}
