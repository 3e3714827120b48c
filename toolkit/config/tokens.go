package config

import (
	"os"
	"strings"
)

// Principal is an agent or an approver of the HTTP server.
type Principal struct {
	Name     string
	Approver bool
	Token    string // "" if the configuration names no variable for it
}

// Principals returns the agents and approvers, with their tokens from the environment. A kind that is not
// configured has one, called Local.
func (c *Config) Principals() (all []Principal, _ error) {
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
			owners[token], all = p.name, append(all, Principal{p.name, kind == 1, token})
		}
	}
	return all, nil
}
