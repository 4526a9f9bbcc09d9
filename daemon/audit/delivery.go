package audit

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Delivery says whether an event reached the broker. It is empty at a door without one, and in
// records from before the field existed. It is a single byte, the last field of its line, so that
// the record can be written before the event is sent and be completed in place afterwards.
type Delivery string

// The results of publishing an event.
const (
	Delivered   Delivery = "y"
	Undelivered Delivery = "n"
	// Unconfirmed: it is still on its way, the daemon died meanwhile, or the broker hid the result.
	Unconfirmed Delivery = "?"
)

const (
	deliveryKey     = `,"delivered":"`
	deliveryFromEnd = 3 // the byte, a quote and a brace
)

// Doubtful reports that the event may not have reached the door's broker.
func (d Delivery) Doubtful() bool { return d != "" && d != Delivered }

// String spells it out.
func (d Delivery) String() string {
	switch d {
	case "":
		return ""
	case Delivered:
		return "delivered"
	case Undelivered:
		return "undelivered"
	}
	return "unconfirmed"
}

// cutDelivery splits a line into what comes before its delivery or closing brace, and the delivery.
func cutDelivery(line []byte) ([]byte, Delivery) {
	value := len(line) - 1 - deliveryFromEnd
	if key := value - len(deliveryKey); key >= 0 && string(line[key:value]) == deliveryKey {
		return line[:key], Delivery(line[value : value+1])
	}
	return line[:max(0, len(line)-len("}\n"))], ""
}

// A delivery is a record's Delivery on its way to the disk.
type delivery struct {
	result Delivery // empty until Settle
	path   string   // empty until the record is written
	offset int64
}

// Settle completes a record that was added as Unconfirmed. It does not wait for the disk.
func (l *Log) Settle(seq uint64, result Delivery) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if d := l.deliveries[seq]; d != nil {
		d.result = result
		l.changed.Send()
	}
}

func (l *Log) writeDeliveries() error {
	l.mutex.Lock()
	deliveries := l.copyDeliveries()
	l.mutex.Unlock()
	for seq, d := range deliveries {
		if d.result == "" || d.path == "" {
			continue
		}
		file, err := os.OpenFile(d.path, os.O_WRONLY, 0)
		if err == nil {
			_, err = file.WriteAt([]byte(d.result), d.offset)
			err = errors.Join(err, file.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		l.written.Send()
		l.mutex.Lock()
		delete(l.deliveries, seq)
		l.mutex.Unlock()
	}
	return nil
}

// copyDeliveries needs the mutex.
func (l *Log) copyDeliveries() map[uint64]delivery {
	copied := make(map[uint64]delivery, len(l.deliveries))
	for seq, d := range l.deliveries {
		copied[seq] = *d
	}
	return copied
}

// settled returns the lines up to the first whose delivery is open, with the results that the disk may lack.
func settled(lines []Line, deliveries map[uint64]delivery) []Line {
	for i, line := range lines {
		if d, found := deliveries[line.Seq]; found && d.result == "" {
			return lines[:i]
		} else if found {
			lines[i].JSON = slices.Clone(line.JSON)
			copy(lines[i].JSON[len(line.JSON)-deliveryFromEnd:], d.result)
		}
	}
	return lines
}
