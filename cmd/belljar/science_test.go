//go:build science

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func scienceScript(t *testing.T, name string) string {
	return must(filepath.Abs("testdata/science/" + name))(t)
}

// native runs a script on the Python that `make test-science` has set up with the image's versions.
func native(t *testing.T, args ...string) string {
	cmd := exec.Command(cmp.Or(os.Getenv("BELLJAR_NATIVE"), "python3"), args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "MPLBACKEND=agg")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s", exit.Stderr)
	}
	check(t, err)
	return string(out)
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	gots, wants := strings.Split(got, "\n"), strings.Split(want, "\n")
	if len(gots) != len(wants) || len(wants) < 20 {
		t.Fatalf("the sandbox printed\n%s\nand native\n%s", got, want)
	}
	for i := range wants {
		if gots[i] != wants[i] {
			t.Errorf("\nsandbox: %s\nnative:  %s", gots[i], wants[i])
		}
	}
}

func TestScienceAnalysesFilesUnderTheDefaultLimits(t *testing.T) {
	d, data := newDesk(t), t.TempDir()
	native(t, scienceScript(t, "generate.py"), data)
	printed, _ := d.run("run", "--image", "science", "--json", "--mount", data+":/data", "--out", "kept", scienceScript(t, "analysis.py"), "--", "/data")
	var result struct{ Status, Stdout, Stderr string }
	check(t, json.Unmarshal([]byte(printed), &result))
	if result.Status != "ok" || result.Stderr != "" {
		t.Fatal(printed)
	}
	sameLines(t, result.Stdout, native(t, scienceScript(t, "analysis.py"), data))
	plot := must(os.Open(d.dir + "/kept/figure-1.png"))(t)
	defer plot.Close()
	if size := must(png.Decode(plot))(t).Bounds().Size(); size.X < 1000 {
		t.Errorf("the plot is %v", size)
	}
	contains(t, native(t, "-c", "import pandas; print(pandas.read_excel('"+d.dir+"/kept/report.xlsx').to_csv())"), "华北,")
}

func TestScienceAnswersAsNativeDoes(t *testing.T) {
	printed, _ := newDesk(t).run("run", "--image", "science", scienceScript(t, "answers.py"))
	sameLines(t, printed, native(t, scienceScript(t, "answers.py")))
}

func TestScienceIsServedUnlessAnotherIsNamed(t *testing.T) {
	d := newDesk(t)
	serve := func(args ...string) client {
		return connect(t, &mcp.CommandTransport{Command: d.command(append([]string{"mcp"}, args...)...)}, latest, nil)
	}
	c := serve()
	contains(t, must(c.ListTools(t.Context(), nil))(t).Tools[0].Description, "numpy 2.", "pandas 2.", "pypdf", "plt.show()")
	c.says("execute_python", code("import matplotlib.pyplot as plt\nplt.plot([1, 3])\nplt.show()", ""), "figure-1.png", "<image/png>")
	connect(t, newDesk(t).serve().transport("bob", ""), latest, nil).says("execute_python", code("import pandas; 6 * 7", ""), "[value] 42")

	serve("--memory", "32MiB").says("execute_python", code("6 * 7", ""), "[value] 42")
	serve("--image", "base").says("execute_python", code("import pandas", ""), "use csv", "belljar image build science")
	d.edit("belljar.yaml", "python: {", "python: {image: base, ")
	d.run("tools", "lock")
	d.edit("belljar.yaml", "image: base, ", "")
	serve("--config", "belljar.yaml", "--agent", "bob").says("execute_python", code("import pandas", ""), "belljar image build science")
}
