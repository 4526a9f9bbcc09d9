package report

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"facegate/internal/explain/ink"
)

// plot has a bar for each person, the weakest on top.
func (a Accuracy) plot() (*vgimg.Canvas, error) {
	const mostPeople, rowHeight, nameWidth = 60, 13, 140
	people, title := a.weakestFirst(), "Recognition of each person by "+a.Name
	if len(people) > mostPeople {
		title = fmt.Sprintf("The %d weakest of %d people for %s", mostPeople, len(people), a.Name)
		people = people[:mostPeople]
	}
	p := newPlot(title, "Probes (%)", "")
	var names []string
	var nearest, accepted plotter.Values
	for _, person := range slices.Backward(people) {
		names = append(names, ink.Fit(p.Y.Tick.Label, person.Name, nameWidth))
		nearest = append(nearest, person.Rank1)
		if person.Decisions != nil {
			accepted = append(accepted, person.Accepted)
		}
	}
	legend := newLegend()
	for _, series := range []struct {
		name   string
		values plotter.Values
		colour color.Color
	}{{"nearest", nearest, ink.Palette[5]}, {"accepted", accepted, ink.Palette[0]}} {
		if len(series.values) == 0 {
			continue
		}
		bars, err := plotter.NewBarChart(series.values, rowHeight-3)
		if err != nil {
			return nil, err
		}
		bars.Horizontal = true
		bars.Color = series.colour
		bars.LineStyle.Width = 0
		p.Add(bars)
		legend.Add(series.name, bars)
	}
	p.NominalY(names...)
	p.Y.Min, p.Y.Max = -0.5, float64(len(people))-0.5
	p.Y.Padding = 0
	inPercent(&p.X, 0)
	return render(p, 100+rowHeight*vg.Length(len(people)), legend), nil
}

// cells shows a Grid to plotter.HeatMap, with the first row on top as in the table.
type cells struct{ *Grid }

func (c cells) Dims() (columns, rows int) { return len(c.Widths), len(c.Heights) }
func (c cells) X(column int) float64      { return float64(column) }
func (c cells) Y(row int) float64         { return float64(row) }
func (c cells) Z(column, row int) float64 { return c.Rank1[len(c.Heights)-1-row][column] }

// blues run from white to the first colour of the palette.
type blues struct{}

func (blues) Colors() []color.Color {
	shades := make([]color.Color, 101)
	for i := range shades {
		shade := ink.Palette[0]
		shade.A = uint8(255 * i * i / (100 * 100)) // the rates that matter are the high ones
		shades[i] = shade
	}
	return shades
}

func (g *Grid) plot() (*vgimg.Canvas, error) {
	p := newPlot(fmt.Sprintf("Recognition of stretched faces by %s (%%), %d probes", g.Method, g.Probes),
		"Width", "Height")
	heat := plotter.NewHeatMap(cells{g}, blues{})
	heat.Min, heat.Max = 0, 100
	var figures plotter.XYLabels
	var styles []text.Style
	var across, down plot.ConstantTicks
	for row := range g.Heights {
		down = append(down, plot.Tick{Value: float64(row), Label: fmt.Sprint(g.Heights[len(g.Heights)-1-row])})
	}
	for column, width := range g.Widths {
		across = append(across, plot.Tick{Value: float64(column), Label: fmt.Sprint(width)})
		for row := range g.Heights {
			value, style := cells{g}.Z(column, row), ink.Text(12)
			style.XAlign, style.YAlign = text.XCenter, text.YCenter
			if value > 85 {
				style.Color = color.White
			}
			figures.XYs = append(figures.XYs, plotter.XY{X: float64(column), Y: float64(row)})
			figures.Labels = append(figures.Labels, fmt.Sprintf("%.1f", value))
			styles = append(styles, style)
		}
	}
	labels, err := plotter.NewLabels(figures)
	if err != nil {
		return nil, err
	}
	labels.TextStyle = styles
	p.Add(heat, labels)
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
	return render(p, plotHeight, nil), nil
}
