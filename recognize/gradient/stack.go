package gradient

import (
	"encoding/binary"
	"unsafe"

	"facegate/recognize/kernel"
)

// A Reach is how far a search window extends each way, in pixels of a Map.
type Reach int

// The reaches that the kernels support. Near costs half as much as Far.
const (
	Near Reach = 2
	Far  Reach = 3
)

func (r Reach) shifts() int { return 2*int(r) + 1 }

func (r Reach) stackRow() int { return Width + 2*int(r) }

// A Stack holds up to kernel.Lanes maps, interleaved and padded for a search window.
type Stack struct {
	reach   Reach
	pixels  []kernel.Stacked
	weights [Blocks][kernel.Lanes]float32
	len     int
}

// An Entry is a map with its weights.
type Entry struct {
	Map     *Map
	Weights Weights
}

// Len is the number of maps in the stack.
func (s *Stack) Len() int { return s.len }

// Fill copies up to kernel.Lanes entries into the stack, in place of what it held.
func (s *Stack) Fill(reach Reach, entries []Entry) {
	if s.reach != reach {
		s.reach = reach
		s.pixels = make([]kernel.Stacked, reach.stackRow()*(Height+2*int(reach)))
		var zero kernel.Stacked
		for lane := range zero {
			zero[lane] = [2]uint8{kernel.Offset, kernel.Offset}
		}
		for i := range s.pixels {
			s.pixels[i] = zero
		}
	}
	s.len = len(entries)
	for lane := range entries {
		for block, weight := range &entries[lane].Weights {
			s.weights[block][lane] = weight
		}
	}
	for y := range Height {
		row := (*[Width][2 * kernel.Lanes]byte)(unsafe.Pointer(&s.pixels[(y+int(reach))*reach.stackRow()+int(reach)]))
		from := func(lane int) *[2 * Width]byte { return entries[min(lane, len(entries)-1)].Map.row(y) }
		for lane := 0; lane < len(entries); lane += quad {
			interleave(row, uint(lane)&(kernel.Lanes-quad), from(lane), from(lane+1), from(lane+2), from(lane+3))
		}
	}
}

// interleave writes a row of four maps to four lanes, transposing four pixels of each at a time.
func interleave(dst *[Width][2 * kernel.Lanes]byte, lane uint, first, second, third, fourth *[2 * Width]byte) {
	const everyByte, evenPixels, lowHalf = 0x0101010101010101, 0x0000ffff0000ffff, 0x00000000ffffffff
	order := binary.LittleEndian
	// Within six bits, adding the offset is flipping the top one.
	offset := func(v uint64) uint64 { return v&((2*kernel.Offset-1)*everyByte) ^ kernel.Offset*everyByte }
	for next := uint(0); next < Width; next += quad {
		x := min(next, Width-quad)
		a, b := order.Uint64(first[2*x:]), order.Uint64(second[2*x:])
		c, d := order.Uint64(third[2*x:]), order.Uint64(fourth[2*x:])
		ab, cd := (a>>16^b)&evenPixels, (c>>16^d)&evenPixels
		a, b, c, d = a^ab<<16, b^ab, c^cd<<16, d^cd
		ac, bd := (a>>32^c)&lowHalf, (b>>32^d)&lowHalf
		order.PutUint64(dst[x][2*lane:], offset(a^ac<<32))
		order.PutUint64(dst[x+1][2*lane:], offset(b^bd<<32))
		order.PutUint64(dst[x+2][2*lane:], offset(c^ac))
		order.PutUint64(dst[x+3][2*lane:], offset(d^bd))
	}
}
