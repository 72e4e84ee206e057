package verdict

import "testing"

func TestWhere(t *testing.T) {
	for want, cause := range map[string]Cause{
		"":                                    {},
		"node-b, rank 3":                      {Hosts: []string{"node-b"}, Ranks: []int{3}},
		"login, node[008-010,017]":            {Hosts: []string{"node017", "node009", "login", "node010", "node008", "node008"}},
		"mlx5_[0,9-11]":                       {Hosts: []string{"mlx5_10", "mlx5_0", "mlx5_9", "mlx5_11"}},
		"rank 5":                              {Ranks: []int{5, 5}},
		"ranks 0-2,7":                         {Ranks: []int{7, 0, 1, 2}},
		"ranks 0,2,4,6,8,10,12,14 and 2 more": {Ranks: []int{0, 2, 4, 6, 8, 10, 12, 14, 16, 18}},
	} {
		if got := cause.Where(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMessageSizeHasNoExponent(t *testing.T) {
	for bytes, want := range map[int64]string{8: "8 B", 999: "999 B", 1_023_600: "0.976 MiB", 8 << 30: "8 GiB", 1 << 62: "4 EiB"} {
		if got := MessageSize(bytes); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
