package httptool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/secret"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// target is a checked Endpoint. Its URL is in three parts, so that an argument cannot reach another.
type target struct {
	Endpoint
	origin, path, query string
	placed              []string // the arguments that go in the URL
}

var (
	methods    = []string{"GET", "HEAD", "DELETE", "POST", "PUT", "PATCH"}
	urlParts   = regexp.MustCompile(`^((?i:https?)://[^/?#\s]+|\$\{\w+\})(/[^?#]*)?(?:\?([^#]*))?$`)
	headerName = regexp.MustCompile(`^[\w-]+$`)
)

func parse(e Endpoint, parameters []byte) (*target, error) {
	e.Method, e.Headers, e.MaxReply = strings.ToUpper(cmp.Or(e.Method, "GET")), maps.Clone(e.Headers), cmp.Or(e.MaxReply, 1<<20)
	parts := urlParts.FindStringSubmatch(strings.TrimSpace(e.URL))
	switch {
	case !slices.Contains(methods, e.Method):
		return nil, fmt.Errorf("the method must be one of %s", strings.Join(methods, ", "))
	case parts == nil:
		return nil, errors.New("the URL must start with http://, https:// or one ${VARIABLE}, and have no #")
	case strings.ContainsAny(secret.Blank(parts[1]), "{}"):
		return nil, errors.New("an argument cannot be part of the URL's host")
	case e.MaxReply < 1 || e.MaxReply > tree.MaxSize:
		return nil, fmt.Errorf("the most that a reply can be allowed is %d MiB", tree.MaxSize>>20)
	}
	for name, value := range e.Headers {
		if !headerName.MatchString(name) || len(tree.ParseTemplate(secret.Blank(value)).Keys()) > 0 {
			return nil, fmt.Errorf("the header %.40q must have a plain name, and cannot hold an argument", name)
		}
	}
	arguments := tree.ParseTemplate(secret.Blank(parts[2] + "?" + parts[3]))
	return &target{e, parts[1], parts[2], parts[3], arguments.Keys()}, arguments.Check(parameters)
}

func invalid(format string, args ...any) error {
	return &toolkit.Error{Status: toolkit.InvalidArguments, Message: "invalid arguments: " + fmt.Sprintf(format, args...)}
}

func (t *target) request(ctx context.Context, in *toolkit.Invocation, secrets *secret.Keeper) (*http.Request, error) {
	parsed, err := tree.Parse(in.Arguments)
	if err != nil {
		return nil, invalid("%v", err)
	}
	arguments, _ := parsed.(tree.Object)
	path, err := fillPath(secrets.Expand(t.path, url.PathEscape), arguments)
	if err != nil {
		return nil, err
	}
	rest, body := arguments.Without(t.placed...), io.Reader(nil)
	if slices.Index(methods, t.Method) >= slices.Index(methods, "POST") {
		rest, body = nil, bytes.NewReader(tree.Encode(rest))
	}
	query, err := fillQuery(secrets.Expand(t.query, url.QueryEscape), arguments, rest)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(secrets.Address(t.origin), "/") + path + query
	request, err := http.NewRequestWithContext(ctx, t.Method, address, body)
	if err == nil {
		request.Header.Set("Accept", "application/json, */*;q=0.5")
		request.Header.Set("User-Agent", "belljar")
		if body != nil {
			request.Header.Set("Content-Type", "application/json")
		}
		for name, value := range t.Headers {
			request.Header.Set(name, secrets.Expand(value, nil))
		}
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	}
	if missing := secrets.Err(); missing != nil || err != nil {
		return nil, &toolkit.Error{Status: toolkit.Failed, Message: fmt.Sprintf("nothing was sent: %v; tell the operator", cmp.Or(missing, errors.New("the tool's URL is malformed")))}
	}
	return request, nil
}

// fillPath refuses what some server would take for a way out of the segment, even once it is escaped.
func fillPath(template string, arguments tree.Object) (path string, err error) {
	segments := strings.Split(template, "/")
	for i, segment := range segments {
		t := tree.ParseTemplate(segment)
		filled, whole := t.Fill(arguments, func(_, text string) string { return url.PathEscape(text) })
		if keys := t.Keys(); len(keys) > 0 && (!whole || climbs(filled)) {
			return "", invalid("%s: must be given, and be one plain part of a URL's path: not empty or only dots, and without slashes", strings.Join(keys, ", "))
		}
		segments[i] = filled
	}
	return strings.Join(segments, "/"), nil
}

func climbs(segment string) bool {
	for range 8 { // for servers that decode more than once
		name, _, _ := strings.Cut(segment, ";")
		if strings.Trim(name, ". ") == "" || strings.ContainsAny(segment, `/\`) || strings.ContainsFunc(segment, unicode.IsControl) {
			return true
		}
		decoded := escapes.ReplaceAllStringFunc(segment, func(escape string) string {
			text, _ := url.PathUnescape(escape)
			return text
		})
		if decoded == segment {
			return false
		}
		segment = decoded
	}
	return true
}

var escapes = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// fillQuery leaves out a pair whose argument is absent, and adds the rest of the arguments.
func fillQuery(template string, arguments, rest tree.Object) (string, error) {
	var pairs, fixed []string
	for pair := range strings.SplitSeq(template, "&") {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		fixed = append(fixed, strings.ToLower(name))
		if filled, whole := tree.ParseTemplate(pair).Fill(arguments, func(_, text string) string { return url.QueryEscape(text) }); whole && filled != "" {
			pairs = append(pairs, filled)
		}
	}
	for _, m := range rest {
		if slices.Contains(fixed, strings.ToLower(m.Key)) {
			return "", invalid("%.60s: is set by the tool itself", m.Key)
		}
		values, isList := m.Value.([]any)
		if !isList {
			values = []any{m.Value}
		}
		for _, value := range values {
			if value != nil {
				pairs = append(pairs, url.QueryEscape(m.Key)+"="+url.QueryEscape(tree.Text(value)))
			}
		}
	}
	if pairs == nil {
		return "", nil
	}
	return "?" + strings.Join(pairs, "&"), nil
}
