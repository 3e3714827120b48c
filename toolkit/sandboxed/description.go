package sandboxed

import (
	"fmt"
	"strings"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
)

var accessWords = map[policy.Access]string{
	policy.Read:   "read-only",
	policy.Write:  "read and write",
	policy.Review: "each call's writes are staged for a person to apply",
}

// description tells a model what the policy lets it do, and holds no host path.
func (e Executor) description() string {
	spec := e.Policy.Spec()
	added := ""
	for _, p := range e.Image.Packages {
		added += ", and " + p.Name + " " + p.Version
	}
	lines := []string{
		"Run Python 3.13 in a sandbox. Returns stdout, stderr, the value of the last expression, and the files written in /work.",
		"Each call starts fresh unless you pass session. The working folder /work, and /tmp, are private and in memory.",
		"Packages: only the standard library, with sqlite3, decimal, zoneinfo, zlib, bz2 and lzma" + visible.Clip(added, 3000) + "; no numpy or pandas, and pip cannot install any.",
		"There is no network access and no subprocess. Threads run one at a time; asyncio and top-level await work. The platform is 32-bit: sys.maxsize is 2**31 - 1, though ints are unbounded.",
	}
	var mounts []string
	for _, m := range spec.Mounts {
		only := ""
		if m.Include != nil {
			only = "; only " + strings.Join(m.Include, ", ")
		}
		mounts = append(mounts, fmt.Sprintf("%s (%s%s)", m.Guest, accessWords[m.Access], only))
	}
	list := func(heading string, items []string) {
		if len(items) > 0 {
			lines = append(lines, heading+": "+visible.Clip(strings.Join(items, ", "), 3000)+".")
		}
	}
	if list("Mounted", mounts); mounts == nil {
		lines = append(lines, "No files of the host's are mounted.")
	} else {
		list("Denied", spec.Deny)
	}
	list("After `import belljar`, the code can call those of these tools that you have, as belljar.tools.NAME(**arguments); a failure raises belljar.ToolError", spec.Tools)
	limits := spec.Limits
	return strings.Join(append(lines, fmt.Sprintf("Limits: %g s, %s of memory, %s of files written, %s of output.",
		limits.Timeout.Seconds(), size(limits.Memory), size(limits.Disk), size(limits.Output))), "\n")
}

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	} else if bytes >= 1<<10 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", max(bytes, 0))
}
