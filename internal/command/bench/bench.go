// Package bench times each stage of facegate on the device that it runs on.
//
// scripts/bench/run compares whole commands with their peers.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"

	"facegate/recognize/kernel"

	"golang.org/x/sys/unix"
)

// Options say what to time.
type Options struct {
	Models  string        // the folder of models; empty for the default folders
	Gallery string        // a folder per person to enrol; empty for drawn faces
	Probes  string        // pictures to recognise; empty for drawn faces
	People  []int         // the sizes of gallery to time; synthetic people make up the number
	Each    time.Duration // the CPU time to spend on each stage
}

// A Timing is the cost of one stage.
type Timing struct {
	Stage        string  `json:"stage"`
	People       int     `json:"people,omitempty"`
	Milliseconds float64 `json:"cpu_ms"`
	ModelBytes   int     `json:"model_bytes,omitempty"`
	MemoryBytes  int     `json:"memory_bytes,omitempty"`
	Skipped      string  `json:"skipped,omitempty"` // why it was not timed
}

// A stopwatch collects timings. After its first error it times nothing more.
type stopwatch struct {
	ctx     context.Context
	each    time.Duration
	timings []Timing
	err     error
}

// time repeats work, after one run to warm up, in whole rounds of the given length.
func (s *stopwatch) time(timing Timing, round int, work func(i int) error) {
	runs := 0
	run := func() {
		if s.err == nil {
			s.err = cmp.Or(s.ctx.Err(), work(runs))
		}
	}
	run()
	runtime.GC() // so that an earlier stage's garbage is not charged to this one
	start := cpuTime()
	for s.err == nil && (runs == 0 || cpuTime()-start < s.each) {
		for range round {
			run()
			runs++
		}
	}
	timing.Milliseconds = (cpuTime() - start).Seconds() * 1000 / float64(max(runs, 1))
	s.timings = append(s.timings, timing)
}

// skip notes a stage whose network is not installed.
func (s *stopwatch) skip(timing Timing) {
	timing.Skipped = "`facegate models fetch` installs what it needs"
	s.timings = append(s.timings, timing)
}

// cpuTime is that of the whole process, garbage collection included.
func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // fails only for a clock that Linux lacks
	return time.Duration(now.Nano())
}

// WriteTable prints timings for people to read.
func WriteTable(w io.Writer, timings []Timing) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Stage, on "+kernel.Name()+"\t  CPU ms")
	for _, t := range timings {
		switch {
		case t.Skipped != "":
			fmt.Fprintf(table, "%s\t%8s  %s\n", t.Stage, "-", t.Skipped)
		case t.People > 0:
			fmt.Fprintf(table, "%s among %d people x %d photos\t%8.3f  model %.1f MB, in memory %.1f MB\n",
				t.Stage, t.People, photosEach, t.Milliseconds, float64(t.ModelBytes)/1e6, float64(t.MemoryBytes)/1e6)
		default:
			fmt.Fprintf(table, "%s\t%8.3f\n", t.Stage, t.Milliseconds)
		}
	}
	return table.Flush()
}
