//go:build science

package python_test

import (
	"context"
	"errors"
	"image/png"
	"os"
	"path"
	"slices"
	"sync"
	"testing"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/internal/imagefile"
	"github.com/belljar/belljar/internal/testbackend"
	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
)

var scienceInterpreter = sync.OnceValues(func() (*python.Interpreter, error) {
	sandbox, err := engine.New(engine.Options{Backend: testbackend.Name})
	if err != nil {
		return nil, err
	}
	return python.New(context.Background(), python.Options{Engine: sandbox, Image: image.Science})
})

// onScience has one test, and its helpers, use the science image.
func onScience(t *testing.T) {
	science, err := scienceInterpreter()
	if err != nil {
		t.Fatal(err)
	}
	base := py
	py = science
	t.Cleanup(func() { py = base })
}

func TestScienceScripts(t *testing.T) {
	onScience(t)
	checkScripts(t, "testdata/science.yaml")
	checkScripts(t, "testdata/same.yaml")
}

func TestScienceHasFreshRandomNumbers(t *testing.T) {
	onScience(t)
	for _, draw := range []string{"np.random.rand()", "np.random.randn()", "np.random.default_rng().random()", "pd.Series(range(10**5)).sample(9).tolist()"} {
		code := "import numpy as np, pandas as pd; print(" + draw + ")"
		if first := output(t, nil, code); first == output(t, nil, code) {
			t.Errorf("%s gave %s twice", draw, first)
		}
	}
}

// pictures returns the names of a result's files, which have to be PNGs.
func pictures(t *testing.T, result *python.Result) (names []string) {
	t.Helper()
	for _, file := range result.Files {
		if _, err := png.Decode(file.Open()); err != nil || file.MediaType != "image/png" {
			t.Errorf("%s is %s: %v", file.Path, file.MediaType, err)
		}
		names = append(names, path.Base(file.Path))
	}
	return names
}

func TestScienceFiguresComeBack(t *testing.T) {
	onScience(t)
	one, two := []string{"figure-1.png"}, []string{"figure-1.png", "figure-2.png"}
	for code, want := range map[string][]string{
		"plt.plot([1])":                                          one,
		"plt.plot([1]); plt.show()":                              one,
		"plt.plot([1]); plt.show(); plt.plot([2])":               two,
		"plt.subplots(); plt.subplots()":                         two,
		"plt.switch_backend('Agg'); plt.plot([1]); plt.show()":   one,
		"plt.subplots()[0].show()":                               one,
		"f = plt.Figure(); f.subplots(); f":                      one,
		"plt.subplots()[0]":                                      one,
		"plt.plot([1]); 1/0":                                     one,
		"plt.plot([1]); raise SystemExit":                        one,
		"plt.plot([1]); plt.close()":                             nil,
		"_ = plt.figure()":                                       nil,
		"plt.plot([1]); plt.savefig('a.png'); plt.show()":        {"a.png"},
		"plt.plot([1]); plt.savefig('a.png'); plt.title('more')": {"a.png", "figure-1.png"},
		"plt.plot([1]); plt.savefig('/tmp/a.png')":               one,
		"plt.plot([1]); plt.savefig('figure-1.png'); plt.grid()": two,
	} {
		if result := run(t, nil, "import matplotlib.pyplot as plt\n"+code); !slices.Equal(pictures(t, result), want) {
			t.Errorf("%s: got %q, want %q; %s", code, pictures(t, result), want, result.Stderr)
		}
	}
	if result := run(t, nil, `import matplotlib.pyplot as plt; plt.title(r"$\bad$")`); result.Error == nil || result.Error.Type != "ValueError" {
		t.Errorf("a figure that cannot be drawn gave %+v", result)
	}
}

func TestScienceInASession(t *testing.T) {
	onScience(t)
	cell := func(s *python.Session, code string) *python.Result {
		result, _, err := s.Run(t.Context(), python.Request{Code: code})
		if err != nil || result.Status != engine.OK {
			t.Fatalf("%s: %+v, %v", code, result, err)
		}
		return result
	}
	session := py.NewSession()
	defer session.Close()
	for _, want := range []string{"figure-1.png", "figure-2.png"} {
		if got := pictures(t, cell(session, "import matplotlib.pyplot as plt, numpy as np; plt.title('图')")); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	cell(session, "np.random.seed(1)")
	fork := session.Fork()
	defer fork.Close()
	const draw, seeded = "plt.title('表 two'); print(np.random.randint(10**9))", "717354021\n"
	if own, forked := cell(session, draw), cell(fork, draw); string(own.Stdout) != seeded || string(forked.Stdout) == seeded || len(forked.Files) != 1 {
		t.Errorf("the session drew %s and its fork %s", own.Stdout, forked.Stdout)
	}
}

func TestScienceMethodsHaveTheSignaturesThatTheyAreCalledWith(t *testing.T) {
	onScience(t)
	img, _, err := imagefile.Open(image.Science, "")
	script, failure := os.ReadFile("testdata/signatures.py")
	if err = errors.Join(err, failure); err != nil {
		t.Fatal(err)
	}
	defer img.Close()
	result, err := py.Run(t.Context(), python.Request{Code: string(script), Files: []engine.Input{{Path: "head.wasm", Data: img.Wasm[:1<<20]}}})
	if err != nil || result.Status != engine.OK || len(result.Stdout) > 0 {
		t.Fatalf("%v: %s%s", err, result.Stdout, result.Stderr)
	}
}
