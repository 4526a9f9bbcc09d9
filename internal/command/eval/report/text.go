package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"facegate/internal/terminal"
)

// mostRows keeps the lists of people and photos to a screenful. The JSON has them all.
const mostRows = 15

// A table's first row is its header.
type table struct {
	title string
	rows  [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func rate(percent float64) string { return fmt.Sprintf("%5.1f", percent) }

// WriteText writes tables for a person to read. People and photos are listed for the first method.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d people, %d photos; split %s, seed %d",
		terminal.Escape(r.Data), r.People, r.Photos, r.Split, r.Seed)
	if r.Distortion != "" {
		fmt.Fprintf(&text, "; probes distorted by %s", r.Distortion)
	}
	text.WriteString("\nRates are in %. rank1: the nearest person is right. " +
		"accepted: named rightly at the default threshold.\n")
	if len(r.Outliers) > 0 {
		text.WriteString("dir1: named rightly at the threshold that admits 1% of the strangers. " +
			"misnamed and admitted are counts.\n")
	}
	for _, t := range r.tables() {
		if len(t.rows) < 2 {
			continue
		}
		fmt.Fprintf(&text, "\n%s\n", t.title)
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range t.rows[:min(len(t.rows), mostRows+1)] {
			for i, cell := range row {
				row[i] = terminal.Escape(cell)
			}
			fmt.Fprintln(columns, "  "+strings.TrimRight(strings.Join(row, "\t"), "\t"))
		}
		if err := columns.Flush(); err != nil {
			return err
		}
		if more := len(t.rows) - 1 - mostRows; more > 0 {
			fmt.Fprintf(&text, "  and %d more, which the JSON lists\n", more)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Report) tables() []table {
	var accuracy, outliers []Figures
	for _, a := range r.Accuracy {
		accuracy = append(accuracy, a.Figures)
	}
	for _, roc := range r.Outliers {
		outliers = append(outliers, roc.Figures)
	}
	tables := []table{figuresTable("Accuracy", "method", accuracy)}
	if len(accuracy) == 0 || accuracy[0].Strangers == 0 {
		tables = append(tables, figuresTable("Outliers", "method", outliers))
	}
	tables = append(tables, figuresTable("Stages of lsgm, each deciding alone", "stage", r.Ablation))
	for _, s := range r.Sweeps {
		tables = append(tables, s.table())
	}
	for _, g := range r.Scale {
		tables = append(tables, g.table())
	}
	if len(r.Accuracy) > 0 {
		first := r.Accuracy[0]
		tables = append(tables, first.peopleTable(),
			photosTable("Weak photos for "+first.Name+", worst first", first.Weak))
	}
	return append(tables, photosTable("Photos that cannot be enrolled", r.Skipped))
}

// figuresTable has the columns that any of its rows fills.
func figuresTable(title, kind string, list []Figures) table {
	strangers := slices.ContainsFunc(list, func(f Figures) bool { return f.Strangers > 0 })
	decisions := slices.ContainsFunc(list, func(f Figures) bool { return f.Decisions != nil })
	t := table{title: title}
	add := func(always, withStrangers, withDecisions []string, withBoth string) {
		if strangers {
			always = append(always, withStrangers...)
		}
		if decisions {
			always = append(always, withDecisions...)
		}
		if strangers && decisions {
			always = append(always, withBoth)
		}
		t.add(always...)
	}
	add([]string{kind, "probes", "rank1"}, []string{"strangers", " dir1"}, []string{"accepted", "misnamed"}, "admitted")
	for _, f := range list {
		dir1, decided, admitted := "", []string{"", ""}, ""
		if f.DIR1 != nil {
			dir1 = rate(*f.DIR1)
		}
		if f.Decisions != nil {
			decided = []string{fmt.Sprintf("%8.1f", f.Accepted), fmt.Sprintf("%8d", f.Misnamed)}
			admitted = fmt.Sprintf("%8d", f.Admitted)
		}
		add([]string{
			f.Name, fmt.Sprintf("%6d", f.Probes), rate(f.Rank1),
		}, []string{fmt.Sprintf("%9d", f.Strangers), dir1}, decided, admitted)
	}
	return t
}

// weakestFirst orders the people by rank1, and then by how often they are accepted.
func (a Accuracy) weakestFirst() []Person {
	people := slices.Clone(a.People)
	slices.SortStableFunc(people, func(p, q Person) int {
		if p.Decisions == nil {
			return cmp.Compare(p.Rank1, q.Rank1)
		}
		return cmp.Or(cmp.Compare(p.Rank1, q.Rank1), cmp.Compare(p.Accepted, q.Accepted))
	})
	return people
}

func (a Accuracy) peopleTable() table {
	people := a.weakestFirst()
	list := make([]Figures, len(people))
	for i, p := range people {
		list[i] = p.Figures
	}
	t := figuresTable("People for "+a.Name+", weakest first", "person", list)
	t.rows[0] = append(t.rows[0], "taken for")
	for i, p := range people {
		const mostNames = 3
		var names []string
		for _, c := range p.TakenFor {
			names = append(names, fmt.Sprintf("%s (%d)", c.Name, c.Times))
		}
		if len(names) > mostNames {
			names = append(names[:mostNames], "…")
		}
		t.rows[i+1] = append(t.rows[i+1], strings.Join(names, ", "))
	}
	return t
}

func photosTable(title string, photos []Photo) table {
	t := table{title: title, rows: [][]string{{"photo", "why"}}}
	for _, p := range photos {
		why := strings.ReplaceAll(p.Reason, "_", " ")
		if p.TakenFor != "" {
			why = "taken for " + p.TakenFor
		}
		if p.Score != nil {
			why += fmt.Sprintf(", score %.2f", *p.Score)
		}
		t.add(p.File, why)
	}
	return t
}

func (s Sweep) table() table {
	t := table{title: fmt.Sprintf("%s: rank1 of %d probes", s.Label, s.Probes), rows: [][]string{{""}}}
	for _, point := range s.Curves[0].Points {
		t.rows[0] = append(t.rows[0], fmt.Sprintf("%5g", point.X))
	}
	for _, curve := range s.Curves {
		row := []string{curve.Method}
		for _, point := range curve.Points {
			row = append(row, rate(point.Y))
		}
		t.add(row...)
	}
	return t
}

func (g *Grid) table() table {
	title := fmt.Sprintf("Stretched width (across) and height (down): %s's rank1 of %d probes", g.Method, g.Probes)
	t := table{title: title, rows: [][]string{{""}}}
	for _, width := range g.Widths {
		t.rows[0] = append(t.rows[0], fmt.Sprintf("%5g", width))
	}
	for i, height := range g.Heights {
		row := []string{fmt.Sprint(height)}
		for _, value := range g.Rank1[i] {
			row = append(row, rate(value))
		}
		t.add(row...)
	}
	return t
}
