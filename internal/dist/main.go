// Dist makes the release archives. It runs in the top folder of a checkout, once the images have been built.
package main

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belljar/belljar/runtimes/python/image"
)

const command = "./cmd/belljar"

func main() {
	out := flag.String("out", "dist", "the `folder` to fill")
	platforms := flag.String("platforms", "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64", "the `systems` to build for")
	science := flag.Bool("science", true, "also export the science image")
	flag.Parse()
	if err := release(*out, strings.Fields(*platforms), *science); err != nil {
		log.Fatal(err)
	}
}

func release(out string, platforms []string, science bool) error {
	scratch, err := os.MkdirTemp("", "belljar-dist")
	if err = errors.Join(err, os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	sums, images := "", []string{image.Base}
	if science {
		images = append(images, image.Science)
	}
	for _, name := range images {
		sum, err := image.Export(name, filepath.Join(out, name+".image"), image.Options{})
		if err != nil {
			return err
		}
		sums += fmt.Sprintf("%s  %s.image\n", sum, name)
	}
	base, err := filepath.Abs(filepath.Join(out, image.Base+".image"))
	if err != nil {
		return err
	}
	common, err := commonFiles(base)
	if err != nil {
		return err
	}
	for _, platform := range platforms {
		files, err := build(platform, base, scratch)
		if err != nil {
			return err
		}
		name, packed := "belljar-"+strings.ReplaceAll(platform, "/", "-")+".tar.gz", pack(common, files)
		if err := os.WriteFile(filepath.Join(out, name), packed, 0o644); err != nil {
			return err
		}
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(packed), name)
	}
	fmt.Print(sums)
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums), 0o644)
}

// goTool runs the go command for a platform, or with "" for this one.
func goTool(platform string, args ...string) ([]byte, error) {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	return cmd.Output()
}

// commonFiles returns the manual, the completions, and the licences of belljar and its image.
func commonFiles(base string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for shell, name := range map[string]string{"bash": "belljar.bash", "zsh": "_belljar", "fish": "belljar.fish"} {
		if files["completions/"+name], err = goTool("", "run", command, "completion", shell); err != nil {
			return nil, err
		}
	}
	archive, err := zip.OpenReader(base)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	licences, _ := fs.Sub(archive, "licences")
	return files, errors.Join(collect(files, "licences/image/", licences, "**"), collect(files, "", os.DirFS("."), "{LICENSE,README.md,docs/*}"))
}

// build returns a platform's binary, and the licences of the Go code in it.
func build(platform, base, scratch string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	overlay, binary := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "belljar")
	text, _ := json.Marshal(map[string]any{"Replace": map[string]string{command + "/embedded.image": base}})
	if err = os.WriteFile(overlay, text, 0o600); err == nil {
		_, err = goTool(platform, "build", "-buildvcs=auto", "-trimpath", "-ldflags", "-s -w", "-overlay", overlay, "-o", binary, command)
	}
	if err == nil {
		files[program], err = os.ReadFile(binary)
	}
	modules, failure := goTool(platform, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}go {{.Root}}{{end}}", command)
	err = errors.Join(err, failure)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(modules)))) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		err = errors.Join(err, collect(files, "licences/"+name+"/", os.DirFS(dir), "*{LICENSE,License,LICENCE,COPYING,NOTICE}*"))
	}
	return files, err
}
