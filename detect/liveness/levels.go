package liveness

import "math"

// A histogram counts 8-bit values.
type histogram [256]int

// quantile is the value that the given share of the counted ones do not exceed.
func (h *histogram) quantile(share float64) int {
	total := 0
	for _, count := range h {
		total += count
	}
	left := int(share * float64(total))
	for value, count := range h {
		left -= count
		if left < 0 {
			return value
		}
	}
	return 0
}

const (
	blackShare     = 0.01
	highlightShare = 0.98
	// Dimmer crops are brightened until their highlights reach this level.
	targetHighlight = 220
)

// levels map each of the three channels so that colour cast, haze and exposure are removed.
// Without them the networks take a print in warm light for skin.
type levels struct{ black, gain [3]float64 }

// measureLevels takes the light's colour from a square BGR crop. Two estimates are averaged, neither of which a
// large coloured wall misleads: the mean of edges is grey (van de Weijer, Gevers and Gijsenij 2007), and so is
// the 6-norm of the pixels (Finlayson and Trezzi 2004).
func measureLevels(bgr []byte, side int) levels {
	var l levels
	var light [3]float64
	for channel := range light {
		var counts histogram
		edges := 1.0
		for i := channel; i < len(bgr); i += 3 {
			counts[bgr[i]]++
			if i/3%side > 0 && i >= 3*side {
				v := float64(bgr[i])
				edges += math.Abs(v-float64(bgr[i-3])) + math.Abs(v-float64(bgr[i-3*side]))
			}
		}
		black := counts.quantile(blackShare)
		sixthPowers := 1.0
		for above, count := range counts[black:] {
			cube := float64(above * above * above)
			sixthPowers += float64(count) * cube * cube
		}
		l.black[channel] = float64(black)
		light[channel] = math.Sqrt(edges * math.Pow(sixthPowers, 1.0/6))
	}
	for channel := range light {
		l.gain[channel] = (light[0] + light[1] + light[2]) / 3 / light[channel]
	}

	var brightness histogram
	for i := 0; i < len(bgr); i += 3 {
		brightness[(int(l.of(0, bgr[i]))+int(l.of(1, bgr[i+1]))+int(l.of(2, bgr[i+2])))/3]++
	}
	exposure := max(1, targetHighlight/float64(1+brightness.quantile(highlightShare)))
	for channel := range l.gain {
		l.gain[channel] *= exposure
	}
	return l
}

func (l *levels) of(channel int, value byte) byte {
	return byte(min(max(int((float64(value)-l.black[channel])*l.gain[channel]+0.5), 0), 255))
}

func (l *levels) apply(bgr []byte) {
	for i := range bgr {
		bgr[i] = l.of(i%3, bgr[i])
	}
}
