package compile

import "github.com/calaf-orchestrator/calaf/clout/internal/model"

const idleTriggers = "triggers have no effect: they are kept in the Clout, and nothing fires them"

// warnOfIdleParts says, once for each kind, what the template has that the operator does not act on.
func (c *compiler) warnOfIdleParts() {
	t := c.template
	for _, workflow := range t.Workflows {
		c.warnOnce("workflows", workflow.At, "workflows have no effect: they are kept in the Clout, and nothing runs them")
	}
	for _, policy := range t.Policies {
		for _, trigger := range policy.Triggers {
			c.warnOnce("triggers", trigger.At.Or(policy.At), idleTriggers)
		}
	}
	for _, group := range t.Groups {
		c.warnOfOperations(&group.Entity)
	}
	for _, node := range t.Nodes {
		c.warnOfOperations(&node.Entity)
		for _, requirement := range node.Requirements {
			if requirement.Relationship != nil {
				c.warnOfOperations(requirement.Relationship)
			}
		}
	}
}

func (c *compiler) warnOfOperations(e *model.Entity) {
	for _, i := range e.Interfaces {
		for _, operations := range [][]*model.Operation{i.Operations, i.Notifications} {
			for _, operation := range operations {
				if operation.Implementation != "" {
					c.warnOnce("operations", operation.At.Or(e.At), "the implementations of operations and notifications, such as %s.%s, "+
						"have no effect: they are kept in the Clout, and nothing runs them; to run a command, use an Execution interface", i.Name, operation.Name)
				}
			}
		}
	}
}
