package lesson

import (
	"strconv"

	"unstick/diagnose/cost"
)

// dial is a Control with the value that each choice stands for.
type dial[T any] struct {
	Control
	values []T
}

func newDial[T any](name string, label func(T) string, initial int, values ...T) dial[T] {
	d := dial[T]{Control{Name: name, Default: initial}, values}
	for _, value := range values {
		d.Choices = append(d.Choices, label(value))
	}
	return d
}

func countDial(name string, initial int, values ...int) dial[int] {
	return newDial(name, strconv.Itoa, initial, values...)
}

func nodeDial(initial int, presets ...string) dial[string] {
	return newDial("Kind of node", func(name string) string { return name }, initial, presets...)
}

func networkDial(initial int, rates ...float64) dial[float64] {
	return newDial("Node's network", gigabits, initial, rates...)
}

func halvedNetworks() dial[float64] {
	full := jobOn(usualNode).Network.Rate
	return networkDial(0, full, full/2, full/4, full/8)
}

func rankControl(counts []int, first int) Control {
	return countDial("Ranks", first, counts...).Control
}

var messageSizes = []float64{cost.KiB, 64 * cost.KiB, cost.MiB, 32 * cost.MiB, cost.GiB}

func sizeControl(first int) Control {
	return newDial("Size", cost.FormatSize, first, messageSizes...).Control
}
