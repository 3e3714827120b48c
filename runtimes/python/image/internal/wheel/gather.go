package wheel

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/image/internal/fetch"
)

const maxWheels = 200

// Gather gets the wheels that specs name, and then those that these require and that have is false of.
// A spec is a file or a requirement, which may end in #sha256=HASH. If any does, all wheels need one.
func Gather(ctx context.Context, specs []string, have func(name string) bool, report func(doing string)) (wheels []*Wheel, _ error) {
	has := func(name string) bool {
		return slices.ContainsFunc(wheels, func(w *Wheel) bool { return w.Name == name })
	}
	pinned := slices.ContainsFunc(specs, func(spec string) bool { return strings.Contains(spec, "#sha256=") })
	add := func(spec, why string) error {
		spec, sum, _ := strings.Cut(spec, "#sha256=")
		report("adding " + spec)
		w, err := get(ctx, spec)
		switch {
		case err != nil:
			return fmt.Errorf("cannot add %s%s: %w", spec, why, err)
		case pinned && sum == "":
			return fmt.Errorf("%s%s has no hash, and others have; add it as %s==%s#sha256=%s", spec, why, w.Name, w.Version, w.SHA256)
		case pinned && !strings.EqualFold(sum, w.SHA256):
			return fmt.Errorf("cannot add %s: its SHA-256 is %s, not the one given", spec, w.SHA256)
		case has(w.Name) || have(w.Name):
			return fmt.Errorf("cannot add %s: the image has %s already", spec, w.Name)
		case len(wheels) == maxWheels:
			return fmt.Errorf("an image can gain at most %d packages at once", maxWheels)
		}
		wheels = append(wheels, w)
		return nil
	}
	for _, spec := range specs {
		if err := add(spec, ""); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(wheels); i++ {
		for _, needed := range wheels[i].Requires {
			if name, versions, _ := split(needed); has(name) || have(name) {
				continue
			} else if err := add(name+versions, ", which "+wheels[i].Name+" requires,"); err != nil {
				return nil, err
			}
		}
	}
	return wheels, nil
}

func get(ctx context.Context, spec string) (*Wheel, error) {
	if strings.HasSuffix(strings.ToLower(spec), ".whl") {
		return readFile(spec)
	}
	name, versions, err := split(spec)
	if err != nil {
		return nil, err
	} else if strings.Contains(spec, "[") {
		return nil, fmt.Errorf("add the packages of an extra by their own names, beside %s", name)
	}
	dir, err := os.MkdirTemp("", "belljar-wheel")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path, err := fetch.PureWheel(ctx, name+versions, dir)
	if err != nil {
		return nil, fmt.Errorf("no pure-Python wheel of it was found. A native one cannot be used: %s (%w)", whyNotNative, err)
	}
	w, err := readFile(path)
	if err == nil && w.Name != name {
		return nil, fmt.Errorf("its wheel holds %s", w.Name)
	}
	return w, err
}

func readFile(path string) (*Wheel, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, err
	} else if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	return Read(data)
}
