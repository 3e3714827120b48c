package unwind

import (
	"embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Flags are for compiling the code that a throw can pass through.
var Flags = []string{"-fexceptions", "-mllvm", "-enable-emscripten-cxx-exceptions", "-mllvm", "-enable-emscripten-sjlj"}

// Source is the guest's side of this package.
//
//go:embed runtime
var Source embed.FS

var needed = regexp.MustCompile(`invoke_[vijfd][ijfd]*|__cxa_find_matching_catch_\d+`)

// Objects adds the runtime to some plain objects and those that were compiled with Flags, in the order for linking.
func Objects(dir string, plain, objects []string, compile func(file, object string) error) ([]string, error) {
	names := map[string]bool{}
	for _, object := range objects {
		code, err := os.ReadFile(object)
		if err != nil {
			return nil, err
		}
		for _, at := range needed.FindAllIndex(code, -1) {
			if at[0] > 0 && int(code[at[0]-1]) <= at[1]-at[0] && code[at[0]-1] > byte(len("invoke_")) { // a symbol's name follows its length
				names[string(code[at[0]:][:code[at[0]-1]])] = true
			}
		}
	}
	text := "#include \"unwind.h\"\n"
	for _, name := range slices.Sorted(maps.Keys(names)) {
		text += define(name)
	}
	if err := os.CopyFS(dir, Source); err != nil {
		return nil, err
	}
	in := func(name string) string { return filepath.Join(dir, "runtime", name) }
	if err := os.WriteFile(in("invoke.c"), []byte(text), 0o600); err != nil {
		return nil, err
	}
	for _, name := range []string{"throw.cpp", "invoke.c", "first.c", "last.c"} {
		if err := compile(in(name), in(name+".o")); err != nil {
			return nil, err
		}
	}
	return slices.Concat([]string{in("throw.cpp.o"), in("invoke.c.o")}, plain, []string{in("first.c.o")}, objects, []string{in("last.c.o")}), nil
}

var cTypes = map[rune]string{'v': "void", 'i': "int", 'j': "long long", 'f': "float", 'd': "double"}

// define writes one of the functions that come in a version for each signature.
func define(name string) string {
	signature, isInvoke := strings.CutPrefix(name, "invoke_")
	if !isInvoke {
		n, err := strconv.Atoi(strings.TrimPrefix(name, "__cxa_find_matching_catch_"))
		if err != nil || n < 2 {
			return ""
		}
		signature = strings.Repeat("i", n-1)
	}
	var params, args []string
	for i, letter := range signature[1:] {
		params, args = append(params, fmt.Sprintf("%s a%d", cTypes[letter], i)), append(args, fmt.Sprintf("a%d", i))
	}
	list := strings.Join(params, ", ")
	if list == "" {
		list = "void"
	}
	if !isInvoke {
		return fmt.Sprintf("void *%s(%s) { return unwind_match(%d, (int[]){%s}); }\n", name, list, len(args), strings.Join(append(args, "0"), ", "))
	}
	result, keep, give := cTypes[rune(signature[0])], "", ""
	if result != "void" {
		keep, give = result+" result = ", " return result;"
	}
	params = append([]string{fmt.Sprintf("%s (*f)(%s)", result, list)}, params...)
	return fmt.Sprintf("%s %s(%s) { GUARDED(%sf(%s));%s }\n", result, name, strings.Join(params, ", "), keep, strings.Join(args, ", "), give)
}
