// Package trusted names the files that are belljar's own wherever they are, and words the refusal.
package trusted

// Names are the file names that no guest may create or change, in any folder.
var Names = []string{"belljar.yaml", "belljar.lock"}

const (
	// State is the usual name of a project's state folder. No guest may see one, in any folder.
	State = ".belljar"
	// Rule stands in a denial for a rule that no policy can lift.
	Rule = "built-in"
	// Reason explains a refusal to change a trusted path.
	Reason = "belljar trusts this path, so no guest can change it"
)
