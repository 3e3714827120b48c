package rewrite

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"sync"
)

//go:embed binary.go bounds.go code.go effects.go inject.go opcodes.go recursion.go remainder.go rewrite.go sections.go
var source embed.FS

// Version changes with this package's source, so that no cache outlives a fix to it.
var Version = sync.OnceValue(func() string {
	sum := sha256.New()
	files, _ := source.ReadDir(".")
	for _, file := range files {
		text, _ := source.ReadFile(file.Name())
		sum.Write(text)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
})
