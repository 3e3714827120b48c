package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
)

const maxMounts = 128

// Access is what a mount allows. Each allows more than those before it.
type Access uint8

// The kinds of access.
const (
	Read   Access = iota
	Review        // the guest may write, but its changes are staged for a person to apply
	Write
)

var accessNames = []string{Read: "read", Review: "review", Write: "write"}

func (a Access) String() string {
	if int(a) >= len(accessNames) {
		return fmt.Sprintf("Access(%d)", a)
	}
	return accessNames[a]
}

// MarshalText gives the name that a policy file uses.
func (a Access) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText accepts the names of String, and ro and rw, in any letter case.
func (a *Access) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "read", "ro", "readonly", "read-only":
		*a = Read
	case "review":
		*a = Review
	case "write", "rw", "readwrite", "read-write":
		*a = Write
	default:
		return fault{message: fmt.Sprintf("unknown access %.40q", text), hint: yamlfile.Suggest(string(text), accessNames)}
	}
	return nil
}

// Mount shows the guest one host folder or file.
type Mount struct {
	Host   string `json:"host"`  // may start with ~
	Guest  string `json:"guest"` // an absolute path
	Access Access `json:"access"`
	// Include, unless nil, narrows a folder to the files that match a pattern, relative to it.
	Include []string `json:"include,omitempty"`
	// Links lets the guest make symbolic and hard links, given Write access.
	Links bool `json:"links,omitempty"`

	absolute, resolved string
	host               []name // of resolved
	isFile, missing    bool
	where              place
	grant              string // the reason in a decision that allows

	include []pattern
	deny    []denyRule
	kept    []keptFolder
}

// keptFolder is where another mount, which may not be written directly, lies within this one on the host.
type keptFolder struct {
	path  []name
	mount int
}

// HostPaths returns where a policy's mount lies: its absolute path, and that path with every link
// followed. The second is fixed when the policy is made, so a link changed later moves nothing.
func (m Mount) HostPaths() (absolute, resolved string) { return m.absolute, m.resolved }

func (p *Policy) addMount(m Mount, base string) error {
	switch {
	case len(p.spec.Mounts) == maxMounts:
		return fault{message: fmt.Sprintf("more than %d mounts", maxMounts), hint: "mount a folder that holds several of them"}
	case !strings.HasPrefix(m.Guest, "/") || strings.Contains(m.Guest, "\x00") || slices.Contains(strings.Split(m.Guest, "/"), ".."):
		return fault{"guest", fmt.Sprintf("guest path %q is not a plain absolute path", m.Guest), "write it as in /data, without .."}
	case int(m.Access) >= len(accessNames):
		return fault{"access", fmt.Sprintf("unknown %v", m.Access), "use one of the package's constants"}
	case m.Links && m.Access != Write:
		return fault{"links", "links cannot be made with " + m.Access.String() + " access", "remove links, or grant write access"}
	}
	m.Guest, m.Include = path.Clean(m.Guest), slices.Clone(m.Include)
	if err := m.locate(base, p.noHost); err != nil {
		return err
	}
	m.host = names(filepath.ToSlash(m.resolved))
	for _, other := range p.spec.Mounts {
		if other.Guest == m.Guest {
			return fault{"guest", m.Guest + " is mounted twice", "give each mount a guest path of its own"}
		}
		if other.resolved == m.resolved && other.Access == Review && m.Access == Review {
			return fault{"host", "the same host path is reviewed at " + other.Guest, "mount it for review once"}
		}
	}
	if err := m.parseInclude(); err != nil {
		return err
	}
	m.where.rule = cmp.Or(m.where.rule, "mount "+m.Guest)
	m.grant = m.Guest + " is mounted with " + m.Access.String() + " access"
	p.spec.Mounts = append(p.spec.Mounts, m)
	return nil
}

func (m *Mount) parseInclude() error {
	switch {
	case m.Include == nil:
		return nil
	case len(m.Include) == 0:
		return fault{"include", "include is empty", "list the files to grant, or remove it to grant them all"}
	case m.isFile:
		return fault{"include", "include narrows a folder, and this is a file", "remove it"}
	}
	for _, text := range m.Include {
		choices, err := expandBraces(text)
		for _, choice := range choices {
			err = cmp.Or(err, m.addInclude(choice))
		}
		if f, ok := errors.AsType[fault](err); ok {
			return fault{"include", f.message, f.hint}
		}
	}
	return nil
}

func (m *Mount) addInclude(text string) error {
	relative := strings.TrimPrefix(text, "./")
	if strings.HasPrefix(text, "/") {
		var inside bool
		if relative, inside = beneath(text, m.Guest); !inside {
			return fault{message: fmt.Sprintf("%.100q is not in %s", text, m.Guest), hint: "write it relative to the mount, as in **/*.csv"}
		}
	}
	parsed, err := parsePattern(relative, false)
	if err != nil {
		return err
	}
	// A folder stands for what is in it. The host is not asked which names are folders: the answer would
	// differ between machines, and a guest could change it.
	if named, count := parsed.fixed(); strings.HasSuffix(text, "/") || count == len(parsed) && path.Ext(named) == "" {
		parsed = parsed.orBeneath()
	}
	if m.include = append(m.include, parsed); len(m.include) > maxPatterns {
		return fault{message: fmt.Sprintf("more than %d include patterns", maxPatterns), hint: "use wildcards"}
	}
	return nil
}

func (m *Mount) locate(base string, mayBeMissing bool) error {
	host := m.Host
	switch {
	case host == "":
		return fault{"host", "the host path is empty", "name a folder or a file; . is the folder itself"}
	case host == "~" || strings.HasPrefix(host, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return fault{"host", "there is no home folder for ~ to stand for", "set HOME, or write the path in full"}
		}
		host = home + host[1:]
	case !filepath.IsAbs(host):
		start, err := absolute(base)
		if err != nil {
			return err
		}
		host = strings.TrimRight(start, string(filepath.Separator)) + string(filepath.Separator) + host
	}
	m.absolute = cmp.Or(strings.TrimRight(host, "/"), "/")

	var info fs.FileInfo
	resolved, err := filepath.EvalSymlinks(m.absolute)
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case err != nil && mayBeMissing:
		m.resolved, m.missing = resolveExisting(filepath.Clean(m.absolute)), true
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fault{"host", fmt.Sprintf("host path %q does not exist", m.Host), "create it or correct the path, which stands for " + filepath.Clean(host)}
	case err != nil:
		return fault{"host", fmt.Sprintf("host path %q: %v", m.Host, err), "name a folder or a file that this user can reach"}
	case !info.IsDir() && !info.Mode().IsRegular():
		return fault{"host", fmt.Sprintf("host path %q is a device, pipe or socket", m.Host), "only folders and regular files can be mounted"}
	case !info.IsDir() && m.Guest == "/":
		return fault{"guest", "a file cannot be mounted at /", "give it a name, as in /" + filepath.Base(resolved)}
	}
	m.resolved, m.isFile = resolved, !info.IsDir()
	return nil
}

// resolveExisting follows the links in as much of a clean path as exists.
func resolveExisting(host string) string {
	if resolved, err := filepath.EvalSymlinks(host); err == nil {
		return resolved
	}
	if parent := filepath.Dir(host); parent != host {
		return filepath.Join(resolveExisting(parent), filepath.Base(host))
	}
	return host
}

// absolute is filepath.Abs without the cleaning, which would cancel .. against a name that may be a link.
func absolute(host string) (string, error) {
	if filepath.IsAbs(host) {
		return host, nil
	}
	here, err := filepath.Abs(".")
	return strings.TrimSuffix(here, string(filepath.Separator)) + string(filepath.Separator) + host, err
}

// beneath returns what is left of a slash-separated path below folder: "" or "/...".
func beneath(full, folder string) (rest string, ok bool) {
	if full == folder {
		return "", true
	}
	rest, ok = strings.CutPrefix(full, strings.TrimSuffix(folder, "/"))
	return rest, ok && strings.HasPrefix(rest, "/")
}

// GuestPath returns a path by which the guest may read a file of the host's, if there is one.
func (p *Policy) GuestPath(host string) (guest string, ok bool) {
	full, err := absolute(host)
	if err == nil {
		full, err = filepath.EvalSymlinks(full)
	}
	if err != nil || host == "" {
		return "", false
	}
	p = p.orEmpty()
	for i := range p.spec.Mounts {
		m := &p.spec.Mounts[i]
		rest, inside := beneath(filepath.ToSlash(full), filepath.ToSlash(m.resolved))
		guest = path.Join(m.Guest, rest)
		if holder, _ := p.mountOf(guest); inside && holder == m && p.Decide(Read, guest).Allowed {
			return guest, true
		}
	}
	return "", false
}
