package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
)

// formatVersion is the newest version of the policy file that this code reads.
const formatVersion = "1"

// Load reads a policy file, in YAML or JSON. Host paths are relative to the file. Anything that is
// not understood is an error that gives the line and column.
func Load(path string) (*Policy, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return fromYAML(root, path)
}

func fromYAML(root *yamlfile.Node, path string) (*Policy, error) {
	file, err := absolute(path)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(root); err != nil {
		return nil, err
	}
	top, err := root.Fields("version", "filesystem", "network", "env", "limits")
	if err != nil {
		return nil, err
	}
	if top["version"] == nil {
		return nil, root.Errorf("start the file with `version: "+formatVersion+"`", "the version is missing")
	}
	p := &Policy{file: file}
	for _, section := range []struct {
		key  string
		read func(*yamlfile.Node) error
	}{
		{"filesystem", p.readFilesystem},
		{"network", readNetwork},
		{"env", p.readEnv},
		{"limits", p.readLimits},
	} {
		if node := top[section.key]; node != nil {
			if err := section.read(node); err != nil {
				return nil, err
			}
		}
	}
	p.spec.Limits = p.spec.Limits.withDefaults()
	return p, nil
}

// absolute is filepath.Abs without the cleaning, which would cancel .. against a link.
func absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	here, err := filepath.Abs(".")
	return strings.TrimSuffix(here, string(filepath.Separator)) + string(filepath.Separator) + path, err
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
	return place(use(text), node, nil)
}

func place(err error, node *yamlfile.Node, fields map[string]*yamlfile.Node) error {
	f, ok := errors.AsType[fault](err)
	if !ok {
		return err
	}
	if field := fields[f.key]; field != nil {
		node = field
	}
	return node.Errorf(f.hint, "%s", f.message)
}

func (p *Policy) ruleAt(node *yamlfile.Node) string {
	return fmt.Sprintf("%s:%d", filepath.Base(p.file), node.Line)
}

func (p *Policy) readFilesystem(node *yamlfile.Node) error {
	fields, err := node.Fields("mounts")
	if err != nil {
		return err
	}
	mounts, err := fields["mounts"].List()
	if err != nil {
		return err
	}
	for _, mount := range mounts {
		if err := p.readMount(mount); err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) readMount(node *yamlfile.Node) error {
	fields, err := node.Fields("host", "guest", "access", "links")
	if err != nil {
		return err
	}
	if fields["host"] == nil || fields["guest"] == nil {
		return node.Errorf("write it as {host: ./data, guest: /data, access: read}", "a mount needs both host and guest")
	}
	m := Mount{rule: p.ruleAt(node)}
	if fields["host"].IsTilde() {
		m.Host = "~"
	} else if m.Host, err = fields["host"].Text(); err != nil {
		return err
	}
	if m.Guest, err = fields["guest"].Text(); err != nil {
		return err
	}
	if err := readText(fields["access"], func(text string) error { return m.Access.UnmarshalText([]byte(text)) }); err != nil {
		return err
	}
	if m.Links, err = fields["links"].Bool(); err != nil {
		return err
	}
	folder, _ := filepath.Split(p.file)
	return place(p.addMount(m, folder), node, fields)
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
