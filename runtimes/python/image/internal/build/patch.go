package build

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// patch replaces the one occurrence of Find in a file, or all matches of the regular expression Every, or
// else the whole file. With Every, File may be a pattern, and Put may refer to groups, as in ${1}.
type patch struct {
	File, Find, Put string
	Every           string `json:",omitempty"`
	From            string `json:",omitempty"` // the template to start from, for a new file
}

func (p patch) apply(old []byte) ([]byte, error) {
	switch {
	case p.Every != "":
		every, err := regexp.Compile("(?m)" + p.Every)
		if err != nil {
			return nil, err
		}
		return every.ReplaceAll(old, []byte(p.Put)), nil
	case p.Find == "":
		return []byte(p.Put), nil
	}
	if n := bytes.Count(old, []byte(p.Find)); n != 1 {
		return nil, fmt.Errorf("the patch for %.60q in %s applies in %d places, not one", p.Find, p.File, n)
	}
	return bytes.Replace(old, []byte(p.Find), []byte(p.Put), 1), nil
}

// applyTo patches the files that read finds under names, and returns those that changed.
func (p patch) applyTo(names []string, read func(name string) ([]byte, error)) (map[string][]byte, error) {
	changed := map[string][]byte{}
	for _, name := range names {
		old, err := read(cmp.Or(p.From, name))
		if err != nil && p.Find+p.Every != "" {
			return nil, err
		}
		text, err := p.apply(old)
		if err != nil {
			return nil, err
		} else if !bytes.Equal(text, old) {
			changed[name] = text
		}
	}
	if len(changed) == 0 {
		return nil, fmt.Errorf("the patch for %.60q changes nothing in %s", p.Find+p.Every, p.File)
	}
	return changed, nil
}

func (p patch) applyIn(dir string) (err error) {
	names := []string{p.File}
	if p.Every != "" && p.From == "" {
		if names, err = matching(dir, names, nil); err != nil {
			return err
		}
	}
	changed, err := p.applyTo(names, func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) })
	if err != nil {
		return err
	}
	return writeTree(dir, changed)
}
