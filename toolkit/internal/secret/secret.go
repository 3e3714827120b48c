// Package secret puts the host's variables into requests, and takes them out of replies.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

var variable = regexp.MustCompile(`\$\{\w+\}`)

// Names lists the variables in a text.
func Names(text string) (names []string) {
	for _, match := range variable.FindAllString(text, -1) {
		names = append(names, strings.Trim(match, "${}"))
	}
	return names
}

// Blank returns a text without its variables.
func Blank(text string) string { return variable.ReplaceAllString(text, "x") }

// Keeper remembers the values that it has handed out.
type Keeper struct {
	values []string
	err    error
}

// Expand replaces each ${NAME}, as escape writes it if that is not nil.
func (k *Keeper) Expand(text string, escape func(string) string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.Trim(match, "${}")
		value := strings.TrimSpace(os.Getenv(name)) // a file's last line feed often comes along
		if value == "" || strings.ContainsFunc(value, unicode.IsControl) {
			k.err = cmp.Or(k.err, fmt.Errorf("the variable %s is not set to one line of text", name))
			return ""
		}
		if k.Add(value); escape != nil {
			return escape(value)
		}
		return value
	})
}

// Address is Expand for the start of a URL, of which the scheme, host and port are no secret.
func (k *Keeper) Address(text string) string {
	var quiet Keeper
	address := quiet.Expand(text, nil)
	k.err = cmp.Or(k.err, quiet.err)
	if u, err := url.Parse(address); err == nil && address != text {
		password, _ := u.User.Password()
		for _, part := range append(strings.FieldsFunc(u.Path+"/"+u.RawQuery, func(r rune) bool { return strings.ContainsRune("/&=", r) }), u.User.Username()) {
			if len(part) >= tokenLength {
				k.Add(part)
			}
		}
		k.Add(password)
	}
	return address
}

// tokenLength is the least at which a part of a URL is taken for a token, as in a webhook's.
const tokenLength = 12

// Err is about the first variable that Expand could not use.
func (k *Keeper) Err() error { return k.err }

// shortest is the length below which a value is taken for a setting, and not a secret.
const shortest = 4

// Add remembers a value, and the forms in which a service might repeat it.
func (k *Keeper) Add(value string) {
	if len(value) < shortest {
		return
	}
	quoted, _ := json.Marshal(value)
	inJSON := string(quoted[1 : len(quoted)-1])
	k.values = append(k.values, value, url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), inJSON, strings.ReplaceAll(inJSON, "/", `\/`))
	for shift := range 3 { // in base 64, after any number of other bytes
		if tail := value[shift:]; len(tail) >= 6 {
			tail = tail[:len(tail)/3*3]
			k.values = append(k.values, base64.StdEncoding.EncodeToString([]byte(tail)), base64.URLEncoding.EncodeToString([]byte(tail)))
		}
	}
	if _, token, ok := strings.Cut(value, " "); ok { // as in "Bearer TOKEN"
		k.Add(token)
	}
	slices.SortFunc(k.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	k.values = slices.Compact(k.values)
}

// Text takes the values out of a text.
func (k *Keeper) Text(text string) string {
	for _, value := range k.values {
		text = strings.ReplaceAll(text, value, "[redacted]")
	}
	return text
}

// Scrub returns a reply without the values: as a tree if it is JSON, and otherwise as a string.
func (k *Keeper) Scrub(reply []byte) any {
	value, err := tree.Parse(reply)
	if err != nil {
		value = strings.ToValidUTF8(string(reply), "\ufffd")
	}
	return k.scrub(value)
}

func (k *Keeper) scrub(value any) any {
	switch value := value.(type) {
	case string:
		return k.Text(value)
	case json.Number:
		if slices.Contains(k.values, string(value)) {
			return k.Text(string(value))
		}
	case []any:
		for i, item := range value {
			value[i] = k.scrub(item)
		}
	case tree.Object:
		for i, m := range value {
			value[i] = tree.Member{Key: k.Text(m.Key), Value: k.scrub(m.Value)}
		}
	}
	return value
}
