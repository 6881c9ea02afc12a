package execute

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/calaf-orchestrator/calaf/clout"
)

// step is one execution of one node, in this round.
type step struct {
	clout.Execution
	node   string
	inputs string
}

func (s step) id() string { return s.node + "\n" + s.Name }

// advance is one look at a Service's executions.
type advance struct {
	*Work
	pass   Pass
	report Report
	// watched has the queries that this pass still needs.
	watched map[podQuery]bool
}

// Advance starts the executions that are due, and says where each node stands.
// ready says whether a node's objects and substitutes are ready.
func (w *Work) Advance(pass Pass, ready func(node string) bool) Report {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	a := &advance{Work: w, pass: pass, report: Report{Nodes: map[string]Status{}}, watched: map[podQuery]bool{}}

	steps, wanted := map[string][]step{}, map[runID]string{}
	for _, node := range pass.Plan.Nodes {
		for _, execution := range node.Executions {
			if execution.Mode == pass.Record.Mode || execution.Mode == "" {
				s := step{Execution: execution, node: node.Name, inputs: hashOf(pass.Record.Round, execution)}
				steps[node.Name] = append(steps[node.Name], s)
				wanted[runID{node: s.node, name: s.Name}] = s.inputs
			}
		}
	}
	w.sweep(func(id runID, r *run) bool {
		return !id.artifact && !isHook(id.name) && wanted[runID{node: id.node, name: id.name}] != r.inputs
	})

	reset := a.resetHook()
	// blocker has, for each node that is not settled, the one that is the cause.
	blocker := map[string]string{}
	for _, node := range pass.Plan.Nodes {
		var obstacle string
		for _, relationship := range node.Relationships {
			if cause := blocker[relationship.Target]; relationship.Orders && cause != "" {
				blocker[node.Name], obstacle = cause, fmt.Sprintf("node %q", cause)
			}
		}
		if !ready(node.Name) {
			blocker[node.Name], obstacle = node.Name, "the node's objects"
		}
		if len(node.Executions) == 0 && node.Reported == nil {
			continue
		}
		status := reset
		if status.Phase == Achieved {
			status = a.stateHook(node.Name, a.node(node, steps[node.Name], obstacle))
		}
		if a.report.Nodes[node.Name] = status; status.Phase != Achieved {
			blocker[node.Name] = node.Name
		}
	}

	for query, watch := range w.watches {
		if !a.watched[query] {
			watch.stop()
			delete(w.watches, query)
		}
	}
	return a.report
}

// node takes a node's steps in order, and stops at the first that is not done.
func (a *advance) node(node clout.Node, steps []step, obstacle string) Status {
	var message string
	if reported := node.Reported; reported != nil && reported.Mode == a.pass.Record.Mode {
		message = a.pass.Redactor.Redact(reported.Message)
		switch reported.State {
		case "Rejected":
			return Status{Phase: Rejected, Message: shorten(message)}
		case "Failed":
			return Status{Phase: Failed, Message: shorten(message), Final: true}
		}
	}
	status := Status{Phase: Achieved, Message: shorten(message)}
	var skipped []string
	for _, s := range steps {
		if a.pass.SkipCommands && len(s.WaitsFor) == 0 && s.Scriptlet == nil {
			skipped = append(skipped, s.Name)
			continue
		}
		if s.Container != nil && !s.Container.Any {
			a.watched[a.query(s)] = true
		}
		if status.Phase != Achieved {
			continue
		}
		if next := a.step(s, &obstacle); next.Phase != Achieved {
			status = next
		}
	}
	if len(skipped) > 0 && status.Phase == Achieved {
		status.Message = shorten(strings.TrimSuffix("skipped "+strings.Join(skipped, ", ")+", since no command runs here; "+message, "; "))
	}
	return status
}

// step starts what is left of a step, unless obstacle names something to wait for.
func (a *advance) step(s step, obstacle *string) Status {
	if len(s.WaitsFor) > 0 {
		return waiting(s, s.WaitsFor[0].String())
	}
	record := a.pass.Record.Steps[s.id()]
	if record.Commits != a.record.Load().Steps[s.id()].Commits {
		// A run has ended since this pass rendered. The pass that it asked for will see its answer.
		*obstacle = "its answer to be read"
	}
	if record.Inputs != s.inputs {
		record.Ended = nil
	}
	places := []*corev1.Pod{nil}
	if _, ended := record.Ended[""]; s.Container != nil && !ended {
		var status Status
		if places, status = a.pods(s, len(record.Ended) > 0, obstacle); len(places) == 0 {
			return status
		}
	}
	for id, r := range a.runs {
		if id.node == s.node && !id.artifact && r.cancel != nil && (r.cancelled || id.name != s.Name) {
			*obstacle = id.name + " to end"
		}
	}

	var status Status
	for _, pod := range places {
		id := runID{node: s.node, name: s.Name}
		if pod != nil && !s.Container.Any {
			id.pod = string(pod.UID)
		}
		failure, ended := record.Ended[id.pod]
		next := Status{Phase: Working, Message: "running " + s.Name}
		switch r := a.runs[id]; {
		case ended:
			next = Status{}
		case *obstacle == "":
			t := task{Work: a.Work, step: s, pass: a.pass, id: id, pod: pod, commits: record.Commits, watch: a.watches[a.query(s)]}
			failure = a.attempt(id, s.inputs, &a.report, t.do)
		case r != nil && !r.cancelled:
			failure = r.failure
		default:
			next = waiting(s, *obstacle)
		}
		if failure != "" {
			next = Status{Phase: Failed, Message: failure, Final: ended}
		}
		if next.Phase > status.Phase {
			status = next
		}
	}
	return status
}

func waiting(s step, what string) Status {
	return Status{Phase: Working, Message: s.Name + " waits for " + what}
}

func (a *advance) query(s step) podQuery {
	if s.Container == nil {
		return podQuery{}
	}
	return podQuery{s.Container.Namespace, s.Container.Selector, a.pass.Cluster.Config.Impersonate.UserName}
}

// pods gives the pods that a step is for. When there are none, the status says why.
func (a *advance) pods(s step, ranBefore bool, obstacle *string) ([]*corev1.Pod, Status) {
	refuse := func(err error) ([]*corev1.Pod, Status) {
		return nil, Status{Phase: Failed, Message: a.pass.Redactor.Redact(s.Name + ": " + err.Error()), Final: true, Forbidden: true}
	}
	query := a.query(s)
	if err := a.pass.Cluster.AllowNamespace(query.namespace); err != nil {
		return refuse(err)
	}
	a.watched[query] = true
	if a.watches[query] == nil {
		connection, err := connect(a.pass.Cluster.Config)
		if err != nil {
			return refuse(err)
		}
		a.watches[query] = connection.watchPods(a.ctx, query, a.service.Wake)
	}
	pods, known, err := a.watches[query].pods()
	switch {
	case err != nil:
		return refuse(err)
	case !known && ranBefore:
		// The operator has just started. What was achieved stays so until the pods say otherwise.
		*obstacle = "the list of pods"
		return nil, Status{}
	case !known:
		return nil, waiting(s, "the list of pods")
	}

	a.sweep(func(id runID, _ *run) bool {
		return id.node == s.node && id.name == s.Name && id.pod != "" &&
			!slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return string(pod.UID) == id.pod && pod.DeletionTimestamp == nil })
	})
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !isReady(pod) })
	for _, pod := range pods {
		if err := a.pass.Cluster.AllowPod(&pod.Spec); err != nil {
			return refuse(fmt.Errorf("pod %s: %w", pod.Name, err))
		}
	}
	switch r := a.runs[runID{node: s.node, name: s.Name}]; {
	case len(pods) == 0 && s.Container.ScaledToZero && !s.Container.Any:
		return nil, Status{}
	case len(pods) == 0:
		return nil, waiting(s, a.pass.Redactor.Redact("a ready pod with "+strings.ReplaceAll(query.selector, ",", ", ")+" in "+query.namespace))
	case s.Container.Any && r != nil:
		// A retry tries the next pod.
		return pods[r.failures%len(pods):][:1], Status{}
	case s.Container.Any:
		return pods[:1], Status{}
	}
	return pods, Status{}
}
