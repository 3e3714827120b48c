package sandboxed

import (
	"fmt"
	"strings"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/image"
)

var accessWords = map[policy.Access]string{
	policy.Read:   "read-only",
	policy.Write:  "read and write",
	policy.Review: "each call's writes are staged for a person to apply",
}

// description tells a model what the policy lets it do, and holds no host path.
func (e Executor) description() string {
	spec := e.Policy.Spec()
	lines := []string{
		"Run Python 3.13 in a sandbox. Returns stdout, stderr, the value of the last expression, and the files written in /work.",
		"Each call starts fresh unless you pass session. The working folder /work, and /tmp, are private and in memory.",
		packages(e.Image),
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

func packages(info image.Info) string {
	var added []string
	science := false
	for _, p := range info.Packages {
		added, science = append(added, p.Name+" "+p.Version), science || p.Name == "pandas"
	}
	text := "Packages: only the standard library, with sqlite3, decimal, zoneinfo, zlib, bz2 and lzma"
	if added != nil {
		text += ", and " + visible.Clip(strings.Join(added, ", "), 3000)
	}
	if !science {
		return text + "; no numpy or pandas, and pip cannot install any."
	}
	return text + "; pip cannot install more, such as scipy or seaborn. Importing numpy, pandas and matplotlib.pyplot takes no time. " +
		"plt.show(), and figures left open, come back as PNG images; Chinese, Japanese and Korean text needs no font setting."
}

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	} else if bytes >= 1<<10 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", max(bytes, 0))
}
