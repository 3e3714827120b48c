// Package api holds the list of all that other programs can use. What a release has listed is kept for good.
package api

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var update = flag.Bool("update", false, "add what is new to api.txt")

// describe gives a line for a name, and for each of its fields and methods.
func describe(object types.Object) (lines []string) {
	short := func(p *types.Package) string { return p.Name() }
	name := object.Pkg().Name() + "." + object.Name()
	typed, isType := object.(*types.TypeName)
	if !isType {
		return []string{name + " " + shape(object.Type(), short)}
	}
	lines = append(lines, name)
	if fields, ok := typed.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprint(name, ".", field.Name(), " ", shape(field.Type(), short)))
			}
		}
	}
	for _, of := range []types.Type{typed.Type(), types.NewPointer(typed.Type())} {
		for method := range types.NewMethodSet(of).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, fmt.Sprint(name, ".", method.Obj().Name(), " ", shape(method.Type(), short)))
			}
		}
	}
	return lines
}

// shape leaves out the names of parameters, which no caller depends on.
func shape(t types.Type, short types.Qualifier) string {
	if s, ok := t.(*types.Signature); ok && s.TypeParams() == nil {
		unnamed := func(list *types.Tuple) *types.Tuple {
			var all []*types.Var
			for v := range list.Variables() {
				all = append(all, types.NewParam(0, nil, "", v.Type()))
			}
			return types.NewTuple(all...)
		}
		t = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	}
	return types.TypeString(t, short)
}

func TestExportsAreListedAndKept(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: "../.."}, "./engine/...", "./policy/...", "./runtimes/...", "./toolkit/...")
	text, failure := os.ReadFile("api.txt")
	if err != nil || failure != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal(err, failure)
	}
	var now []string
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() && !strings.Contains(p.PkgPath, "/internal/") {
				now = append(now, describe(object)...)
			}
		}
	}
	now = slices.Compact(slices.Sorted(slices.Values(now)))
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range listed {
		if !slices.Contains(now, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(listed, line) && !*update {
			t.Errorf("new: %s; if users need it, run this test with -update", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile("api.txt", []byte(strings.Join(now, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
