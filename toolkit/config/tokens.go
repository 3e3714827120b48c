package config

import (
	"os"
	"strings"

	"github.com/belljar/belljar/toolkit/httpserver"
)

// Principals returns the agents and approvers, with their tokens from the environment, or "" where no
// variable is named. A kind that is not configured has one, called Local.
func (c *Config) Principals() (all []httpserver.Principal, _ error) {
	owners := map[string]string{}
	for kind, listed := range [][]principal{c.agents, c.approvers} {
		if listed == nil {
			listed = []principal{{name: Local}}
		}
		for _, p := range listed {
			token := strings.TrimSpace(os.Getenv(p.tokenEnv))
			switch {
			case p.tokenEnv == "":
			case token == "":
				return nil, p.Errorf("set it to a long random text", "the variable %s, which has the token of %s, is not set", p.tokenEnv, p.name)
			case owners[token] != "":
				return nil, p.Errorf("give each its own", "%s has the same token as %s", p.name, owners[token])
			}
			owners[token], all = p.name, append(all, httpserver.Principal{Name: p.name, Approver: kind == 1, Token: token})
		}
	}
	return all, nil
}
