package rewrite

// A check at every function's entry costs an interpreter a third of its speed, so trusted code has fewer.
// Without passing a loop's check, a guest can only go on for long by recursing, and a recursion that does
// not branch is bounded by the stack. It is enough, then, that the counter is tested between any two calls
// that may recurse, and that every cycle of calls counts a step somewhere. A large tree of calls is treated as a cycle.

// mostCalls is how many calls can lie beneath a function before it counts as recursive.
const mostCalls = 1 << 16

// callGraph has the callees of each function, imports first.
type callGraph [][]uint32

// anyFunction is the callee of an indirect call.
const anyFunction = ^uint32(0)

// recursion is what the graph says of one function.
type recursion struct {
	possible bool // it can reach a cycle, or an indirect call
	counts   bool // every cycle of direct calls has one such function
}

func (g callGraph) recursions() []recursion {
	const unseen, open, closed = 0, 1, 2
	found, state, beneath := make([]recursion, len(g)), make([]byte, len(g)), make([]int, len(g))
	var visit func(f uint32) (possible bool)
	visit = func(f uint32) bool {
		switch {
		case f == anyFunction:
			return true
		case state[f] == open:
			found[f] = recursion{possible: true, counts: true}
		case state[f] == unseen:
			state[f] = open
			for _, callee := range g[f] {
				if visit(callee) {
					found[f].possible = true
				}
				if callee != anyFunction && !found[callee].counts {
					beneath[f] += 1 + beneath[callee]
				}
			}
			if beneath[f] > mostCalls {
				found[f] = recursion{possible: true, counts: true}
			}
			state[f] = closed
		}
		return found[f].possible
	}
	for f := range g {
		visit(uint32(f))
	}
	return found
}

// calling comes before a call. In trusted code, the distance is 1 after one that may recurse.
func (w *rewriter) calling(callee uint32) {
	b := &w.body
	if b.callees = append(b.callees, callee); w.recursions == nil || callee != anyFunction && !w.recursions[callee].possible {
		return
	}
	if callee == anyFunction {
		w.countStep(&b.code)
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
	case w.recursions != nil && w.recursions[len(w.graph)].counts:
		w.countStep(head)
	case !w.Trusted && len(w.body.callees) > 0: // a function without calls is covered by its caller's next check
		w.check(head)
	}
	w.graph = append(w.graph, w.body.callees)
}
