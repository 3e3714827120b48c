package httpserver

import (
	"crypto/sha256"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// Principal is an agent or an approver.
type Principal struct {
	Name     string
	Approver bool
	Token    string // one that is empty lets nobody in
}

type identity struct {
	name     string
	approver bool
}

// tokenHash is what tokens are compared by, so that the time it takes tells nothing of them.
type tokenHash [sha256.Size]byte

// SetPrincipals replaces who may use the server.
func (s *Server) SetPrincipals(principals []Principal) {
	known := map[tokenHash]identity{}
	for _, p := range principals {
		if p.Token != "" {
			known[sha256.Sum256([]byte(p.Token))] = identity{p.Name, p.Approver}
		}
	}
	s.principals.Store(&known)
}

func (s *Server) identify(r *http.Request) (identity, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	who, known := (*s.principals.Load())[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	return who, known && strings.EqualFold(scheme, "Bearer")
}

// maxInFlight bounds one principal's requests, with its streams and waits.
const maxInFlight = 1024

func (s *Server) admit(r *request, to route) error {
	who, known := s.identify(r.Request)
	switch {
	case to.audience == anyone:
		if known {
			r.identity = who
		}
		return to.serve(s, r)
	case !known:
		return problem{http.StatusUnauthorized, "send a token, as in Authorization: Bearer TOKEN"}
	case who.approver && to.audience&approvers == 0:
		return problem{http.StatusForbidden, "this needs an agent's token"}
	case !who.approver && to.audience&agents == 0:
		return problem{http.StatusForbidden, "this needs an approver's token"}
	}
	r.identity = who
	defer s.count(who, -1)
	if s.count(who, 1) > maxInFlight {
		return problem{http.StatusTooManyRequests, "you have too many requests open; try again shortly"}
	}
	return to.serve(s, r)
}

func (s *Server) count(who identity, n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inFlight[who] += n
	return s.inFlight[who]
}

// checkAddress keeps a web page from using the server: by a name of its own that it has pointed here, or
// from another origin.
func (s *Server) checkAddress(r *http.Request) error {
	if !s.isOurs(r.Host) {
		return problem{http.StatusForbidden, "the server is not known by this Host; its operator can add it with --allow-host"}
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := url.Parse(origin); err != nil || !strings.EqualFold(from.Host, r.Host) {
			return problem{http.StatusForbidden, "requests from other origins are refused"}
		}
	}
	return nil
}

func (s *Server) isOurs(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	_, notAnIP := netip.ParseAddr(host)
	return notAnIP == nil || slices.ContainsFunc(append([]string{"localhost"}, s.options.Hosts...), func(name string) bool {
		return name != "" && (strings.EqualFold(name, host) || strings.EqualFold(name, address))
	})
}

const (
	subjectHeader = "Belljar-Subject"
	maxSubject    = 256
)

func (r *request) subject() (string, error) {
	subject := r.Header.Get(subjectHeader)
	if len(r.Header.Values(subjectHeader)) > 1 || len(subject) > maxSubject || !utf8.ValidString(subject) {
		return "", problem{http.StatusBadRequest, "send one " + subjectHeader + ", of up to 256 bytes of UTF-8"}
	}
	return subject, nil
}

// mayKnow is true of an approver, and of the agent whose call it is, unless it names another subject.
func (r *request) mayKnow(agent, subject string) bool {
	named := r.Header.Values(subjectHeader)
	return r.approver || agent == r.name && (len(named) == 0 || len(named) == 1 && named[0] == subject)
}
