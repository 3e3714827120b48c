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

	"github.com/belljar/belljar/internal/fold"
	"github.com/belljar/belljar/internal/yamlfile"
)

const maxMounts = 128

// Access is what a mount allows. The zero value is the least.
type Access uint8

// The kinds of access.
const (
	Read Access = iota
	Write
)

var accessNames = []string{Read: "read", Write: "write"}

func (a Access) String() string {
	if int(a) >= len(accessNames) {
		return fmt.Sprintf("Access(%d)", a)
	}
	return accessNames[a]
}

// UnmarshalText accepts the names of String, and ro and rw, in any letter case.
func (a *Access) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "read", "ro", "readonly", "read-only":
		*a = Read
	case "write", "rw", "readwrite", "read-write":
		*a = Write
	default:
		return fault{message: fmt.Sprintf("unknown access %.40q", text), hint: yamlfile.Suggest(string(text), accessNames)}
	}
	return nil
}

// Mount shows the guest one host folder or file.
type Mount struct {
	Host   string // may start with ~
	Guest  string // an absolute path
	Access Access
	Links  bool // the guest may make symbolic and hard links here

	absolute, resolved string
	folded             string // resolved, with slashes, for comparing mounts
	rule, grant        string // where it was written, and what it allows, for decisions
}

// HostPaths returns where a policy's mount lies: its absolute path, and that path with every link
// followed. The second is fixed when the policy is made, so a link changed later moves nothing.
func (m Mount) HostPaths() (absolute, resolved string) { return m.absolute, m.resolved }

func (p *Policy) addMount(m Mount, base string) error {
	if len(p.spec.Mounts) == maxMounts {
		return fault{message: fmt.Sprintf("more than %d mounts", maxMounts), hint: "mount a folder that holds several of them"}
	}
	if !strings.HasPrefix(m.Guest, "/") || strings.Contains(m.Guest, "\x00") || slices.Contains(strings.Split(m.Guest, "/"), "..") {
		return fault{"guest", fmt.Sprintf("guest path %q is not a plain absolute path", m.Guest), "write it as in /data, without .."}
	}
	m.Guest = path.Clean(m.Guest)
	for _, other := range p.spec.Mounts {
		if other.Guest == m.Guest {
			return fault{"guest", m.Guest + " is mounted twice", "give each mount a guest path of its own"}
		}
	}
	if int(m.Access) >= len(accessNames) {
		return fault{"access", fmt.Sprintf("unknown %v", m.Access), "use one of the package's constants"}
	}
	if m.Links && m.Access != Write {
		return fault{"links", "links cannot be made with " + m.Access.String() + " access", "remove links, or grant write access"}
	}
	if err := m.locate(base); err != nil {
		return err
	}
	if p.file == "" || m.rule == "" {
		m.rule = "mount " + m.Guest
	}
	m.grant = m.Guest + " is mounted with " + m.Access.String() + " access"
	p.spec.Mounts = append(p.spec.Mounts, m)
	return nil
}

func (m *Mount) locate(base string) error {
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
		// Not Join, which would cancel .. against a name that may be a link.
		host = strings.TrimRight(start, string(filepath.Separator)) + string(filepath.Separator) + host
	}
	m.absolute = cmp.Or(strings.TrimRight(host, "/"), "/")

	var info fs.FileInfo
	resolved, err := filepath.EvalSymlinks(m.absolute)
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault{"host", fmt.Sprintf("host path %q does not exist", m.Host), "create it or correct the path, which stands for " + filepath.Clean(host)}
	case err != nil:
		return fault{"host", fmt.Sprintf("host path %q: %v", m.Host, err), "name a folder or a file that this user can reach"}
	case !info.IsDir() && !info.Mode().IsRegular():
		return fault{"host", fmt.Sprintf("host path %q is a device, pipe or socket", m.Host), "only folders and regular files can be mounted"}
	case !info.IsDir() && m.Guest == "/":
		return fault{"guest", "a file cannot be mounted at /", "give it a name, as in /" + filepath.Base(resolved)}
	}
	m.resolved, m.folded = resolved, fold.Name(filepath.ToSlash(resolved))
	return nil
}

// beneath returns what is left of the slash-separated path name below folder: "" or "/...".
func beneath(name, folder string) (rest string, ok bool) {
	if name == folder {
		return "", true
	}
	rest, ok = strings.CutPrefix(name, strings.TrimSuffix(folder, "/"))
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
