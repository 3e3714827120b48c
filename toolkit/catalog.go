package toolkit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
)

// Catalog is tools, and who may see them.
type Catalog struct {
	Tools []*Tool
	// Agents lists the tools of each agent. If it is nil, every agent has them all.
	Agents map[string][]string
	Lock   *Lock // may be nil
	// Loading, if set, says that more tools are to come, and how far that has got. A call to an unknown
	// tool is then Busy.
	Loading func() string
}

// catalog is a checked Catalog. It never changes.
type catalog struct {
	entries map[string]*entry
	drift   map[string]string
	agents  map[string][]string
	lock    *Lock
	loading func() string
}

func addEntries(to map[string]*entry, tools []*Tool) (map[string]*entry, error) {
	entries := map[string]*entry{}
	maps.Copy(entries, to)
	for _, tool := range tools {
		e, err := newEntry(tool)
		if err != nil {
			return nil, err
		} else if entries[e.Name] != nil {
			return nil, fmt.Errorf("there are two tools called %q", e.Name)
		}
		entries[e.Name] = e
	}
	return entries, nil
}

func newCatalog(agents map[string][]string, lock *Lock, loading func() string) catalog {
	agents = maps.Clone(agents)
	for name, tools := range agents {
		agents[name] = slices.Clone(tools)
	}
	return catalog{agents: agents, lock: lock, loading: loading}
}

// edit replaces the catalog with what change makes of a copy.
func (k *Kit) edit(change func(*catalog) error) error {
	k.editing.Lock()
	defer k.editing.Unlock()
	c := *k.catalog.Load()
	if err := change(&c); err != nil {
		return err
	}
	c.drift = map[string]string{}
	for name, e := range c.entries {
		c.drift[name] = c.lock.drift(e)
	}
	k.catalog.Store(&c)
	k.publish(&Event{Type: ToolsChanged})
	return nil
}

// Register adds tools: all of them, or if a definition is bad or a name is taken, none.
func (k *Kit) Register(tools ...*Tool) error {
	return k.edit(func(c *catalog) (err error) {
		c.entries, err = addEntries(c.entries, tools)
		return err
	})
}

// Remove takes tools away. Their running calls go on, and those that are waiting end.
func (k *Kit) Remove(ctx context.Context, names ...string) error {
	_ = k.edit(func(c *catalog) error {
		c.entries = maps.Clone(c.entries)
		maps.DeleteFunc(c.entries, func(name string, _ *entry) bool { return slices.Contains(names, name) })
		return nil
	})
	return k.prune(ctx, func(r *Record) bool { return slices.Contains(names, r.Tool) })
}

// Load replaces all the tools, the agents and the lock at once, or on a bad definition changes nothing.
// Waiting calls and paused scripts end if their tool has changed or gone.
func (k *Kit) Load(ctx context.Context, to Catalog) error {
	var before map[string]*entry
	if err := k.edit(func(c *catalog) (err error) {
		before, *c = c.entries, newCatalog(to.Agents, to.Lock, to.Loading)
		c.entries, err = addEntries(nil, to.Tools)
		return err
	}); err != nil || len(before) == 0 {
		return err
	}
	return k.prune(ctx, func(r *Record) bool { return before[r.Tool] != nil })
}

// Grant offers a tool to one agent and subject, whatever the agent's list says. The store keeps it.
func (k *Kit) Grant(ctx context.Context, agent, subject, tool string) error {
	return k.grant(ctx, Event{Type: ToolGranted, Agent: agent, Subject: subject, Tool: tool})
}

// Withdraw takes a tool from one agent and subject until it is granted again, and ends their waiting calls to it.
func (k *Kit) Withdraw(ctx context.Context, agent, subject, tool string) error {
	if err := k.grant(ctx, Event{Type: ToolWithdrawn, Agent: agent, Subject: subject, Tool: tool}); err != nil {
		return err
	}
	return k.prune(ctx, func(r *Record) bool { return r.Agent == agent && r.Subject == subject && r.Tool == tool })
}

func (k *Kit) grant(ctx context.Context, event Event) error {
	c, granted := k.catalog.Load(), event.Type == ToolGranted
	stored, err := k.store.Grants(ctx, event.Agent, event.Subject)
	if _, known := c.agents[event.Agent]; err != nil {
		return err
	} else if (granted || !stored[event.Tool]) && (c.entries[event.Tool] == nil || c.agents != nil && !known) {
		return fmt.Errorf("%w: no such tool or agent", ErrUnknown)
	}
	event.Approver, _ = ctx.Value(approverKey{}).(string)
	if err := checkNames(event.Agent, event.Subject, event.Tool); err != nil {
		return err
	}
	logged := k.log(ctx, &event, true)
	if logged != nil && granted {
		return logged
	}
	if err := k.store.SetGrant(ctx, event.Agent, event.Subject, event.Tool, granted); err != nil {
		return err
	}
	k.publish(&event)
	return logged
}

type approverKey struct{}

// AsApprover returns a context with which Grant and Withdraw are logged under a name.
func AsApprover(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, approverKey{}, name)
}

// view is the catalog as one agent and subject see it.
type view struct {
	*catalog
	agent  string
	grants map[string]bool
}

// Operator is the agent of a person who tries tools out. It sees them all, and passes the same gate.
const Operator = "(operator)"

func (k *Kit) view(ctx context.Context, agent, subject string) (view, error) {
	grants, err := k.store.Grants(ctx, agent, subject)
	return view{k.catalog.Load(), agent, grants}, err
}

// find returns nil for a tool that is absent or hidden.
func (v view) find(name string) *entry {
	e := v.entries[name]
	tools, known := v.agents[v.agent]
	granted, stated := v.grants[name]
	switch {
	case e == nil || v.agent == Operator:
		return e
	case v.agents != nil && !known:
	case stated && granted, !stated && !e.GrantOnly && (v.agents == nil || slices.Contains(tools, name)):
		return e
	}
	return nil
}

func (v view) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.entries)), func(name string) bool { return v.find(name) == nil })
}

func missing(name string, names []string) string {
	hint := "you have no tools here"
	if len(names) > 0 {
		hint = strings.Replace(yamlfile.Suggest(name, names[:min(len(names), 100)]), "what belongs here", "your tools are", 1)
	}
	return fmt.Sprintf("you have no tool called %.80q; %s", name, hint)
}
