package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
)

// formatVersion is the newest version of the policy file that this code reads.
const formatVersion = "1"

// The keys of each part of a policy file.
var (
	topKeys        = []string{"version", "filesystem", "network", "env", "tools", "limits", "tests"}
	filesystemKeys = []string{"mounts", "deny"}
	mountKeys      = []string{"host", "guest", "access", "include", "links"}
	testKeys       = []string{"allow", "deny"}
)

// Load reads a policy file, in YAML or JSON, and runs its tests. Host paths are relative to the file.
// Anything that is not understood is a *FileError.
func Load(path string) (*Policy, error) { return (&Policy{}).load(path, "") }

// LoadWithoutHost is Load for a machine that need not have the mounted folders, as in CI. Where one is
// missing, the policy can be checked and compared, but a guest cannot be run under it.
func LoadWithoutHost(path string) (*Policy, error) { return (&Policy{noHost: true}).load(path, "") }

// load takes relative host paths from base, or if that is "" from the file's own folder.
func (p *Policy) load(path, base string) (*Policy, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return p.read(root, path, base)
}

func (p *Policy) read(root *yamlfile.Node, path, base string) (_ *Policy, err error) {
	if p.file, err = absolute(path); err != nil {
		return nil, err
	}
	p.self = names(filepath.ToSlash(resolveExisting(p.file)))
	if base == "" {
		base, _ = filepath.Split(p.file)
	}
	if err := checkVersion(root); err != nil {
		return nil, err
	}
	top, err := root.Fields(topKeys...)
	if err != nil {
		return nil, err
	}
	if top["version"] == nil {
		return nil, root.Errorf("start the file with `version: "+formatVersion+"`", "the version is missing")
	}
	if err := cmp.Or(
		p.readFilesystem(top["filesystem"], base), readNetwork(top["network"]), p.readEnv(top["env"]),
		readTexts(top["tools"], func(name string, _ *yamlfile.Node) error { return p.addTool(name) }), p.readLimits(top["limits"]),
	); err != nil {
		return nil, err
	}
	p.spec.Limits = p.spec.Limits.withDefaults()
	if err := p.readTests(top["tests"]); err != nil {
		return nil, err
	}
	return p, nil
}

// checkVersion runs before keys are checked, so that a newer file is called newer and not misspelt.
func checkVersion(root *yamlfile.Node) error {
	pairs, err := root.Pairs()
	for _, pair := range pairs {
		if pair.Key == "version" {
			return readText(pair.Value, func(text string) error {
				if strings.TrimSuffix(text, ".0") != formatVersion {
					return fault{message: fmt.Sprintf("unknown version %.20q", text), hint: "this belljar reads version " + formatVersion + "; a newer policy needs a newer belljar"}
				}
				return nil
			})
		}
	}
	return err
}

// readText hands a scalar to use, and gives a fault the scalar's position. An absent one is skipped.
func readText(node *yamlfile.Node, use func(string) error) error {
	if node == nil {
		return nil
	}
	text, err := node.Text()
	if err != nil {
		return err
	}
	return locate(use(text), node, nil)
}

func locate(err error, node *yamlfile.Node, fields map[string]*yamlfile.Node) error {
	f, ok := errors.AsType[fault](err)
	if !ok {
		return err
	}
	if field := fields[f.key]; field != nil {
		node = field
	}
	return node.Errorf(f.hint, "%s", f.message)
}

// readTexts is readText for each item of a list.
func readTexts(node *yamlfile.Node, use func(string, *yamlfile.Node) error) error {
	items, err := node.List()
	for _, item := range items {
		if err := readText(item, func(text string) error { return use(text, item) }); err != nil {
			return err
		}
	}
	return err
}

func (p *Policy) placeOf(node *yamlfile.Node) place {
	return place{fmt.Sprintf("%s:%d", filepath.Base(p.file), node.Line), node.Line}
}

func (p *Policy) readFilesystem(node *yamlfile.Node, base string) error {
	fields, err := node.Fields(filesystemKeys...)
	if err != nil || node == nil {
		return err
	}
	mounts, err := fields["mounts"].List()
	for _, mount := range mounts {
		err = cmp.Or(err, p.readMount(mount, base))
	}
	err = cmp.Or(err, readTexts(fields["deny"], func(text string, item *yamlfile.Node) error {
		if err := item.CheckOneItem(); err != nil {
			return err
		}
		return p.addDeny(text, p.placeOf(item))
	}))
	if err != nil {
		return err
	}
	return locate(p.bind(), node, nil)
}

func (p *Policy) readMount(node *yamlfile.Node, base string) error {
	fields, err := node.Fields(mountKeys...)
	if err != nil {
		return err
	}
	if fields["host"] == nil || fields["guest"] == nil {
		return node.Errorf("write it as {host: ./data, guest: /data, access: read}", "a mount needs both host and guest")
	}
	m := Mount{Host: "~", where: p.placeOf(node)}
	if !fields["host"].IsTilde() {
		if m.Host, err = fields["host"].Text(); err != nil {
			return err
		}
	}
	if m.Guest, err = fields["guest"].Text(); err != nil {
		return err
	}
	if m.Links, err = fields["links"].Bool(); err != nil {
		return err
	}
	if fields["include"] != nil {
		m.Include = []string{}
	}
	if err := cmp.Or(
		readText(fields["access"], func(text string) error { return m.Access.UnmarshalText([]byte(text)) }),
		readTexts(fields["include"], func(text string, _ *yamlfile.Node) error { m.Include = append(m.Include, text); return nil }),
	); err != nil {
		return err
	}
	return locate(p.addMount(m, base), node, fields)
}

// readTests runs them all, so that one report has every failure.
func (p *Policy) readTests(node *yamlfile.Node) error {
	items, err := node.List()
	failures := []error{err}
	for _, item := range items {
		fields, err := item.Fields(testKeys...)
		if err == nil && len(fields) != 1 {
			err = item.Errorf("write `- allow: read /data/a.csv` or `- deny: write /data/a.csv`", "a test has one key")
		}
		if err == nil {
			err = readText(cmp.Or(fields["allow"], fields["deny"]), func(text string) error {
				test := Test{Allow: fields["allow"] != nil}
				word, path, _ := strings.Cut(strings.TrimSpace(text), " ")
				if test.Path = strings.TrimSpace(path); test.Access.UnmarshalText([]byte(word)) != nil {
					return fault{message: fmt.Sprintf("cannot test %.100q", text), hint: "start with read or write, as in: read /data/a.csv"}
				}
				return p.addTest(test)
			})
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func readNetwork(node *yamlfile.Node) error {
	return readText(node, func(text string) error {
		if !strings.EqualFold(text, "deny") {
			return fault{message: fmt.Sprintf("network cannot be %.40q", text), hint: "a guest never has a network: write `network: deny` or leave it out"}
		}
		return nil
	})
}

func (p *Policy) readEnv(node *yamlfile.Node) error {
	pairs, err := node.Pairs()
	for _, pair := range pairs {
		if err := readText(pair.Value, func(text string) error { return p.addVariable(pair.Key, text) }); err != nil {
			return err
		}
	}
	return err
}

func (p *Policy) readLimits(node *yamlfile.Node) error {
	fields, err := node.Fields(limitKeys()...)
	for _, key := range limitKeys() {
		if err := readText(fields[key], func(text string) error { return p.spec.Limits.Set(key, text) }); err != nil {
			return err
		}
	}
	return err
}
