package config

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

// chooseImage prefers the science image if none is named. A lock counts as naming the one that it pins, so
// that building an image does not change a reviewed tool. A cluster's choice cannot depend on the machine.
func (c *Config) chooseImage() string {
	if c.image != "" {
		return c.image
	} else if name := c.lockedImage(); name == image.Base || name == image.Science {
		return name
	} else if c.clustered() || !c.hasRoomForScience() {
		return image.Base
	} else if _, err := image.Describe(image.Science, image.Options{}); err == nil {
		return image.Science
	}
	return image.Base
}

// hasRoomForScience is false if a limit is below what that image's interpreter starts with.
func (c *Config) hasRoomForScience() bool {
	fits := func(pol *policy.Policy) bool { return pol.Limits().Memory >= 64<<20 }
	return (c.python == nil || fits(c.python.policy.Policy) && fits(c.python.tightened)) &&
		!slices.ContainsFunc(c.sources, func(s *source) bool { return s.python != "" && !fits(s.policy.Policy) })
}

func (c *Config) lockedImage() string {
	var file struct {
		Tools map[string]struct{ Code string }
	}
	if lock, _ := c.readLock(); lock == nil || json.Unmarshal(lock.Bytes(), &file) != nil {
		return "" // loading the tools reports a lock that cannot be read
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(file.Tools[sandboxed.ExecuteName].Code, "image "), " ")
	return name
}
