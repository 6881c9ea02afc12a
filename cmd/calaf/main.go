// Calaf runs TOSCA service templates on Kubernetes. This one binary is both the command line and the operator.
package main

import (
	"os"

	"github.com/calaf-orchestrator/calaf/internal/cli"
	_ "github.com/calaf-orchestrator/calaf/internal/headroom"
)

func main() {
	os.Exit(cli.Main())
}
