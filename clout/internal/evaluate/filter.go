package evaluate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/calaf-orchestrator/calaf/clout/internal/model"
)

func hasQuirk(list, quirk string) bool {
	return list != "" && slices.Contains(strings.Split(list, ","), quirk)
}

// admit gives a verdict on a relationship that could be made. Its data is nil, or says why not.
// If it passes, what it allocates is taken.
func (r *Run) admit(relationship *Entity) Value {
	q, capability := relationship.Requirement, relationship.TargetCapability
	if sources := capability.Bounds.ValidSources; len(sources) > 0 && !r.resolver.anySource &&
		!slices.ContainsFunc(sources, func(name string) bool { return r.Model.Is(relationship.Source.Model.Type, name) }) {
		return Value{}.with(fmt.Sprintf("%s is only for nodes of type %s", capability.title(), strings.Join(sources, " or ")))
	}
	if refusal := r.refuseByType(relationship); refusal != "" {
		return Value{}.with(refusal)
	}
	if q.Filter != nil {
		verdict := r.filter(q.Filter, relationship.Source, relationship.Target, relationship)
		if r.settle(verdict, q.Filter.At.Or(q.At), &place{kind: "the node filter of requirement", step: q.Name}) && verdict.Data != nil {
			return verdict
		}
	}
	taken := make(map[allocation]float64, len(q.Allocation))
	for _, p := range q.Allocation {
		at := &place{kind: "the allocation of", step: p.Name}
		offered := model.Find(capability.Model.Properties, p.Name)
		if offered == nil || offered.Value == nil || p.Value == nil {
			return Value{}.with(fmt.Sprintf("%s has no %s to allocate", capability.title(), p.Name))
		}
		capacity, wanted := r.Property(capability, offered), r.build(p.Value, offered.Schema, scope{self: relationship, transient: true}, at)
		if !r.settle(capacity, p.At, at) || !r.settle(wanted, p.At, at) {
			continue
		}
		k := allocation{capability, p.Name}
		if taken[k] = r.allocated[k] + amount(wanted.Data); compareAmounts(taken[k], amount(capacity.Data)) > 0 {
			wanted.Absorb(capacity)
			return wanted.with(fmt.Sprintf("%s has too little %s left", capability.title(), p.Name))
		}
	}
	for k, total := range taken {
		r.allocated[k] = total
	}
	return Value{}
}

func amount(data any) float64 {
	if scalar, ok := data.(Scalar); ok {
		return scalar.Number
	}
	f, _ := asFloat(data)
	return f
}

// Filter holds a node to a filter that may come from another template. The verdict's data is nil, or says why the node fails.
func (r *Run) Filter(filter *model.Filter, node *Entity) Value {
	return r.filter(filter, node, node, node)
}

// filter holds a candidate to a filter. SELF is asker in the arguments of constraints, and self in conditions.
func (r *Run) filter(filter *model.Filter, asker, candidate, self *Entity) Value {
	var verdict Value
	for _, f := range filter.Properties {
		owners := []*Entity{candidate}
		if f.Capability != "" {
			if owners = r.capabilitiesFor(candidate, f.Capability); len(owners) == 0 {
				return verdict.with(fmt.Sprintf("%s has no capability %s", candidate.title(), shortName(f.Capability)))
			}
		}
		for _, owner := range owners {
			one := r.filterProperty(f, asker, owner)
			if verdict.Absorb(one); one.Data != nil {
				return Value{given: verdict.given}.with(one.Data)
			}
		}
	}
	for _, condition := range filter.Conditions {
		one := r.eval(condition, 0, scope{self: self, transient: true, trying: true}, &place{owner: candidate, step: "(filter)"})
		if verdict.Absorb(one); one.Known() && one.Data != true {
			return Value{given: verdict.given}.with(fmt.Sprintf("%s fails %s", candidate.title(), spell(condition)))
		}
	}
	return verdict
}

// capabilitiesFor gives the capability with a name, or else those of the type with that name.
func (r *Run) capabilitiesFor(node *Entity, name string) []*Entity {
	if capability := node.Capability(name); capability != nil {
		return []*Entity{capability}
	}
	var found []*Entity
	for _, capability := range node.Capabilities {
		if r.Model.Is(capability.Model.Type, name) {
			found = append(found, capability)
		}
	}
	return found
}

func (r *Run) filterProperty(f model.PropertyFilter, asker, owner *Entity) Value {
	at := &place{owner: owner, step: f.Property}
	p := model.Find(owner.Model.Properties, f.Property)
	if p == nil {
		return Value{}.with(fmt.Sprintf("%s has no property %q", owner.title(), f.Property))
	}
	v := r.Property(owner, p)
	verdict := v.with(nil)
	if !v.Known() {
		return verdict
	}
	if v.Data == nil {
		return verdict.with(at.String() + " is not set")
	}
	for _, c := range f.Constraints {
		one := r.test(c, v, p.Schema, asker, at)
		if verdict.Absorb(one); one.Data != nil {
			return verdict.with(fmt.Sprintf("%s is %s, which breaks %s", at, v.show(), one.Data))
		}
	}
	return verdict
}

// smallPool is the size up to which looking at every candidate is cheaper than an index.
const smallPool = 32

// narrowed gives the part of a pool that can pass a filter which asks for one value of a property.
// Without it, a filter on each of many nodes would take quadratic time.
func (r *Run) narrowed(p *pool, q *model.Requirement, asker *Entity) *pool {
	if q.Filter == nil || p.total <= smallPool || r.library.Has("tosca.constraint.equal") {
		return p
	}
	for _, f := range q.Filter.Properties {
		for _, c := range f.Constraints {
			if f.Capability != "" || c.Text != "equal" || len(c.Items) != 1 {
				continue
			}
			wanted, ok := indexKey(r.argument(asker, c, 0, 0))
			if index := r.index(p, f.Property); ok && index[wanted] != nil {
				return index[wanted]
			}
		}
	}
	return p
}

// index groups a pool by a property. It is empty unless each value is a known string or integer.
func (r *Run) index(p *pool, property string) map[string]*pool {
	if index, ok := p.byValue[property]; ok {
		return index
	}
	if p.byValue == nil {
		p.byValue = map[string]map[string]*pool{}
	}
	p.byValue[property] = nil
	groups := map[string][]*Entity{}
	for _, capability := range p.roomy {
		if declared := model.Find(capability.Node.Model.Properties, property); declared != nil && declared.Value != nil {
			value, ok := indexKey(r.Property(capability.Node, declared))
			if !ok {
				return nil
			}
			groups[value] = append(groups[value], capability)
		}
	}
	index := make(map[string]*pool, len(groups))
	for value, capabilities := range groups {
		index[value] = newPool(capabilities)
	}
	p.byValue[property] = index
	return index
}

func indexKey(v Value) (string, bool) {
	switch v.Data.(type) {
	case string, int64:
		return Text(v.Data), v.Known()
	}
	return "", false
}
