package policy

import (
	"embed"
	"fmt"

	"github.com/belljar/belljar/internal/yamlfile"
)

//go:embed presets schema.json
var files embed.FS

var presetNames = []string{"compute", "read-data", "review-project"}

// Preset returns a commented policy file to start from, and what it says. The names are compute,
// read-data and review-project.
func Preset(name string) (text []byte, spec Spec, err error) {
	if text, err = files.ReadFile("presets/" + name + ".yaml"); err != nil {
		return nil, Spec{}, fmt.Errorf("there is no preset called %.40q; %s", name, yamlfile.Suggest(name, presetNames))
	}
	root, err := yamlfile.Parse(name, text)
	if err != nil {
		return nil, Spec{}, err
	}
	p, err := (&Policy{noHost: true}).read(root, name, "")
	return text, p.Spec(), err
}

// Schema returns a JSON Schema of the policy file, for editors. Load accepts more spellings than it
// does, and checks more.
func Schema() []byte {
	text, _ := files.ReadFile("schema.json") // embedded above
	return text
}
