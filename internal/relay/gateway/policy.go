package gateway

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// adopt puts a policy in force, less the settings that need a say in the model's
// calls. Those go from the provider to the client untouched.
func (g *Gateway) adopt(p *shape.Policy) {
	var spelled []string
	adoptRule := func(server, tool string, rule policy.Rule) policy.Rule {
		if rule.FieldsArgument {
			g.warnf("fields_argument is ignored, since the client would be called with an argument that it does not know")
			rule.FieldsArgument = false
		}
		if rule.Definition == policy.Brief {
			g.warnf("definition: brief is taken as trim, since nobody would tell the model what was left out")
			rule.Definition = policy.Trim
		}
		spelled = append(spelled, meter.IDOf(server, tool, rule.JSON()))
		g.omits = g.omits || rule.Omits()
		return rule
	}
	adoptScope := func(server string, scope policy.Scope) policy.Scope {
		adopted := policy.Scope{Tools: make(policy.Rules)}
		if scope.Default != nil {
			adopted.Default = new(adoptRule(server, "", *scope.Default))
		}
		for tool, rule := range scope.Tools {
			adopted.Tools[tool] = adoptRule(server, tool, rule)
		}
		return adopted
	}
	g.config.Policy = &shape.Policy{Scope: adoptScope("", p.Scope), Servers: make(map[string]policy.Scope)}
	for server, scope := range p.Servers {
		g.config.Policy.Servers[server] = adoptScope(server, scope)
	}
	if slices.Sort(spelled); len(spelled) > 0 {
		const length = 8 // for people to tell a few policies apart
		g.policyDigest = meter.IDOf(spelled...)[:length]
	}
}

// identify returns the server and the tool that a name stands for. Agents offer an
// MCP server's tool as mcp__server__tool, or in the namespace mcp__server. Undoing
// that lets one policy serve both the proxy and the gateway.
func (g *Gateway) identify(namespace, name string) (server, tool string) {
	const prefix = "mcp__"
	if server, found := strings.CutPrefix(namespace, prefix); found {
		return strings.TrimSuffix(server, "__"), name
	}
	server, tool, _ = strings.Cut(strings.TrimPrefix(name, prefix), "__")
	if !strings.HasPrefix(name, prefix) || tool == "" {
		return DefaultServer, name
	}
	for key := range (*policy.File)(g.config.Policy).RulesFor(server) {
		if strings.HasPrefix(key, prefix) && policy.Matches(key, name) {
			return server, name // as the policy's author spells it
		}
	}
	return server, tool
}
