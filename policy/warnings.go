package policy

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Warning is a grant that is valid, but probably more than was meant.
type Warning struct {
	Kind    string `json:"kind"` // root, home, git, secret, overlap, dead-rule, denied-link or unchecked
	Line    int    `json:"line"` // 0 if the policy is not from a file
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

const (
	maxScanned     = 200_000 // entries, in all the mounts together
	maxOfOneKind   = 10      // warnings for one mount
	guestPathsHint = "deny rules are written in the guest's paths; check the spelling against the mounts"
)

var (
	secretName = regexp.MustCompile(`(?i)^(\.env(\..+)?|.+\.env|\.?netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|` +
		`id_(rsa|dsa|ecdsa|ed25519)|credentials(\.json)?|secrets?\.(json|ya?ml|toml|env)|service[-_]account.*\.json|kubeconfig|` +
		`.+\.(pem|key|p12|pfx|jks|kdbx|tfstate))$`)
	secretFolders = []string{".ssh", ".aws", ".gnupg", ".kube", ".azure"}
	exampleName   = regexp.MustCompile(`(?i)\.(example|sample|template|dist)$`)
)

// Warnings looks for risky grants. With lookInside it also reads the names in the mounted folders.
func (p *Policy) Warnings(lookInside bool) []Warning {
	s := survey{Policy: p.orEmpty(), left: maxScanned, warnings: []Warning{}}
	home, _ := os.UserHomeDir()
	for i := range s.spec.Mounts {
		m := &s.spec.Mounts[i]
		s.mount, s.counts = m, map[string]int{}
		host := filepath.ToSlash(m.resolved)
		_, holdsHome := beneath(filepath.ToSlash(resolveExisting(home)), host)
		s.checkOverlap()
		switch {
		case host == "/":
			s.warn("root", "mount only the folders that are needed", "%s is the host's whole file system", m.Guest)
		case home != "" && holdsHome || slices.Contains([]string{"/home", "/Users"}, path.Dir(host)) || slices.Contains([]string{"/home", "/Users", "/root"}, host):
			s.warn("home", "mount only the folders that are needed", "%s holds a home folder, with its keys and settings", m.Guest)
		case slices.ContainsFunc(m.host, func(n name) bool { return n.folded == ".git" }):
			s.checkGit(m.Guest)
		case lookInside && !m.missing:
			s.scan()
		}
	}
	for _, rule := range s.deny {
		dead := Warning{"dead-rule", rule.where.line, fmt.Sprintf("the deny rule %q can match nothing", rule.text), guestPathsHint}
		if !s.reaches(rule) && !slices.Contains(s.warnings, dead) {
			s.warnings = append(s.warnings, dead)
		}
	}
	return s.warnings
}

func (p *Policy) reaches(rule denyRule) bool {
	return slices.ContainsFunc(p.spec.Mounts, func(m Mount) bool {
		guest := names(m.Guest)
		return rule.matches(guest) || !m.isFile && rule.positions(guest) != 0
	})
}

type survey struct {
	*Policy
	mount    *Mount
	counts   map[string]int
	left     int
	warnings []Warning
}

func (s *survey) warn(kind, hint, format string, args ...any) {
	if s.counts[kind]++; s.counts[kind] <= maxOfOneKind {
		s.warnings = append(s.warnings, Warning{kind, s.mount.where.line, fmt.Sprintf(format, args...), hint})
	}
}

func (s *survey) checkOverlap() {
	for _, other := range s.spec.Mounts {
		if m := s.mount; m.Access == Write && other.Access != Write && other.resolved == m.resolved {
			s.warn("overlap", "remove one of the two", "%s writes directly to what %s has with %s access", m.Guest, other.Guest, other.Access)
		}
	}
}

// checkGit warns because git runs what its configuration and hooks name, outside any sandbox.
func (s *survey) checkGit(guest string) {
	if s.mount.Access == Write && slices.ContainsFunc([]string{"/config", "/hooks/pre-commit"}, func(file string) bool {
		return s.Decide(Write, path.Join(guest, file)).Allowed
	}) {
		s.warn("git", `deny "**/.git", or use access: review`, "%q is a writable .git folder, whose hooks and settings run on the host", guest)
	}
}

func (s *survey) scan() {
	m := s.mount
	_ = filepath.WalkDir(m.resolved, func(host string, entry fs.DirEntry, err error) error {
		if s.left--; s.left < 0 {
			s.warn("unchecked", "mount less", "%s is too large to look through for secrets", m.Guest)
			return fs.SkipAll
		}
		guest := path.Join(m.Guest, filepath.ToSlash(strings.TrimPrefix(host, m.resolved)))
		if err != nil {
			s.warn("unchecked", "with deny rules, files that have hard links are refused until it can be", "%q cannot be read", guest)
		}
		if holder, _ := s.mountOf(guest); err == nil && holder == m && s.visit(host, guest, entry) || entry == nil || !entry.IsDir() {
			return nil
		}
		return fs.SkipDir
	})
}

// visit reports whether a folder is worth entering.
func (s *survey) visit(host, guest string, entry fs.DirEntry) bool {
	asked, base := guest, filepath.Base(host)
	if entry.IsDir() {
		asked = strings.TrimSuffix(guest, "/") + "/"
	}
	switch d := s.Decide(Read, asked); {
	case d.Cause == Denied && entry.Type() == fs.ModeSymlink:
		if target, reachable := s.GuestPath(host); reachable {
			s.warn("denied-link", "deny that too", "%q is denied, but is a link to %q, which is not", guest, target)
		}
	case !d.Allowed:
	case entry.IsDir() && path.Ext(base) != "" && slices.Contains(s.mount.Include, strings.TrimPrefix(guest, s.mount.Guest+"/")):
		s.warn("dead-rule", "end it with a slash", "%q is a folder, and is included as a file", guest)
	case base == ".git":
		s.checkGit(guest)
	case entry.IsDir() && slices.Contains(secretFolders, base) && s.mount.include == nil,
		!entry.IsDir() && secretName.MatchString(base) && !exampleName.MatchString(base):
		s.warn("secret", fmt.Sprintf("deny %q, or narrow the mount with include", "**/"+escape(base)), "%q looks like a secret, and can be read", guest)
	default:
		return true
	}
	return false
}
