// Probe is an ordinary Go program, which the scripts run as a WASI command.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
)

func main() {
	var err error
	switch args := os.Args[1:]; args[0] {
	case "show":
		fmt.Println(os.Args, os.Environ())
		_, err = io.Copy(os.Stdout, os.Stdin)
	case "copy":
		var data []byte
		if data, err = os.ReadFile(args[1]); err == nil {
			err = os.WriteFile(args[2], data, 0o600)
		}
	case "exit":
		code, _ := strconv.Atoi(args[1])
		os.Exit(code)
	case "spin":
		for n := 0; ; n++ {
			_ = strconv.Itoa(n)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
