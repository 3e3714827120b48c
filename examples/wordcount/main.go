// Wordcount is a WASI program that serves as a tool. It knows nothing of belljar.
//
// Without arguments it reads {"text": "..."} and prints {"words": N}. With arguments it is an ordinary
// command that counts the words, or with -lines the lines, of files.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	lines := flag.Bool("lines", false, "count lines")
	if flag.Parse(); flag.NArg() == 0 {
		var arguments struct{ Text string }
		if err := json.NewDecoder(os.Stdin).Decode(&arguments); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("{\"words\": %d}\n", len(strings.Fields(arguments.Text)))
	}
	for _, path := range flag.Args() {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		count := len(strings.Fields(string(text)))
		if *lines {
			count = strings.Count(string(text), "\n")
		}
		fmt.Println(count, path)
	}
}
