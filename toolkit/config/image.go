package config

import (
	"encoding/json"
	"strings"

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
	} else if c.clustered() {
		return image.Base
	} else if _, err := image.Describe(image.Science, image.Options{}); err == nil {
		return image.Science
	}
	return image.Base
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
