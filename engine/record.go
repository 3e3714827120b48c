package engine

import "github.com/belljar/belljar/policy"

// How many distinct denials and accesses a result holds, and how much of a denied path.
const (
	maxDenials    = 100
	maxAccesses   = 1000
	maxDeniedPath = 512
)

// recorder is the resolver's observer.
type recorder struct {
	result  *Result
	observe func(policy.Use)
	seen    map[any]bool
}

func (r *recorder) Denied(op, path, rule, reason string) {
	if len(path) > maxDeniedPath {
		path = path[:maxDeniedPath] + "..."
	}
	record(r, &r.result.Denials, Denial{op, path, rule, reason}, maxDenials, &r.result.Truncated.Denials)
}

func (r *recorder) Used(use policy.Use) {
	if r.observe != nil {
		r.observe(use)
	}
	if use.Op != "stat" && use.Op != "miss" {
		record(r, &r.result.Accesses, use, maxAccesses, &r.result.Truncated.Accesses)
	}
}

func record[T comparable](r *recorder, list *[]T, item T, most int, dropped *int64) {
	switch {
	case r.seen[item]:
	case len(*list) == most:
		*dropped++
	default:
		if r.seen == nil {
			r.seen = map[any]bool{}
		}
		r.seen[item], *list = true, append(*list, item)
	}
}
