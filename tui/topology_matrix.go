package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"unstick/diagnose/topology"
)

const (
	cellWidth = 6
	// leastLabel is the room that NICs' names keep when there are more GPUs than fit.
	leastLabel = 14
)

func (d *wiring) say(label string, style lipgloss.Style, text string) {
	d.lines = append(d.lines, field(label, text, style, d.width, 0)...)
}

// matrix gives NICs the rows, since their names are long and there can be many.
func (d *wiring) matrix() {
	placements := d.Placements()
	if len(placements) == 0 {
		return
	}
	rows := folded(d.NICs, func(nic *topology.Device) string {
		key := fmt.Sprintf("%p", nic.Switch)
		for _, p := range placements {
			key += d.cell(p, nic)
		}
		return key
	})
	labels, longest := make([]string, len(rows)), leastLabel
	for i, row := range rows {
		if labels[i] = row[0].Name; len(row) > 1 {
			labels[i] = fmt.Sprintf("%d× %s…%s", len(row), row[0].Name, row[len(row)-1].Name)
		}
		longest = max(longest, lipgloss.Width(labels[i]))
	}
	columns := min(len(placements), 8, max(1, (d.width-leastLabel-1)/cellWidth))
	room := min(longest, d.width-columns*cellWidth-1)
	first := len(d.lines)
	for block := range slices.Chunk(placements, columns) {
		line := func(label string, cell func(topology.Placement) string) {
			label = pad(label, room) + " "
			for _, p := range block {
				label += " " + pad(cell(p), cellWidth-1)
			}
			d.lines = append(d.lines, label)
		}
		d.lines = append(d.lines, "")
		line(heading.Render("GPU to NIC"), func(p topology.Placement) string { return strong.Render(p.GPU.Name) })
		for i, row := range rows {
			line(labels[i], func(p topology.Placement) string { return d.cell(p, row[0]) })
		}
		if d.NearnessMatters() {
			line("Nearest NIC", d.reach)
		}
	}
	d.legend(strings.Join(d.lines[first:], "\n"))
}

func (d *wiring) cell(p topology.Placement, nic *topology.Device) string {
	path := topology.Between(p.GPU, nic)
	text := path.Distance.String()
	marked := func(m topology.Mark) bool { return slices.Contains(path.Links, m.Device) }
	switch {
	case !slices.Contains(p.NICs, nic) || d.Hidden():
		return quiet.Render(text)
	case slices.ContainsFunc(d.Marks, marked):
		return bad.Bold(true).Render(text + "✗")
	case p.Reach == topology.Near:
		return good.Render(text + "*")
	}
	return text + "*"
}

func (d *wiring) reach(p topology.Placement) string {
	switch p.Reach {
	case topology.Near:
		return good.Render("near")
	case topology.Relayed:
		return "relay"
	}
	return doubtful.Render("far")
}

// legend explains only what the matrix shows.
func (d *wiring) legend(matrix string) {
	var entries [][2]string
	for distance := topology.PIX; distance <= topology.SYS; distance++ {
		entries = append(entries, [2]string{distance.String(), distance.Way()})
	}
	entries = append(entries, [][2]string{
		{"*", "the GPU's nearest"}, {"✗", "its nearest, by a bad path"},
		{"relay", "by NVLink to a GPU with one near"}, {"far", "none shares a switch with it"},
	}...)
	column := 0
	d.lines = append(d.lines, "")
	for _, entry := range entries {
		if !strings.Contains(matrix, entry[0]) {
			continue
		}
		text := pad(entry[0], cellWidth) + quiet.Render(entry[1])
		if last := &d.lines[len(d.lines)-1]; column%2 == 1 && d.width >= 76 {
			*last = pad(*last, 38) + text
		} else {
			d.lines = append(d.lines, text)
		}
		column++
	}
}
