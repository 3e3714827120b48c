package rewrite

// A check at every function's entry costs an interpreter a third of its speed, so trusted code has fewer.
// Without passing a loop's check, a guest can only go on for long by recursing, and a recursion that does
// not branch is bounded by the stack. It is enough, then, that a check stands between any two calls that
// may recurse, and that such a function counts a step as it is entered.

// callGraph has the callees of each function, imports first.
type callGraph [][]uint32

// anyFunction is the callee of an indirect call.
const anyFunction = ^uint32(0)

// bounded tells for each function whether there is a bound on how deep its calls go.
func (g callGraph) bounded() []bool {
	callers, unknown := make([][]int, len(g)), make([]int, len(g))
	var ready []int
	for f, callees := range g {
		if unknown[f] = len(callees); len(callees) == 0 {
			ready = append(ready, f)
		}
		for _, callee := range callees {
			if callee != anyFunction {
				callers[callee] = append(callers[callee], f)
			}
		}
	}
	bounded := make([]bool, len(g))
	for i := 0; i < len(ready); i++ {
		bounded[ready[i]] = true
		for _, caller := range callers[ready[i]] {
			if unknown[caller]--; unknown[caller] == 0 {
				ready = append(ready, caller)
			}
		}
	}
	return bounded
}

func (w *rewriter) mayRecurse(function uint32) bool {
	return function == anyFunction || w.bounded == nil || !w.bounded[function]
}

// calling comes before a call. In trusted code, the distance is 1 after one that may recurse.
func (w *rewriter) calling(callee uint32) {
	b := &w.body
	if b.callees = append(b.callees, callee); !w.Trusted || !w.mayRecurse(callee) {
		return
	}
	if b.distance > 0 {
		w.testCounter(&b.code)
		b.edge()
	}
	b.distance = 1
}

// entry goes at the start of the function that has just been copied.
func (w *rewriter) entry(head *buffer) {
	switch {
	case w.Trusted && w.mayRecurse(uint32(len(w.graph))):
		w.countStep(head)
	case !w.Trusted && len(w.body.callees) > 0: // a function without calls is covered by its caller's next check
		w.check(head)
	}
	w.graph = append(w.graph, w.body.callees)
}
