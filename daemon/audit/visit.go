package audit

import (
	"bytes"
	"slices"
)

const (
	eventKey  = `"event":{`
	unlockKey = `"unlock":{`
)

// A visitEnd is what the log says last about a visit.
type visitEnd struct {
	lastEvent uint64
	unlock    []byte // JSON, if the door tried its own lock
}

// joinVisits applies the parts of the filter that depend on a visit's other records, which it finds
// in contents. It adds Record.Lock to the lines that it keeps.
func joinVisits(filter Filter, lines [][]byte, contents ...[]byte) [][]byte {
	ends := make(map[string]*visitEnd, len(lines))
	for _, line := range lines {
		ends[string(visitOf(line))] = &visitEnd{}
	}
	for _, content := range contents {
		for line := range bytes.Lines(content) {
			visit := visitOf(line)
			switch end := ends[string(visit)]; {
			case end == nil || len(visit) == 0:
			case bytes.Contains(line, []byte(eventKey)):
				end.lastEvent, _ = seqOf(line)
			case bytes.Contains(line, []byte(unlockKey)):
				end.unlock, _ = payloadOf(line)
			}
		}
	}
	kept := lines[:0]
	for _, line := range lines {
		end := ends[string(visitOf(line))]
		seq, _ := seqOf(line)
		_, delivery := cutDelivery(line)
		doubtful := delivery.Doubtful()
		if end.unlock != nil && bytes.Contains(line, []byte(`"granted":true`)) {
			doubtful = !bytes.Contains(end.unlock, []byte(`"opened":true`))
			line = slices.Concat(line[:len(line)-len("}\n")], []byte(`,"lock":`), end.unlock, []byte("}\n"))
		}
		replaced := filter.LastOfVisit && seq < end.lastEvent
		if !replaced && (filter.Doubtful == nil || *filter.Doubtful == doubtful) {
			kept = append(kept, line)
		}
	}
	return kept
}
